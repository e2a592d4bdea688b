"""Gives the classes of a CSS module names of their own.

esbuild's bundler would shorten them to a letter or two, which the page's other classes may have. So each module is
compiled alone, under a file name that no other has.
"""

import json
import re
from collections.abc import Iterator, Sequence

import tinycss2
from tinycss2.ast import Node

from mcpfold_lint.source import Source

from ..site.files import File
from . import compile, toolchain
from .job import LinkJob, tag

_NEEDS_POSTCSS = re.compile(rb"(?:^|[;{}])\s*(@value\b|:export\b|:import\()", re.MULTILINE)


def is_one(file: File) -> bool:
    return file.key.lower().endswith(".module.css")


def _prefix(file: File) -> str:
    return "m" + tag(file.key)[1:9].decode()


def scoped(job: LinkJob, file: File, source: Source) -> Source:
    """The module as plain CSS."""
    if found := _NEEDS_POSTCSS.search(toolchain.without_css_text(source.data)):
        message = f"{found[1].decode().rstrip('(')} in a CSS module needs PostCSS"
        raise toolchain.needs_own_build(message, job.site, source.span(*found.span(1)))
    return compile.transform(job.service, source, "--loader=local-css", f"--sourcefile={_prefix(file)}.css")


def _compositions(rules: Sequence[Node]) -> Iterator[tuple[str, str, Node | None]]:
    """Each class, a class that it composes, and the token after `from`."""
    for rule in rules:
        if rule.type == "at-rule" and rule.content:
            yield from _compositions(tinycss2.parse_blocks_contents(rule.content))
        elif rule.type == "qualified-rule":
            for part in tinycss2.parse_blocks_contents(rule.content):
                if part.type == "declaration" and part.lower_name == "composes":
                    words = [token for token in part.value if token.type in ("ident", "string")]
                    has_from = len(words) > 2 and words[-2].value == "from"
                    owners = (token.value for token in rule.prelude if token.type == "ident")
                    for owner in owners:
                        for word in words[:-2] if has_from else words:
                            yield owner, word.value, words[-1] if has_from else None


def _identifiers(tokens: Sequence[Node]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("ident", "hash"):
            yield token.value
        yield from _identifiers(getattr(token, "content", None) or getattr(token, "arguments", ()))


def exports(job: LinkJob, file: File, source: Source) -> bytes:
    """The code that exports the new names by the old."""
    prefix = _prefix(file) + "_"
    words = _identifiers(tinycss2.parse_component_value_list(scoped(job, file, source).data.decode()))
    names = list(dict.fromkeys(word.removeprefix(prefix) for word in words if word.startswith(prefix)))
    composed = list(_compositions(tinycss2.parse_stylesheet(source.data.decode())))
    imports = list(dict.fromkeys(origin.value for _, _, origin in composed if origin and origin.type == "string"))

    def classes(name: str, within: tuple[str, ...] = ()) -> Iterator[str]:
        for owner, other, origin in composed:
            if owner == name and origin is None and other not in within:
                yield from classes(other, (*within, name))
            elif owner == name and origin:
                is_global = origin.type == "ident"
                yield json.dumps(other) if is_global else f"m{imports.index(origin.value)}[{json.dumps(other)}]"
        yield json.dumps(prefix + name)

    lines = [f"import m{index} from {json.dumps(path)}" for index, path in enumerate(imports)]
    for index, name in enumerate(names):
        lines.append(f"const c{index}=" + '+" "+'.join(dict.fromkeys(classes(name))))
        lines += [f"export{{c{index} as {json.dumps(name)}}}"] * (name != "default")
    members = ",".join(f"{json.dumps(name)}:c{index}" for index, name in enumerate(names))
    return ";".join([*lines, f"export default{{{members}}}"]).encode()
