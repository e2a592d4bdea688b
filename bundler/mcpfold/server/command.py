"""The words of a server's command."""

import os
import shlex
import sys
from collections.abc import Sequence

from ..errors import InputError


def words_of(command: str | Sequence[str], platform: str = sys.platform) -> list[str]:
    """Splits as the platform's shell would, but expands nothing."""
    words = command
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if platform == "win32":
            lexer.escape, lexer.quotes = "", '"'
        try:
            words = list(lexer)
        except ValueError as error:
            raise InputError(f"cannot read the server's command: {str(error).lower()}") from None
    if not words:
        raise InputError("the server's command is empty")
    return [os.fspath(word) for word in words]
