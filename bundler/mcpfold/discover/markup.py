"""The first stage: reads every file that a page's markup names, and those that its stylesheets name in turn."""

from collections.abc import Iterator, Mapping

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind, Trait
from mcpfold_lint.scan import html
from mcpfold_lint.scan.document import Document, Element

from ..site.tagged import open_tagged
from . import links, scripts, styles
from .assets import Asset, count_copies
from .attributes import fold_attributes
from .graph import ClassicTag, FrameTag, Graph, ModuleTag, SheetTag
from .job import Job
from .slots import read_document

_EMBEDDED_KINDS = (Kind.SCRIPT, Kind.STYLE, Kind.IMAGE, Kind.MEDIA)


def discover(job: Job, document: Document, url: str) -> Graph:
    base = job.site.own_url(_base(document, url))
    job.site.prefetch(_embeddable_urls(document, base))
    resolver = scripts.Resolver(job, base, scripts.read_import_map(document, base))
    script_tags = list(scripts.read_tags(resolver, document))
    running = [tag for tag in script_tags if not isinstance(tag, Element)]
    texts = tuple(tag.file.data if tag.file else tag.element.text.data for tag in running)
    setting = styles.Setting(job, document, texts, base)
    link_tags = list(links.read_tags(setting))
    sheets = tuple(tag for tag in link_tags if isinstance(tag, SheetTag))
    count_copies(job.site, (asset for tag in sheets if tag.element.template for asset in tag.sheet.assets))
    frames = list(_frames(job, document, base))

    replaced = dict(_document_settings(job, document, base))
    dropped = dict.fromkeys(tag for tag in (*script_tags, *link_tags) if isinstance(tag, Element))
    dropped |= dict.fromkeys(element for element, attributes in replaced.items() if not attributes)
    folded = fold_attributes(setting, resolver, (e for e in document.elements if e.attributes and e not in dropped))
    return Graph(
        document,
        url,
        base,
        resolver.import_map,
        setting,
        classics=tuple(tag for tag in running if isinstance(tag, ClassicTag)),
        modules=tuple(tag for tag in running if isinstance(tag, ModuleTag)),
        sheets=sheets,
        frames=tuple(frame for frame, _ in frames),
        sprites=folded.sprites,
        attributes={element: {**element.attributes, **values} for element, values in folded.values.items()} | replaced,
        dropped=tuple(dropped),
        assets=(
            *(Asset(tag.file, f"<script> in {document.source.path}") for tag in running if tag.file),
            *(asset for tag in sheets for asset in tag.sheet.assets),
            *(asset for _, asset in frames if asset),
            *folded.assets,
        ),
    )


def _base(document: Document, url: str) -> str:
    base = next((urls.join(element.get("href"), url) for element in document.bases()), None)
    return base if base and base.startswith("http") else url


def _embeddable_urls(document: Document, base: str) -> Iterator[str | None]:
    found = (each for element in document.elements for each in html.attribute_urls(element))
    loaded = (each for each in found if each.slot.kind in _EMBEDDED_KINDS and Trait.HINT not in each.slot.traits)
    return (urls.join(each.url, base) for each in loaded)


def _document_settings(job: Job, document: Document, base: str) -> Iterator[tuple[Element, Mapping[str, str]]]:
    """The attributes that are left of each `<base>` and `<meta>` that no longer holds. With none, it is dropped."""
    for element in document.bases() if job.site.is_local(base) else ():
        yield element, {name: value for name, value in element.attributes.items() if name != "href"}
    for element in document.elements:
        if element.tag == "meta" and element.get("http-equiv").lower() == "content-security-policy":
            # It was written for the files as they were, and would block them inline.
            yield element, {}
        elif element.tag == "meta" and element.charset not in ("", "utf-8", "utf8"):
            yield element, {"charset": "utf-8"}


def _frames(job: Job, document: Document, base: str) -> Iterator[tuple[FrameTag, Asset | None]]:
    for element in (element for element in document.elements if element.tag == "iframe"):
        url = urls.join(element.get("src"), base) if element.get("src").strip() else None
        if "srcdoc" in element.attributes:
            yield FrameTag(element, Document(element.value("srcdoc")), base), None
        elif url and job.site.is_local(url) and urls.without_query(url).lower().endswith((".html", ".htm")):
            file = open_tagged(job.site, url, element, "src", Kind.FRAME)
            frame = FrameTag(element, read_document(file, job.defines), url)
            yield frame, Asset(file, f"<iframe> in {document.source.path}")
