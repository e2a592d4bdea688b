"""An `entry` that is a glob: the pages and scripts that it matches, and the `{name}` of each."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_ENTRY_SUFFIXES = (".html", ".htm", ".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx")


def is_pattern(text: str) -> bool:
    return any(char in text for char in "*?[{")


def _name(pattern: PurePosixPath, match: PurePosixPath, is_file: bool) -> str:
    """The part of a path that the wildcards decide: `card` for src/card.tsx, and for src/card/main.tsx too."""
    varies = [is_pattern(part) for part in (*pattern.parts[:-1], pattern.stem)]
    parts = (*match.parts[:-1], match.stem if is_file else match.name)
    if not any(varies):
        return parts[-1]
    return "/".join(parts[varies.index(True) : len(parts) - varies[::-1].index(True)]) or parts[-1]


def entries(pattern: str, folder: Path) -> Iterator[tuple[str, Path]]:
    # Most configs have no glob, and are spared the import.
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE
    for match in sorted(glob.glob(pattern, root_dir=folder, flags=flags, exclude="**/node_modules/**")):
        path = folder / match
        if (path / "index.html").is_file() or (path.suffix.lower() in _ENTRY_SUFFIXES and not match.endswith(".d.ts")):
            yield _name(PurePosixPath(pattern), PurePosixPath(Path(match).as_posix()), path.is_file()), path
