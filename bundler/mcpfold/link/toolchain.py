"""Refuses a file that only the project's own build can compile, and says how to run that build."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from mcpfold_lint import files, search
from mcpfold_lint.errors import InputError
from mcpfold_lint.media_types import extension
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source, Span

from ..site.files import File, Site
from .job import Loaded, ModuleId
from .project import nearest, read_json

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
_TAILWIND_IMPORT = rb"""@import\s*(?:url\()?["']?tailwindcss["'/)]"""
_CSS_DIALECTS = {
    "Tailwind": rb"@(?:tailwind|reference|theme|utility|variant|custom-variant|plugin|config|source|screen)[\s{]"
    rb"|@apply\s+(?:[^-\s]|-[^-])|[\s:,(](?:theme|--spacing|--alpha)\(",
    "UnoCSS": rb"@unocss\b|--(?:at|uno)-apply\b",
    "PostCSS or Sass": rb"@(?:define-mixin|mixin\s+\w|include|extend|use|each|for|custom-media|custom-selector)\b"
    rb"|[\s:(]\$[A-Za-z][\w-]*|&(?:__|--|-)[A-Za-z]",
}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_OUTPUT_FOLDERS = {"next": "out", "nuxt": ".output/public", "@sveltejs/kit": "build", "react-scripts": "build"}
_OWN_JSX = {"solid-js": "Solid", "@builder.io/qwik": "Qwik", "@qwik.dev/core": "Qwik"}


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
    script = Script(source, is_module=True)
    for glob in search.pattern(rb"import\.meta\.glob\w*\s*[(<]").finditer(source.data):
        script.parse_whole()
        if script.node_at(glob.start()).type not in ("comment", "string_fragment"):
            raise needs_own_build("import.meta.glob needs Vite", site, source.span(*glob.span()))


def without_css_text(css: bytes) -> bytes:
    """A stylesheet with its comments, strings and URLs blanked out."""
    return _CSS_TEXT.sub(lambda text: b" " * len(text[0]), css)


def refuse_uncompiled_css(source: Source, site: Site) -> None:
    for compiler, syntax in (("Tailwind", _TAILWIND_IMPORT), *_CSS_DIALECTS.items()):
        # Blanking is slow, and a finished stylesheet seldom has even the look of these.
        if search.pattern(syntax).search(source.data):
            code = without_css_text(source.data)
            for found in search.pattern(syntax).finditer(source.data):
                start = found.end() - len(found[0].lstrip(b" \t\n:,("))
                if code[start] == source.data[start]:
                    word = re.match(rb"[@$&]?[\w-]+", source.data[start : start + 40])
                    at = source.span(start, start + len(word[0] if word else b" "))
                    cause = f"{at.data.decode()} in this stylesheet needs the {compiler} compiler"
                    raise needs_own_build(cause, site, at)


def jsx_refusal(modules: Mapping[str, tuple[ModuleId, Loaded]], site: Site) -> InputError | None:
    """JSX that is written for a compiler of its own would be given React's meaning."""
    for module, loaded in (modules[name] for name in sorted(modules)):
        if loaded.loader not in ("jsx", "tsx") or "node_modules" in Path(module.path).parts:
            continue
        for package, compiler in _OWN_JSX.items():
            imports_it = rb"""from\s*["']%b(?:/web|/store)?["']""" % re.escape(package).encode()
            if found := re.search(imports_it, loaded.source.data):
                cause = f"the JSX of {loaded.source.path} needs the {compiler} compiler"
                return needs_own_build(cause, site, loaded.source.span(*found.span()))
    return None
