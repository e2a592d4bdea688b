"""Turns what esbuild reports of a failed build into one error that says where, why and what to do."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.errors import Error, InputError
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source, Span

from . import compile, lookups, toolchain, vite_config
from .job import Language, LinkJob, LoadedModule, ModuleId
from .service import Message

Modules = Mapping[str, LoadedModule]
_UNRESOLVED = re.compile(r'Could not resolve "(.*)"')
_MAY_BE_UNCLOSED = re.compile(r'end of file|(?:Unexpected|but found) "(?:export|import)"')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}"}


def unresolved(result: Message, modules: Modules) -> Iterator[tuple[ModuleId, str]]:
    """Each specifier that led nowhere, with the module that imports it."""
    for message in result["errors"]:
        missing, where = _UNRESOLVED.fullmatch(message["text"]), message["location"]
        if missing and where and where["file"] in modules:
            yield modules[where["file"]].id, missing[1]


def error_of(job: LinkJob, messages: list[Message], modules: Modules, raised: Mapping[str, Exception]) -> Exception:
    """`raised` has what our plugin raised, by its text."""
    # An import that cannot be resolved is often the result of one of the other errors.
    message = min(messages, key=lambda each: (each["text"] not in raised, bool(_UNRESOLVED.match(each["text"]))))
    text, where = message["text"], message["location"]
    module, loaded = modules.get(where["file"], (None, None)) if where else (None, None)
    span = compile.span_of(message, loaded.source) if loaded and loaded.source.path else None
    if failure := raised.get(text):
        if isinstance(failure, Error) and span:
            failure.place = failure.place or span.place()
        return failure
    if (missing := _UNRESOLVED.fullmatch(text)) and module:
        return _not_found(job, missing[1], Path(job.folder_of(module)), span)
    if _MAY_BE_UNCLOSED.search(text) and loaded and (bracket := _unclosed_bracket(loaded.source)):
        return InputError(f'this "{bracket.data.decode()}" is never closed', bracket)
    located = f" in {where['file']}:{where['line']}" if where and not span else ""
    # A plugin may give an image the export that is missing, or compile the JSX in a .js file.
    may_need_plugin = re.match(r'No matching export in "[^"]*\.(?![cm]?[jt]sx?")\w+"|The JSX syntax', text)
    return InputError(text + located, span, toolchain.run_hint(job.site) if may_need_plugin else "")


def _not_found(job: LinkJob, specifier: str, folder: Path, at: Span | None) -> InputError:
    message = f'Could not resolve "{specifier}"'
    config = vite_config.read(job.site)
    if config and (cause := _left_to_vite(specifier, config)):
        return toolchain.needs_own_build(cause, job.site, at)
    is_image = job.language is Language.CSS and not specifier.endswith(".css") and "." in specifier.rpartition("/")[2]
    if specifier.startswith(".") or is_image:
        spellings = (f"{folder / specifier}{suffix}" for suffix in ("", *lookups.EXTENSIONS))
        return InputError(message, at, next(filter(None, map(files.case_hint, spellings)), ""))
    hint = f"Install the package, or add it to an import map. If it is an alias: {toolchain.run_hint(job.site)}"
    return InputError(message, at, hint)


def _left_to_vite(specifier: str, config: vite_config.ViteConfig) -> str | None:
    """Why only Vite could resolve a specifier, if that is so."""
    if config.alias_for(specifier):
        return f'"{specifier}" is an alias that only {config.label} defines'
    if re.match(r"virtual:|[~$]|@/|[\w-]+\.css$", specifier):
        return f'"{specifier}" comes from a plugin or an alias'
    if specifier == "react/jsx-runtime" and not any(b"plugin-react" in name.data for name in config.packages):
        return f"this JSX is not React's, so it needs the plugins of {config.label}"
    return None


def _unclosed_bracket(source: Source) -> Span | None:
    script = Script(source, is_module=True)
    script.parse_whole()
    opened, pending = [], [script.root.parsed(script.root.level.whole).root]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if node.type in _CLOSERS:
            opened.append(node)
        elif opened and node.type == _CLOSERS[opened[-1].type] and not node.is_missing:
            opened.pop()
    return source.span(*opened[-1].byte_range) if opened else None
