"""Lists the files that a page embeds, and why."""

from pathlib import Path

from mcpfold_lint import files, urls
from mcpfold_lint.media_types import media_type

from ..bundle import EmbeddedFile
from ..discover.assets import Placing
from .plan import Plan


def listing(plan: Plan) -> dict[str, EmbeddedFile]:
    """By the name under which each is shown. A file that is used twice has the reason that came first."""
    listed: dict[str, EmbeddedFile] = {}
    for asset in plan.assets:
        label, size = asset.file.label, len(asset.file.data)
        is_url = asset.placing in (Placing.DATA_URL, Placing.STAND_IN)
        listed.setdefault(label, EmbeddedFile(label, size * 4 // 3 if is_url else size, asset.reason))
    for name, size in plan.draft.modules.sizes.items():
        label = name if urls.is_web(name) else files.label(Path(name))
        if size and media_type(label).startswith(("text/", "application/")):
            reason = listed[label].reason if label in listed else "imported by a module"
            listed[label] = EmbeddedFile(label, size, reason)
    return listed
