"""Folds what attributes hold: the URLs of images and media, CSS, and the `import()` of a handler."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mcpfold_lint import urls
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import html
from mcpfold_lint.scan.document import Element

from . import styles
from .assets import Asset, Placing, count_copies, stand_in
from .scripts import Resolver, with_helper_imports
from .sprites import Sprite, read_sprite


class FoldedAttributes(NamedTuple):
    values: Mapping[Element, Mapping[str, str]]
    """The new value of each attribute that changes."""
    assets: tuple[Asset, ...]
    sprites: tuple[Sprite, ...]


def fold_attributes(setting: styles.Setting, resolver: Resolver, elements: Iterable[Element]) -> FoldedAttributes:
    site, document = setting.job.site, setting.document
    values: dict[Element, dict[str, str]] = {}
    assets: list[Asset] = []
    # A template gets a copy of a sprite, since it may go into a shadow root.
    sprites: dict[tuple[str, Element | None], Sprite] = {}
    taken_ids = set(document.ids)
    for element in elements:
        edits: dict[str, list[styles.Edit]] = defaultdict(list)
        first_asset = len(assets)
        for name, slot, written, span in html.attribute_urls(element) if element.tag not in ("link", "script") else ():
            url = urls.join(written, setting.base)
            if not url or slot.kind not in (Kind.IMAGE, Kind.MEDIA) or not site.serves(url):
                continue
            file, reason = site.open(url, span, slot.kind, written), f"<{element.tag} {name}> in {document.source.path}"
            assets.append(Asset(file, reason, Placing.INLINE if element.tag == "use" else Placing.STAND_IN))
            new = stand_in(file, url)
            if element.tag == "use":
                if (place := (file.key, element.template)) not in sprites:
                    sprites[place] = read_sprite(site, file, element, span, taken_ids, len(sprites))
                    taken_ids.update(sprites[place].ids.values())
                    assets += (Asset(image, f"<image> in {file.label}") for image in sprites[place].images)
                fragment = written.partition("#")[2]
                new = "#" + sprites[place].ids.get(fragment, fragment)
            edits[name].append((span.start, span.end, new.encode()))
        for name, sheet in html.attribute_sheets(element):
            edits[name], in_css = styles.fold_urls(setting, sheet)
            assets += in_css
        if element.template:
            count_copies(site, assets[first_asset:])
        new_values = {name: element.value(name).edited(each).data.decode() for name, each in edits.items() if each}
        if new_values := new_values | _handlers(resolver, element):
            values[element] = new_values
    return FoldedAttributes(values, tuple(assets), tuple(sprites.values()))


def _handlers(resolver: Resolver, element: Element) -> dict[str, str]:
    return {
        name: "javascript:" * (name == "href") + new.data.decode()
        for name, code in html.handlers(element)
        if b"import" in code.data and (new := with_helper_imports(resolver, code, resolver.base)) is not code
    }
