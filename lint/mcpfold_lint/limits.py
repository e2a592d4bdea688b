"""The stated limits. docs/limits.md lists the same figures, and a test holds the two together."""

from .errors import LimitError
from .source import Span

MIB = 1 << 20
TOTAL_BYTES = 128 * MIB
METADATA_BYTES = MIB
FILES = 20_000
ELEMENT_DEPTH = 2_000
DOCUMENT_DEPTH = 8
BRACKET_DEPTH = 2_000
CSS_NESTING = 200
CSS_IMPORT_DEPTH = 32
CSS_IMPORTS = 5_000


def enforce(amount: int, limit: int, what: str, at: Span | None = None) -> None:
    if amount > limit:
        figure = f"{limit // MIB} MiB" if limit >= MIB else f"{limit:,}"
        raise LimitError(f"{what} is over the limit of {figure}", at)
