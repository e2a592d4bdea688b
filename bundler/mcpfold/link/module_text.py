"""Reads a script or a stylesheet for the page. If a build tool left a source map, positions lead through it."""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mcpfold_lint import files, urls
from mcpfold_lint.errors import Error
from mcpfold_lint.source import Source, Span, unify_newlines

from ..site.files import File, Site
from .source_map import Origin, SourceMap, utf16_position
from .toolchain import refuse_tailwind_itself, refuse_uncompiled_css, refuse_uncompiled_file

_MAP_COMMENT = re.compile(rb"(?://[#@] sourceMappingURL=([^\s'\"`]+)|/\*[#@] sourceMappingURL=([^\s*]+) ?\*/)\s*$")
# As in webpack://app/./src/a.js and turbopack:///[project]/src/a.js.
_TOOL_PREFIX = re.compile(r"(?!https?:|file:)[\w-]+://[^/]*/(?:\[project\]/)?")
_LINES_SAMPLED, _SHORTEST_MINIFIED_LINE = 40, 500
_FARTHEST_POSITION = 1 << 22


def is_minified(data: bytes) -> bool:
    sample = data[: _LINES_SAMPLED * _SHORTEST_MINIFIED_LINE]
    return len(sample) > _SHORTEST_MINIFIED_LINE * len(sample.split(b"\n", _LINES_SAMPLED))


def is_package_file(path: Path | str) -> bool:
    return f"{os.sep}node_modules{os.sep}" in str(path)


def read_script(file: File, site: Site, encoding: str | None = None) -> Source:
    refuse_uncompiled_file(file, site)
    return _mapped(file.text(encoding), file, site)


def read_sheet(file: File, site: Site, encoding: str | None = None) -> Source:
    refuse_uncompiled_file(file, site)
    source = file.text(encoding, is_css=True)
    # What is left in a package's or a minified sheet, the project's own build would leave too.
    if file.path and (is_package_file(file.path) or is_minified(source.data)):
        refuse_tailwind_itself(source, site)
    elif file.path:
        refuse_uncompiled_css(source, site)
    return _mapped(source, file, site)


def _mapped(source: Source, file: File, site: Site) -> Source:
    """The text without its map comment, which names a file that is not shipped."""
    data, path = source.data, file.path
    comment = _MAP_COMMENT.match(data, data.rfind(b"\n", 0, max(0, len(data) - 4)) + 1)
    shipped = data[: comment.start()] if comment else data
    # A package's own map would only lead to another file of that package.
    if path is None or is_package_file(path) or not (comment or is_minified(data)):
        return Source(source.path, shipped, source.span) if comment else source
    address = (comment[1] or comment[2]).decode(errors="replace") if comment else f"{path.name}.map"

    @cache
    def sections() -> list[tuple[tuple[int, int], SourceMap]]:
        return _read_map(address, path, site, source.span(0, 0))

    @cache
    def original(source_map: SourceMap, index: int) -> tuple[str, Source | None]:
        folder = path.parent if address.startswith("data:") else (path.parent / unquote(address)).parent
        return _original(source_map.fields, index, folder, site)

    def trace(start: int, end: int) -> Span:
        line, column = utf16_position(source, start)
        for (first_line, first_column), source_map in reversed(sections()):
            if (first_line, first_column) <= (line, column):
                origin = source_map.origin(line - first_line, column - first_column * (line == first_line))
                if origin and max(origin.line, origin.column) < _FARTHEST_POSITION:
                    return _span_at(origin, *original(source_map, origin.source), data[start:end])
        return source.span(start, end)

    return Source(source.path, shipped, trace)


def _read_map(address: str, beside: Path, site: Site, at: Span) -> list[tuple[tuple[int, int], SourceMap]]:
    """A map's sections, each with the position at which it starts. A browser ignores a broken map, and so do we."""
    try:
        if address.startswith("data:"):
            text = site.decode_data_url(address, at).data
        else:
            kind, path = site.inputs.target(beside.parent / unquote(urls.without_query(address)))
            if kind != "file" or not path.is_relative_to(site.root):
                return []
            text = site.inputs.read(path)
        fields = json.loads(text)
        parts = fields.get("sections", [{"offset": {"line": 0, "column": 0}, "map": fields}])
        return [
            ((int(part["offset"]["line"]), int(part["offset"]["column"])), SourceMap(part["map"]))
            for part in parts
            if isinstance(part["map"]["mappings"], str) and isinstance(part["map"]["sources"], list)
        ]
    except (Error, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _original(fields: Mapping[str, Any], index: int, folder: Path, site: Site) -> tuple[str, Source | None]:
    """The name of one of a map's sources, and its text if the map holds it.

    A map is no reason to read another file, whose text would then be shown in a report.
    """
    name = "/".join(str(part).rstrip("/") for part in (fields.get("sourceRoot"), fields["sources"][index]) if part)
    if not urls.is_web(name):
        # These tools name a file from the project's folder, which is the one that holds the package.json.
        if prefix := _TOOL_PREFIX.match(name):
            name = name[prefix.end() :]
            holders = (parent for parent in (folder, *folder.parents) if site.inputs.target(parent / "package.json")[0])
            folder = next(holders, folder)
        name = files.label(folder / unquote(urls.without_query(name.removeprefix("file://"))).replace("\0", ""))
    texts = fields.get("sourcesContent")
    text = texts[index] if isinstance(texts, list) and index < len(texts) else None
    return name, Source(name, unify_newlines(text.encode(errors="replace"))) if isinstance(text, str) else None


def _span_at(origin: Origin, name: str, text: Source | None, marked: bytes) -> Span:
    if text:
        return origin.span_in(text, marked)
    # Without the text, the built code is shown at the original's line and column.
    padding = b"\n" * origin.line + b" " * origin.column
    return Source(name, padding + marked).span(len(padding))
