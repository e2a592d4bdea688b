"""The files that `--include` names."""

import re
from collections.abc import Iterable, Iterator

from mcpfold_lint import files
from mcpfold_lint.errors import InputError
from mcpfold_lint.folded import url_of

from ..site.files import Site
from .wanted import Wanted


def included(site: Site, globs: Iterable[str]) -> Iterator[Wanted]:
    for glob in globs:
        relative = glob.replace("\\", "/").removeprefix("./")
        if not relative or relative.startswith("/") or ".." in relative.split("/") or ":" in relative:
            raise InputError(f"--include {glob} must be a path within the root, {files.label(site.root)}")
        keys = [key for key in _matching(site, relative) if site.locate(key)]
        if not keys:
            raise InputError(f"--include {glob} matches no file in {files.label(site.root)}")
        for key in keys:
            is_public = site.locate(key.removeprefix("/public")) == site.locate(key)
            url = url_of(site.address.path + (key.removeprefix("/public") if is_public else key)[1:])
            yield Wanted(url, None, f"--include {glob}", is_included=True)


def _matching(site: Site, glob: str) -> list[str]:
    """The keys that a glob names. A folder names all that is in it; a hidden file has to be named in full."""
    kind = site.inputs.target(site.root / glob)[0]
    fixed = re.split(r"[*?\[]", glob)[0]
    if kind == "folder":
        return sorted(set(site.walk(f"/{glob.rstrip('/')}/")))
    if kind or fixed == glob:
        return ["/" + glob]
    # Few builds have a glob, and this import takes as long as a small fold.
    from wcmatch.glob import CASE, GLOBSTAR, globfilter

    names = {key[1:] for key in site.walk("/" + fixed[: fixed.rfind("/") + 1])}
    return sorted("/" + name for name in globfilter(names, glob, flags=GLOBSTAR | CASE))
