"""Rules about what a build could not carry over from the source."""

from collections.abc import Iterator

from ..findings import Severity
from ..remarks import Topic
from .context import Context
from .registry import Problem, rule


@rule("unset-value", Severity.WARNING)
def unset_value(context: Context) -> Iterator[Problem]:
    """The code reads a build-time value, such as `import.meta.env.VITE_API`, that nothing sets.

    It is `undefined` in the built page. Set it in `.env` or `.env.production`, or with `--define`.
    """
    return context.remarks_on(Topic.UNSET_VALUE)


@rule("not-kept", Severity.WARNING)
def not_kept(context: Context) -> Iterator[Problem]:
    """The page relies on something that one file cannot do as a web server would.

    The message says what differs in the built page, and the way round.
    """
    return context.remarks_on(Topic.NOT_KEPT)
