"""From a scanned page to its report."""

from dataclasses import replace

from mcpfold_lint.rules.context import Context

from ..options import Options


def with_remote_loads(context: Context, options: Options) -> Context:
    if not options.online:
        return context
    from ..remote.online import follow

    return replace(context, followed=follow(context))
