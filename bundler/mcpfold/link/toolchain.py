"""Refuses a file that only the project's own build can compile, and says how to run that build."""

import os
import re
import shlex

from mcpfold_lint import files, search
from mcpfold_lint.errors import InputError
from mcpfold_lint.media_types import extension
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source, Span

from ..site.files import File, Site
from .project import nearest, postcss_config, read_json

_COMPILERS = {
    "vue": "Vue",
    "svelte": "Svelte",
    "astro": "Astro",
    "mdx": "MDX",
    "marko": "Marko",
    "coffee": "CoffeeScript",
    "scss": "Sass",
    "sass": "Sass",
    "less": "Less",
    "styl": "Stylus",
    "stylus": "Stylus",
    "pcss": "PostCSS",
}
_COMPOUND_EXTENSIONS = {r"\.svelte\.[jt]s$": "Svelte", r"\.css\.ts$": "vanilla-extract"}
_CSS_TEXT = re.compile(rb"""/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|url\([^)"']*\)""", re.DOTALL)
_CSS_WORD = re.compile(rb"[@$&]?[\w-]+")
_TAILWIND_ITSELF = rb"""@tailwind\s|@import\s*(?:url\()?["']?tailwindcss["'/)]"""
_TAILWIND = (
    rb"@(?:reference|theme|utility|variant|custom-variant|plugin|config|source|screen)[\s{]"
    rb"|@apply\s+(?:[^-\s]|-[^-])|[\s:,(](?:theme|--spacing|--alpha)\("
)
_UNO_CSS = rb"@unocss\b|--(?:at|uno)-apply\b"
_POSTCSS = (
    rb"@(?:define-mixin|mixin\s+\w|include|extend|each|for|custom-media|custom-selector)\b"
    rb"|[\s:(]\$[A-Za-z][\w-]*|&(?:__|--|-)[A-Za-z][\w-]*"
)
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_OUTPUT_FOLDERS = {"next": "out", "nuxt": ".output/public", "@sveltejs/kit": "build", "react-scripts": "build"}
# Code that imports one of these is written for its compiler.
_COMPILED_PACKAGES = rb"@angular/core|@stencil/core|@stylexjs/stylex|@linaria/\w+|[\w@./-]+[./]macro"
_OWN_JSX = rb"solid-js(?:/web|/store)?|@builder\.io/qwik|@qwik\.dev/core"


def run_hint(site: Site) -> str:
    """The command line that runs the project's own build and folds its output."""
    manifest = nearest(site.inputs, site.root, "package.json")
    folder, package = (manifest.parent, read_json(site.inputs, manifest)) if manifest else (site.root, {})
    names = {key: value if isinstance(value, dict) else {} for key, value in package.items()}
    dependencies = {*names.get("dependencies", ()), *names.get("devDependencies", ())}
    locks = (tool for name, tool in _LOCK_FILES.items() if nearest(site.inputs, folder, name))
    declared = str(package.get("packageManager")).partition("@")[0]
    manager = declared if declared in ("npm", *_LOCK_FILES.values()) else next(locks, "npm")
    uses_vite_alone = "vite" in dependencies and "build" not in names.get("scripts", ())
    command = "npx vite build" if uses_vite_alone else f"{manager} run build"
    if os.path.abspath(folder) != os.getcwd():
        command = f"cd {shlex.quote(os.path.relpath(folder))} && {command}"
    output = next((output for name, output in _OUTPUT_FOLDERS.items() if name in dependencies), "dist")
    page = shlex.quote(files.label(folder / output / "index.html"))
    quoted = f'"{command}"' if "'" not in command else shlex.quote(command)
    return f"Run the project's own build and fold the output: mcpfold build {page} --run {quoted}"


def needs_own_build(cause: str, site: Site, at: Span | None = None) -> InputError:
    return InputError(cause, at, run_hint(site))


def refuse_uncompiled_file(file: File, site: Site) -> None:
    if file.path and (compiler := _COMPILERS.get(extension(file.key))):
        raise needs_own_build(f"{file.label} needs the {compiler} compiler", site)


def refuse_uncompiled_script(source: Source, file: File, site: Site) -> None:
    for pattern, compiler in _COMPOUND_EXTENSIONS.items():
        if re.search(pattern, file.key):
            raise needs_own_build(f"{file.label} needs the {compiler} compiler", site)
    has_jsx = extension(file.key) in ("jsx", "tsx")
    packages = b"%b|%b" % (_COMPILED_PACKAGES, _OWN_JSX) if has_jsx else _COMPILED_PACKAGES
    script = Script(source, is_module=True)
    for found in search.pattern(rb"""import\.meta\.glob\w*\s*[(<]|from\s*["'](%b)["']""" % packages).finditer(
        source.data
    ):
        script.parse_whole()
        if script.node_at(found.start()).type in ("comment", "string_fragment"):
            continue
        if found[1]:
            cause = f"code that is written for {found[1].decode()} needs its compiler"
            raise needs_own_build(cause, site, source.span(*found.span(1)))
        raise needs_own_build("import.meta.glob needs Vite", site, source.span(*found.span()))


def without_css_text(css: bytes) -> bytes:
    """A stylesheet with its comments, strings and URLs blanked out."""
    return _CSS_TEXT.sub(lambda text: b" " * len(text[0]), css)


def _first_use(syntax: bytes, sheet: Source) -> Span | None:
    """The word at which a stylesheet first uses some syntax, outside its comments and strings."""
    matches = list(search.pattern(syntax).finditer(sheet.data))
    code = without_css_text(sheet.data) if matches else b""
    for match in matches:
        if word := _CSS_WORD.search(code, *match.span()):
            return sheet.span(*word.span())
    return None


def refuse_tailwind_itself(sheet: Source, site: Site) -> None:
    if at := _first_use(_TAILWIND_ITSELF, sheet):
        raise needs_own_build(f"this {at.data.decode()} needs the Tailwind compiler", site, at)


def refuse_uncompiled_css(sheet: Source, site: Site) -> None:
    refuse_tailwind_itself(sheet, site)
    for compiler, syntax in (("Tailwind", _TAILWIND), ("UnoCSS", _UNO_CSS), ("PostCSS", _POSTCSS)):
        # With no PostCSS in the project, its syntax is a slip that every build leaves for the browser to skip.
        if (at := _first_use(syntax, sheet)) and (syntax != _POSTCSS or postcss_config(site)):
            raise needs_own_build(f"{at.data.decode()} needs the {compiler} compiler", site, at)
