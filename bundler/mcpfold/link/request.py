"""What the link stage is asked for, and what it gives back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from mcpfold_lint.remarks import Remark
from mcpfold_lint.scan.import_map import ImportMap
from mcpfold_lint.source import Source, Span

from ..site.files import File

LAZY_SHEET = "data-mcpfold-lazy"
"""The attribute that names a `<style media="not all">`, which linked code switches on when its module loads."""


class Form(Enum):
    MODULES = auto()
    """One module script for each entry point."""
    REGISTRY = auto()
    """One module script that registers every entry point with the helper, so that all share their modules."""
    WORKER = auto()
    """One classic script for each entry point, which does not call the helper."""


class EntryPoint(NamedTuple):
    code: File | Source
    """A module file, or the text of an inline module."""
    at: Span
    """Where code is reported that comes from no file."""
    name: str = ""
    """What the registry calls it."""
    is_lazy: bool = False
    """Whether it runs only if a script asks the registry for it."""


@dataclass(frozen=True)
class LinkRequest:
    entries: tuple[EntryPoint, ...]
    base: str
    """The URL that an inline module's imports resolve against."""
    form: Form = Form.MODULES
    import_map: ImportMap = field(default_factory=ImportMap)
    defines: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class LinkedScript:
    code: Source
    css: Source | None
    """The CSS that applies from the start."""
    sizes: Mapping[str, int]
    """The bytes that each module adds, by its absolute path or its remote URL."""
    lazy_sheets: Mapping[str, Source] = field(default_factory=dict)
    """The CSS that only lazy modules import, by the value of its `LAZY_SHEET` attribute."""
    followers: tuple[Source, ...] = ()
    """Module scripts that must stand straight after `code`. Each runs a remote import at its place in the order."""


@dataclass(frozen=True)
class LinkResult:
    scripts: tuple[LinkedScript, ...]
    url_imports: Mapping[str, File]
    """By key, the files that modules import as URLs. The code holds each one's own URL."""
    text_sheets: Mapping[str, File]
    """By key, the stylesheets that modules import as text. `fill_text_sheets` puts them in, once they are folded."""
    own_modules: tuple[str, ...]
    """The absolute paths of the modules that belong to no package."""
    from_source: bool
    """Whether anything had to be compiled or looked up in node_modules, as a browser could not have done."""
    remarks: tuple[Remark, ...] = ()
    """What the link could not keep or supply, for the check to report."""

    @property
    def shares_modules(self) -> bool:
        """Whether a module would run once in each of several scripts."""
        users = Counter(name for script in self.scripts for name in script.sizes if not name.endswith(".css"))
        return any(count > 1 for count in users.values())
