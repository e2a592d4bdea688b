"""The public functions. They print nothing, and may be called from any thread or a running event loop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from mcpfold_lint import files
from mcpfold_lint.findings import Report

from . import cache, engine, metadata_file
from .bundle import Bundle
from .config import file as config_file
from .config.apps import App
from .config.file import Config
from .config.selection import Selection, chosen_apps
from .errors import CheckFailed, InputError
from .folders import pages_in
from .link.service import Service
from .options import (
    AppKeywords,
    BuildKeywords,
    CheckKeywords,
    Options,
    ServerKeywords,
    StrPath,
    VerifyKeywords,
    metadata_beside,
    naming_a_server,
    validated,
)
from .server import publishing
from .site.inputs import Inputs


def _selection(keywords: Mapping[str, Any], *, has_subject: bool) -> Selection:
    """The config is read only when the caller names no file or server of its own."""
    given = dict(keywords)
    name, environment, start, run = (given.pop(key, None) for key in ("app", "env", "config", "run"))
    if has_subject and (name or environment or start):
        raise InputError("give either an entry, or app= with the name of a configured app and its env= and config=")
    config = Config() if has_subject else config_file.find(Path(start or "."))
    return Selection(config, environment, [name] if name else [], run, given)


def _app(entry: StrPath | None, keywords: Mapping[str, Any]) -> App:
    apps = chosen_apps(_selection(keywords, has_subject=entry is not None), None if entry is None else Path(entry))
    if len(apps) > 1:
        raise InputError("there are several apps", hint=f"Name one with app=: {', '.join(app.name for app in apps)}.")
    return apps[0]


def build(entry: StrPath | None = None, **options: Unpack[AppKeywords]) -> Bundle:
    """Fold a page, its folder, a script or a configured app. Raises `CheckFailed` if it would not work."""
    app = _app(entry, validated(options, AppKeywords))
    return _passed(fold(app.entry, app.options))


def build_html(text: str, **options: Unpack[BuildKeywords]) -> Bundle:
    """Fold a page that is held in a string, such as a rendered template. Its URLs are looked up in `root`."""
    return _passed(fold_afresh(_text(text), Options(**validated(options, BuildKeywords)), Inputs()))


def _text(page: object) -> str:
    if not isinstance(page, str):
        raise InputError(f"the page must be a str, not a {type(page).__name__}")
    return page


def register(
    server: object, uri: str, entry: StrPath | None = None, name: str | None = None, **options: Unpack[AppKeywords]
) -> None:
    """For development: publish an app so that each read of it gets its current source, built and checked."""
    app = _app(entry, validated(options, AppKeywords))
    current = engine.live.on_demand(app.entry, app.options)
    publishing.register(server, lambda: _passed(current()).contents(uri), name)


def _passed(bundle: Bundle) -> Bundle:
    if not bundle.report.ok:
        raise CheckFailed(bundle.report)
    return bundle


def fold(entry: Path, options: Options, save_lock: bool = True) -> Bundle:
    """As `build`, but a page that fails its check is returned too."""
    return cache.build(entry, options, lambda inputs: fold_afresh(entry, options, inputs, save_lock))


def fold_afresh(entry: Path | str, options: Options, inputs: Inputs, save_lock: bool = True) -> Bundle:
    """`entry` is a path, or the text of a page."""
    with Service() as esbuild:
        # It gets ready while the engine is imported.
        esbuild.start()
        if isinstance(entry, str):
            return engine.pipeline.build_text(entry, options, inputs, save_lock, esbuild)
        return engine.pipeline.build(entry, options, inputs, save_lock, esbuild)


def check(file: StrPath, **options: Unpack[CheckKeywords]) -> Report:
    """Check a finished page, or each one in a folder. Without `meta`, `page.meta.json` beside `page.html` is used."""
    settings = Options(**validated(options, CheckKeywords))
    with Service() as esbuild:
        return Report.combine(check_page(page, settings, esbuild) for page in pages_in(Path(file)))


def check_page(file: Path, options: Options, esbuild: Service) -> Report:
    def work(inputs: Inputs) -> Report:
        esbuild.start()
        return engine.judge.check_file(file, options, inputs, esbuild)

    return cache.check(file, options, work)


def check_html(text: str, **options: Unpack[CheckKeywords]) -> Report:
    """Check a finished page that is held in a string."""
    return check_text(_text(text), "<html>", Options(**validated(options, CheckKeywords)))


def check_text(text: str, name: str, options: Options) -> Report:
    return engine.judge.check_text(text, name, options)


def check_server(target: object, **options: Unpack[ServerKeywords]) -> Report:
    """Check what a server publishes. `target` is a server object, a URL, or a command that starts one."""
    return audit(Options(**validated(options, ServerKeywords), **naming_a_server(target)))[0]


def audit(options: Options) -> tuple[Report, int]:
    """The findings, and the number of views. The engine is imported while the server starts."""
    with engine.session.start(options) as started:
        return engine.audit.audit(engine.session.introduced(started), options)


def verify(
    file: StrPath | None = None,
    *,
    server: object = None,
    screenshot: StrPath | None = None,
    **options: Unpack[VerifyKeywords],
) -> Report:
    """Run a finished page in a browser; with no file, each view of `server`, or else the configured apps."""
    given = validated(options, VerifyKeywords) | ({} if server is None else naming_a_server(server))
    selection = _selection(given, has_subject=file is not None or (server is not None and "app" not in given))
    return engine.verification.run(
        selection, Path(file) if file else None, Path(screenshot) if screenshot else None
    ).report


def load(file: StrPath) -> Bundle:
    """Read the two files that `build` wrote. It does not check them again, so its report is empty."""
    path = Path(file)
    page = files.decode(files.label(path), files.read(path))
    return Bundle(page.data, metadata_file.read(metadata_beside(path), page), Report([]))
