"""The link stage's earlier interface, for the fold until it calls `link` itself."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from ..site.files import File
from . import compile
from .defines import define_flags
from .linking import fill_text_sheets, link, link_package_sheet
from .plugin import Plugin
from .request import EntryPoint, Form, LinkRequest
from .service import Service

Entry = File | Source


class Linked(NamedTuple):
    code: Source
    css: Source | None
    sizes: dict[tuple[str, str], int]


class Linker:
    def __init__(self, plugin: Plugin, service: Service, defines: Mapping[str, object]) -> None:
        self.plugin = plugin
        self.service = service
        self.site = plugin.site
        self.defines = define_flags(defines)
        self._values = defines
        self._syntax_checks: list[Callable[[], tuple[str, Span] | None]] = []
        self.from_source = False
        self.while_linking: Callable[[], None] = lambda: None

    def check_syntax(self, source: Source) -> None:
        self._syntax_checks.append(compile.check_syntax(self.service, source))

    def raise_syntax_errors(self) -> None:
        while self._syntax_checks:
            if error := self._syntax_checks.pop(0)():
                raise InputError(f"syntax error: {error[0]}", error[1])

    def _link(self, entries: Sequence[EntryPoint], form: Form) -> list[Linked]:
        plugin, linked = self.plugin, []
        self.while_linking()
        request = LinkRequest(tuple(entries), plugin.base, form, plugin.imports, self._values)
        result = link(request, self.site, self.service)
        self.from_source |= result.from_source
        plugin.referenced |= result.url_imports
        plugin.loaded |= {("file", path) for path in result.own_modules}
        texts = {key: plugin.inline_css(file) for key, file in result.text_sheets.items()}
        for script in result.scripts:
            sheets = [sheet.span() for sheet in (script.css, *script.lazy_sheets.values()) if sheet]
            css = Source.join(sheets[0].source.path, sheets) if sheets else None
            code = Source.join(script.code.path, [part.span() for part in (script.code,)])
            sizes = {("remote" if "://" in name else "file", name): size for name, size in script.sizes.items()}
            linked.append(Linked(fill_text_sheets(code, texts), css, sizes))
        return linked

    def separately(self, entries: Sequence[tuple[Entry, Span]], output_format: str = "esm") -> list[Linked]:
        form = Form.MODULES if output_format == "esm" else Form.WORKER
        return self._link([EntryPoint(*entry) for entry in entries], form)

    def package_sheet(self, specifier: str, base: str) -> Source | None:
        return link_package_sheet(specifier, base, self.site, self.service)

    def together(self, entries: Mapping[str, Entry], at: Span) -> Linked:
        return self._link([EntryPoint(code, at, name) for name, code in entries.items()], Form.REGISTRY)[0]
