"""Holds a finished link against the project's Vite and PostCSS configs, which mcpfold does not run."""

import re
from collections.abc import Iterator, Mapping

from mcpfold_lint import search
from mcpfold_lint.remarks import Remark, Topic
from mcpfold_lint.source import Source

from ..site.files import Site
from .build import Build
from .project import postcss_config
from .toolchain import needs_own_build, run_hint
from .vite_config import ViteConfig

_MARK = rb"\$fold\$vite(\d+)"
_IS_PLUGIN = re.compile(r"plugin|preset|macro|[/-]vite$|^vite-")
# These do what the link does anyway, serve only the dev server, or handle files that are refused by themselves.
_HARMLESS_PLUGIN = re.compile(
    r"plugin-(react|react-swc|react-oxc|react-compiler|babel|vue|svelte|legacy|basic-ssl|singlefile|checker|eslint2?"
    r"|dts|inspect|mkcert|compression2?|visualizer|(vue-)?devtools|styled-components)$"
    r"|^(vite-tsconfig-paths|@tailwindcss/vite|@preact/preset-vite|@cloudflare/vite-plugin|@emotion/babel-plugin)$"
)
# These change what ordinary code means, so that a page linked without them would be broken.
_REWRITING_PLUGIN = re.compile(
    r"auto-import|solid|qwik|jsx|svgr|macro|polyfills|stylex|linaria|wyw|pigment|vanilla-extract|unocss|windicss|angular"
    r"|environment|replace|inject|handlebars|ejs|pug|html|static-copy|relay|lingui|glsl|string|federation|externals?$"
)
_REWRITING_SETTINGS = (b"jsxFactory", b"jsxInject", b"jsxImportSource", b"importSource", b"pragma", b"localsConvention")
_POSTCSS_PLUGIN = re.compile(rb"(?:@[\w-]+/)?postcss-[\w-]+|@[\w-]+/(?:[\w-]+/)?postcss\b|\brtlcss\b")
# What these add, today's browsers do not need; or it shows in the stylesheet, which is then refused.
_HARMLESS_POSTCSS = re.compile(rb"postcss-(import|preset-env|nest(ed|ing)|load-config|flexbugs-fixes)|@tailwindcss/.*")


def _unsupplied(config: ViteConfig | None, defines: Mapping[str, object]) -> list[str]:
    supplied = {"process.env.NODE_ENV", *defines, *(f"import.meta.env.{name}" for name in defines)}
    return [name for name in config.defines if name not in supplied] if config else []


def define_flags(config: ViteConfig | None, defines: Mapping[str, object]) -> list[str]:
    """Has esbuild mark each read of a name that only the config defines."""
    return [f"--define:{name}=$fold$vite{index}" for index, name in enumerate(_unsupplied(config, defines))]


def settle_defines(
    code: Source, config: ViteConfig | None, defines: Mapping[str, object], site: Site
) -> Iterator[tuple[int, int, bytes]]:
    """Refuses code that needs a marked name. A package that tests for the name gets it back."""
    names = _unsupplied(config, defines)
    for mark in search.pattern(_MARK).finditer(code.data) if names else ():
        assert config is not None
        name, at = names[int(mark[1])], code.span(*mark.span())
        if "node_modules/" not in at.resolve().source.path or (
            "." not in name and b"typeof " + mark[0] not in code.data
        ):
            error = needs_own_build(f"{name} is defined only in {config.label}", site, at)
            error.hint = f"Pass --define {name}=VALUE. Or: {error.hint}"
            raise error
        yield *mark.span(), b"(globalThis.%b)" % name.replace(".", "?.").encode()


def dropped_steps(build: Build, config: ViteConfig | None) -> Iterator[Remark]:
    """Refuses sources that the configs would have given another meaning, and remarks on the plugins that might."""
    site = build.job.site
    _refuse_postcss_plugins(site)
    if config is None:
        return
    names = [span.data.decode() for span in config.packages]
    for each in build.imports:
        is_package = "node_modules/" in each.target
        if (
            is_package
            and config.alias_for(each.specifier)
            and f"node_modules/{each.specifier.split('/')[0]}/" in each.target
        ):
            raise needs_own_build(f'{config.label} makes "{each.specifier}" an alias of something else', site)
        if "@preact/preset-vite" in names and "node_modules/react/" in each.target:
            raise needs_own_build(f"only {config.label} puts Preact in the place of React", site)
    for setting in config.settings:
        if setting.data in _REWRITING_SETTINGS:
            raise needs_own_build(f"the setting {setting.data.decode()} needs Vite", site, setting)
        if setting.data in (b"transform", b"transformIndexHtml"):
            yield Remark(Topic.NOT_KEPT, f"this plugin of {config.label} was not run", setting, run_hint(site))
    for name, span in zip(names, config.packages, strict=True):
        if _IS_PLUGIN.search(name) and not _HARMLESS_PLUGIN.search(name):
            if _REWRITING_PLUGIN.search(name):
                raise needs_own_build(f"the sources need {name}, which only Vite can run", site, span)
            yield Remark(Topic.NOT_KEPT, f"{name} was not run", span, run_hint(site))


def _refuse_postcss_plugins(site: Site) -> None:
    if config := postcss_config(site):
        for plugin in _POSTCSS_PLUGIN.finditer(config.data):
            if not _HARMLESS_POSTCSS.fullmatch(plugin[0]):
                raise needs_own_build(f"the stylesheets need {plugin[0].decode()}, which {config.path} names", site)
