"""Turns the user's options into what the rules are given."""

from mcpfold_lint import ignoring
from mcpfold_lint.policy import host
from mcpfold_lint.rules.context import Settings

from .options import Options
from .site.inputs import Inputs


def settings_of(options: Options, inputs: Inputs) -> Settings:
    ignore = tuple(options.ignore)
    # Which packages the app has is known only once it is scanned, so the verdict checks those names again.
    ignoring.validate(ignore, is_package=lambda name: not ignoring.resembles_a_rule(name))
    hosts = host.select(options.hosts, inputs.read)
    server_url = options.server if isinstance(options.server, str) else None
    return Settings(hosts, options.strict, ignore, options.loopback, options.max_size, server_url)
