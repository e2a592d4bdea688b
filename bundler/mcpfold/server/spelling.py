"""Spells the fix for an undeclared origin as the server's own code would."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from mcpfold_lint.policy.metadata import Csp
from mcpfold_lint.publication import Resource
from mcpfold_lint.source import Span

from . import definitions
from .project import Project


def _keywords(csp: Csp) -> str:
    return ", ".join(f"{re.sub('(?=[A-Z])', '_', key).lower()}={json.dumps(listed)}" for key, listed in csp.items())


def _python_literal(value: object) -> str:
    """As JSON writes it, with double quotes, but with Python's names for true, false and null."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_python_literal(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value) if isinstance(value, list | str) else repr(value)


@dataclass(frozen=True)
class Speller:
    resource: Resource
    project: Project

    @cached_property
    def _definition(self) -> Span | None:
        return definitions.of_resource(self.resource.content.value["uri"], self.project)

    @cached_property
    def _code(self) -> bytes:
        """The Python that registers the resource, or may. It is empty for a server in another language."""
        files = [self._definition.source] if self._definition else self.project.python_files(b"ui://")
        return b"".join(file.data for file in files)

    @property
    def _is_fastmcp(self) -> bool:
        """From version 3, which brought `AppConfig`, fastmcp puts its name in the metadata of what it lists."""
        return self.resource.listing is not None and "fastmcp" in self.resource.listing.meta

    def _argument(self, csp: Csp) -> str:
        """Code that already declares origins keeps its way of doing so. Otherwise the SDK decides."""
        ui = self.resource.declaration.ui
        if b"ResourceCSP" in self._code:
            return f"csp=ResourceCSP({_keywords(csp)})"
        if b"ResourceCsp" in self._code or b"add_html_resource" in self._code:
            return f"csp=ResourceCsp({_keywords(csp)})"
        if self._is_fastmcp and (b"AppConfig" in self._code or not ui):
            return f"app=AppConfig(csp=ResourceCSP({_keywords(csp)}))"
        return f"meta={_python_literal({'ui': ui | {'csp': csp}})}"

    def fix(self, csp: Csp) -> str:
        """`csp` is the whole declaration that is wanted."""
        uri = self.resource.content.value["uri"]
        if self._definition:
            place = self._definition.place()
            return f"in {place.path}:{place.line}, give the resource\n{self._argument(csp)}"
        if self._code or self._is_fastmcp:
            return f"give the resource {uri}\n{self._argument(csp)}"
        return f"in the _meta of {uri}, declare\n{json.dumps({'ui': {'csp': csp}})}"
