"""mcpfold explain"""

import click

from mcpfold_lint import rules

from . import console


def _complete(ctx: click.Context, argument: click.Parameter, start: str) -> list[str]:
    return [name for name in sorted(rules.RULES) if name.startswith(start)]


@click.command()
@click.argument("rule", required=False, shell_complete=_complete)
def explain(rule: str | None) -> int:
    """Say what a rule finds, and how to fix it.

    Without RULE, list them all.
    """
    if rule:
        found = rules.named(rule)
        console.write_out(f"{found.name} ({found.severity})\n\n{found.text}\n")
    else:
        width, listed = max(map(len, rules.RULES)), sorted(rules.RULES.items())
        console.write_out("".join(f"{name:{width}} {each.severity:8} {each.summary}\n" for name, each in listed))
    return 0
