"""Where a page's metadata and sample are kept: beside it, or in `public/`, since a build empties its output folder."""

import os
from pathlib import Path

from mcpfold_lint import files

from ..options import Options
from .inputs import Inputs, Look

SCRIPT_SUFFIXES = (".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx")


def _is_ignored(name: str, project: Path, inputs: Inputs) -> bool:
    path = project / ".gitignore"
    # It is only observed, since what `inputs` reads counts as the app's own text.
    lines = files.decode(path.name, files.read(path)).data.splitlines() if inputs.observe(Look.CONTENT, path) else ()
    return any(line.strip().strip(b"/*") == os.fsencode(name) for line in lines)


def project_that_made(page: Path, options: Options, inputs: Inputs) -> Path | None:
    """The project whose build wrote a page, as far as `run` or the project's .gitignore tells."""
    folder = Path(os.path.abspath(page)).parent
    above = (folder, *folder.parents)
    project = next((p for p in above if p == options.run_folder or inputs.target(p / "package.json")[0]), folder)
    if project == folder:
        return None
    was_run = options.run_folder is not None and page.suffix.lower() not in SCRIPT_SUFFIXES
    return project if was_run or _is_ignored(folder.relative_to(project).parts[0], project, inputs) else None


def kept_at(beside: Path, page: Path, options: Options, inputs: Inputs) -> Path:
    """The file that stands for one beside a page, or where to create it. A build's copy gives way to its original."""
    path, project = Path(os.path.abspath(beside)), project_that_made(page, options, inputs)
    if project is None:
        root = Path(os.path.abspath(options.root or page.parent))
        public = [root / "public" / path.relative_to(root)] if path.is_relative_to(root) else []
        return next((each for each in (beside, *public) if inputs.target(each)[0]), beside)
    # The output may start more than one folder down, as in .output/public.
    steps = path.relative_to(project).parts
    originals = [project.joinpath("public", *steps[depth:]) for depth in range(1, len(steps))]
    if not inputs.target(beside)[0]:
        return originals[0]
    content = inputs.observe(Look.CONTENT, beside)
    return next((each for each in originals if content and inputs.observe(Look.CONTENT, each) == content), beside)
