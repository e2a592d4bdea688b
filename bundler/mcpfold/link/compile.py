"""Work on one script at a time: minifying it, compiling its JSX, filling in defines."""

import re
from collections.abc import Mapping

from mcpfold_lint.errors import InputError
from mcpfold_lint.source import Source, Span

from .defines import define_flags
from .service import Message, Service


def span_of(message: Message, source: Source) -> Span:
    where = message["location"]
    start = min(source.offset(where["line"], where["column"]), len(source.data)) if where else 0
    return source.span(start, min(start + max(where["length"] if where else 0, 1), len(source.data)))


def transform(service: Service, source: Source, *flags: str) -> Source:
    answer = service.wait(service.transform(source.data, *flags))
    for error in answer["errors"]:
        raise InputError(error["text"], span_of(error, source))
    return compiled_from(source, answer["code"].encode())


def compiled_from(original: Source, code: bytes) -> Source:
    """Output with no source map: a range is reported where the same text stands in the original."""

    def trace(start: int, end: int) -> Span:
        marked = code[start:end]
        for wanted in (marked, *re.findall(rb"[^\s\"'`()]{4,}", marked)[:1]):
            places = [match.start() for match in re.finditer(re.escape(wanted), original.data)]
            if places:
                at = places[min(code.count(wanted, 0, start), len(places) - 1)]
                return original.span(at, at + len(wanted))
        return original.span(0, 0)

    return Source(original.path, code, trace)


def jsx(service: Service, source: Source, typescript: bool) -> Source:
    """Compile what Babel would have compiled in the browser."""
    try:
        from esbuild_py import transform as transform_in_process
    except ImportError:
        transform_in_process = None
    # esbuild-py knows no TypeScript, reads a C string, and reports an error only by returning nothing.
    if transform_in_process and not typescript and b"\0" not in source.data:
        code = transform_in_process(source.data.decode())
        if code:
            return compiled_from(source, code.encode())
    return transform(service, source, "--loader=tsx" if typescript else "--loader=jsx")


def with_defines(service: Service, source: Source, defines: Mapping[str, object]) -> Source:
    """A classic script with the defined names replaced."""
    return transform(service, source, *define_flags(defines))
