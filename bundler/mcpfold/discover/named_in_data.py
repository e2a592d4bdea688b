"""Files that markup and embedded data name, for a script to read and then load."""

import re
from collections.abc import Iterator

from mcpfold_lint import urls
from mcpfold_lint.folded import HELPER, url_of
from mcpfold_lint.loads import Kind, Load, Trait
from mcpfold_lint.media_types import likely_kind
from mcpfold_lint.scan.document import Element

from ..site.files import File
from .file_names import existing, names_in
from .reach import Reach
from .wanted import Wanted, is_media


def in_markup(reach: Reach) -> Iterator[Wanted]:
    """What the markup names for a script to load: in links, `data-` attributes, custom elements and blocks of data."""
    document, code = reach.page.document, {script.source for script in reach.page.scripts}
    base, label = reach.page.embedded.base, document.source.path
    values = [value for element in document.elements for value in _values_for_scripts(element)]
    texts = [value.encode() for value in values]
    blocks = (e.text for e in document.elements if e.tag == "script" and re.search("/|systemjs-", e.get("type")))
    texts += [block.data for block in blocks if block not in code]
    data = b'"'.join([*texts, b""])
    named = existing(reach.site, (name for name, _, _ in names_in(data)), [base])
    # An island names its component by a specifier, which a script hands to import().
    specifiers = {urls.without_query(value) for value in values if value.startswith(("/", "./", "../", "http"))}
    for name, key in named.items():
        if (is_media(key) and reach.media) or reach.is_for_systemjs(key):
            yield Wanted(url_of(key), None, f"named in {label}")
        elif name in specifiers and likely_kind(name) is Kind.SCRIPT and reach.modules:
            yield Wanted(url_of(key), Kind.SCRIPT, f"named in {label}", frozenset({Trait.MODULE}))
    # As on the browser's own elements, `src` says what to load.
    for element, name, key in _data_in_attributes(reach):
        if name == "src":
            yield Wanted(url_of(key), Kind.CONNECT, f"<{element.tag} src> in {label}")


def possible_loads(reach: Reach) -> Iterator[Load]:
    """Of the data files that other attributes name."""
    named = _data_in_attributes(reach)
    return (reach.possible_load(key, element.value(name).span()) for element, name, key in named if name != "src")


def _data_in_attributes(reach: Reach) -> Iterator[tuple[Element, str, str]]:
    """Each `data-` attribute, or `src` of a custom element, that names a data file, with the file's key."""
    named = [
        (element, name, file_name)
        for element in reach.page.document.elements
        for name, value in element.attributes.items()
        if (name.startswith("data-") and not name.startswith(HELPER)) or (name == "src" and "-" in element.tag)
        for file_name, start, _ in names_in(f'{value}"'.encode())
        if start == 0 and likely_kind(file_name) is None and not is_media(file_name)
    ]
    keys = existing(reach.site, (file_name for _, _, file_name in named), [reach.page.embedded.base])
    return ((element, name, keys[file]) for element, name, file in named if file in keys and reach.data)


def _values_for_scripts(element: Element) -> Iterator[str]:
    if element.tag == "a" and is_media(element.get("href")) and "download" not in element.attributes:
        # A gallery shows the image that a link leads to.
        yield element.get("href")
    if "nomodule" not in element.attributes:
        is_read_by_script = "-" in element.tag or element.get("type") == "systemjs-module"
        yield from (
            value for name, value in element.attributes.items() if is_read_by_script or name.startswith("data-")
        )


def in_file(reach: Reach, file: File) -> Iterator[Wanted]:
    """Media that an embedded data file names."""
    if not file.path or not ("json" in file.media_type or file.media_type in ("text/html", "text/csv", "text/plain")):
        return
    # An attribute with no quotes may end with its tag.
    names = (name for name, _, _ in names_in(file.data.replace(b">", b" >")))
    # The tags of a piece of HTML are loads themselves, once a script has put it in the page.
    shows_media = file.media_type == "text/html" or reach.media
    for key in existing(reach.site, names, [reach.page.embedded.base, file.url]).values():
        if (is_media(key) and shows_media) or (file.key.endswith(".gltf") and key.endswith(".bin")):
            yield Wanted(url_of(key), None, f"named in {file.label}")
