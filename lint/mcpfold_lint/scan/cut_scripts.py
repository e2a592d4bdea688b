"""Finds the scripts that the HTML parser ended too early, or too late."""

import re
from collections.abc import Iterator

from ..loads import Feature, Use
from .document import Element
from .js.tree import Script


def cut_short(script: Script, element: Element) -> Iterator[Use]:
    data, end = script.data, len(script.data)
    if element.in_svg or element.stated_text is not None or not script.syntax_error():
        return
    if re.search(rb"(?i)<!--", data) and (late := re.search(rb"(?i)</script[\s/>]", data)):
        yield Use(Feature.CUT_SCRIPT, "<!--", script.source.span(*late.span()))
        return
    written = script.source.span(end, end).resolve()
    tags = re.compile(rb"(?i)<(/?)script[\s/>]").finditer(written.source.data, written.start)
    first, second = next(tags, None), next(tags, None)
    # If the script was cut, the end tag that was meant for it comes next, with no start tag before it.
    if first and first.start() == written.start and second and second[1]:
        yield Use(Feature.CUT_SCRIPT, "</script", written.source.span(*first.span()))
