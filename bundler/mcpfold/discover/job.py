"""What every stage of one build works with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mcpfold_lint.scan.js.tree import Script, ScriptCache
from mcpfold_lint.source import Source

from ..link.service import Service
from ..site.files import Site


@dataclass(frozen=True)
class Job:
    """A page and the pages in its frames share one."""

    site: Site
    esbuild: Service
    defines: Mapping[str, object] = field(default_factory=dict)
    parsed: ScriptCache = field(default_factory=dict)
    """Lets one parse of a script serve every stage."""

    def script(self, source: Source, is_module: bool = False) -> Script:
        return self.parsed.setdefault(source, Script(source, is_module))
