"""The values that stand in for names in the code: `--define`, and what Vite would supply.

A value is shipped only if the code reads it. No environment variable is read.
"""

import json
import re
from collections.abc import Iterator, Mapping
from io import StringIO

from mcpfold_lint import files, search
from mcpfold_lint.errors import InputError
from mcpfold_lint.remarks import Remark, Topic
from mcpfold_lint.source import Source, Span

from ..site.files import Site
from .project import project_folders

_ENV = "import.meta.env."
_BUILT_IN: dict[str, object] = {"MODE": "production", "DEV": False, "PROD": True, "SSR": False, "BASE_URL": "/"}
_ENV_FILES = (".env", ".env.production")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*)*", re.ASCII)
_REFERENCE = re.compile(r"(?<!\\)\$(?:\{(\w+)(?::?-([^}]*))?\}|([A-Za-z_]\w*))")
# esbuild leaves this in place of an `import.meta.env` that is not followed by a defined name.
_MARK = "$fold$env"
_MARKED = rb"\$fold\$env\b(?:\??\.([\w$]+))?"
# An object in place of this mark would be one more module, which esbuild has every other module call.
PROCESS_ENV_FLAG = "--define:process.env=$fold$process.env"
_PROCESS_MARK = rb"\$fold\$process\b"
_READ_FROM_AN_OBJECT = rb"""\.(%b)\b|[{,](%b)[:,=}]|["'`](%b)["'`]"""


def read_defines(site: Site, given: Mapping[str, object]) -> dict[str, object]:
    """The given values, and the `VITE_` values of the project's .env files that they do not override."""
    for folder in project_folders(site):
        paths = [folder / name for name in _ENV_FILES if site.inputs.target(folder / name)[0] == "file"]
        if paths:
            values = _env_values([files.decode(files.label(path), site.inputs.read(path)) for path in paths])
            public = {name: value for name, value in values.items() if re.fullmatch(r"VITE_\w*", name, re.ASCII)}
            return {_ENV + name: value for name, value in public.items() if name not in given} | dict(given)
    return dict(given)


def _env_values(texts: list[Source]) -> dict[str, str]:
    from dotenv import dotenv_values

    written: dict[str, str | None] = {}
    for text in texts:
        written |= dotenv_values(stream=StringIO(text.data.decode()), interpolate=False)
    values: dict[str, str] = {}
    for name, value in written.items():
        references = list(_REFERENCE.finditer(value or ""))
        # python-dotenv would look in the environment. Here, a value that needs it stays unset.
        if value is not None and all((each[1] or each[3]) in values or each[2] is not None for each in references):
            filled = _REFERENCE.sub(lambda each: values.get(each[1] or each[3]) or each[2] or "", value)
            values[name] = filled.replace("\\$", "$")
    return values


def _environment(defines: Mapping[str, object]) -> dict[str, object]:
    """What `import.meta.env` has."""
    names = {name.removeprefix(_ENV): value for name, value in defines.items()}
    return _BUILT_IN | {name: value for name, value in names.items() if "." not in name}


def define_flags(defines: Mapping[str, object]) -> list[str]:
    for name in defines:
        if not _NAME.fullmatch(name):
            raise InputError(f"cannot define {name}: it is not a JavaScript name")
    environment = {_ENV + name: value for name, value in _environment(defines).items()}
    values = {"process.env.NODE_ENV": "production", **environment, **defines}
    fixed = ["--define:import.meta.hot=undefined", f"--define:import.meta.env={_MARK}"]
    return [*fixed, *(f"--define:{name}={json.dumps(value)}" for name, value in values.items())]


def _reads(code: bytes, name: bytes) -> Iterator[tuple[int, int]]:
    """Where minified code may read a property whose name matches a pattern."""
    for match in search.pattern(_READ_FROM_AN_OBJECT % (name, name, name)).finditer(code):
        yield next(match.span(group) for group in (1, 2, 3) if match[group])


def settle(code: bytes, defines: Mapping[str, object]) -> Iterator[tuple[int, int, bytes]]:
    """The edits that fill in `process.env` and `import.meta.env`, which has only the values that the code names."""
    for match in search.pattern(_PROCESS_MARK).finditer(code):
        yield *match.span(), b"(globalThis.process??{env:{}})"
    environment, whole = _environment(defines), b""
    for match in search.pattern(_MARKED).finditer(code):
        if match[1]:
            is_set = match[1].decode() in environment
            yield (
                *match.span(),
                b"(%b)" % (json.dumps(environment[match[1].decode()]).encode() if is_set else b"void 0"),
            )
            continue
        if not whole:
            read = {n: v for n, v in environment.items() if n in _BUILT_IN or any(_reads(code, re.escape(n).encode()))}
            whole = b"(%b)" % json.dumps(read, separators=(",", ":")).encode()
        yield *match.span(), whole


def unset_values(code: Source, defines: Mapping[str, object]) -> Iterator[Remark]:
    """A remark on each read of a value that nothing sets, in the app's own code."""
    environment = _environment(defines)
    marks = [mark for mark in search.pattern(_MARKED).finditer(code.data) if _is_own(code.span(*mark.span()))]
    reads = [(mark[1].decode(), code.span(*mark.span())) for mark in marks if mark[1]]
    if not all(mark[1] for mark in marks):
        spans = (code.span(*bounds) for bounds in _reads(code.data, rb"VITE_\w+"))
        direct = {name for name, _ in reads}
        reads += [(span.data.decode(), span) for span in spans if span.data.decode() not in direct and _is_own(span)]
    for name, span in reads:
        if name not in environment:
            where = "set it in .env or .env.production, or pass" if name.startswith("VITE_") else "pass"
            message = f"import.meta.env.{name} is not set, so it is undefined"
            yield Remark(Topic.UNSET_VALUE, message, span, f"{where} --define {name}=VALUE")
    for mark in marks:
        if not mark[1] and code.data.startswith((b"[", b"?.["), mark.end()):
            message = "import.meta.env is read by a computed name, and has only the values that the code spells out"
            yield Remark(Topic.UNSET_VALUE, message, code.span(*mark.span()), "write each name out in full")


def _is_own(span: Span) -> bool:
    path = span.resolve().source.path
    return "node_modules/" not in path and "://" not in path
