"""Spells the fix for an undeclared origin as the server's own code would."""

import json
import re

from mcpfold_lint.policy.metadata import Csp
from mcpfold_lint.publication import Resource

from . import definitions
from .project import Project


def _keywords(csp: Csp) -> str:
    return ", ".join(f"{re.sub('(?=[A-Z])', '_', key).lower()}={json.dumps(listed)}" for key, listed in csp.items())


def _is_fastmcp(resource: Resource) -> bool:
    """From version 3, which brought `AppConfig`, fastmcp puts its name in the metadata of what it lists."""
    return resource.listing is not None and "fastmcp" in resource.listing.meta


def _argument(csp: Csp, code: bytes, resource: Resource) -> str:
    """Code that already declares origins keeps its way of doing so. Otherwise the SDK decides."""
    if b"ResourceCSP" in code:
        return f"csp=ResourceCSP({_keywords(csp)})"
    if b"ResourceCsp" in code or b"add_html_resource" in code:
        return f"csp=ResourceCsp({_keywords(csp)})"
    if _is_fastmcp(resource) and (b"AppConfig" in code or not resource.declaration.ui):
        return f"app=AppConfig(csp=ResourceCSP({_keywords(csp)}))"
    return f"meta={json.dumps({'ui': resource.declaration.ui | {'csp': csp}})}"


def fix_for(csp: Csp, resource: Resource, project: Project) -> str:
    """`csp` is the whole declaration that is wanted."""
    uri = resource.content.value["uri"]
    if definition := definitions.of_resource(uri, project):
        place = definition.place()
        return f"in {place.path}:{place.line}, give the resource\n{_argument(csp, definition.source.data, resource)}"
    code = b"".join(file.data for file in project.python_files(b"ui://"))
    if code or _is_fastmcp(resource):
        return f"give the resource {uri}\n{_argument(csp, code, resource)}"
    return f"in the _meta of {uri}, declare\n{json.dumps({'ui': {'csp': csp}})}"
