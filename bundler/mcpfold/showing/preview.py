"""`mcpfold preview`: the controls on one port, and the app's sandbox on another."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NoReturn

from mcpfold_lint import files
from mcpfold_lint.formats.json import fields
from mcpfold_lint.policy import host as hosts
from mcpfold_lint.visit import Ending

from ..browser import bridge, engine
from ..browser.mounting import HOST_SCRIPTS, Mount
from ..browser.sample import Json, as_result
from ..errors import Error, InputError, OwnBuildFailed
from ..link.kept_service import KeptService
from ..options import Options
from ..own_sources import OwnSources
from . import loopback, subjects
from .current import Current
from .loopback import FORBIDDEN, NOT_FOUND, Request, Served, as_json
from .subjects import Subject

_LONGEST_WAIT = 20
_MOST_SHOWINGS = 32
_MOST_REPORTS = 2000
_MOST_STDERR = 20_000
_OWN_FILES = Path(__file__).with_name("web")
_FILES = {f"/{path.name}": path for path in (*HOST_SCRIPTS, *_OWN_FILES.iterdir())} | {"/": _OWN_FILES / "preview.html"}
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


@dataclass(frozen=True)
class _Showing:
    """One mounting of a page in one browser tab."""

    subject: Subject
    mount: Mount
    reports: list[Json] = field(default_factory=list)
    """The violations that the browser posted to the sandbox's server."""


class Preview:
    def __init__(self, current: Current, first_host: str, host_names: Sequence[str]) -> None:
        self.current = current
        self.first_host = first_host
        self.host_names = host_names
        self.port = self.sandbox_port = 0
        self._instance = secrets.token_hex(8)
        self._showings: dict[str, _Showing] = {}

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def watch(self) -> NoReturn:
        self.current.watch()

    def _sandbox_origin(self, request: Request) -> str:
        """On the same site as the controls, since a browser may deny storage to a frame from another."""
        return f"http://{request.hostname}:{self.sandbox_port}"

    def serve_sandbox(self, request: Request) -> Served:
        key = request.query.get("showing", "")
        showing = self._showings.get(key)
        if showing and request.path == "/report" and len(showing.reports) < _MOST_REPORTS:
            showing.reports.append(engine.from_policy_report(request.body))
            return Served()
        if showing and request.path == "/" and request.destination == "iframe":
            policy = showing.mount.policy(f"{self._sandbox_origin(request)}/report?showing={key}")
            framers = f"frame-ancestors http://{request.hostname}:{self.port} 'self'"
            return Served(showing.mount.document(), "text/html", f"{policy}, {framers}")
        return NOT_FOUND

    def serve_controls(self, request: Request) -> Served:
        """Refuses other sites, and the app itself, which could otherwise drive the controls."""
        if not request.is_own and (request.path, request.destination) != ("/", "document"):
            return FORBIDDEN
        match request.path, request.body:
            case path, None if path in _FILES:
                sandbox = self._sandbox_origin(request)
                policy = f"default-src 'self'; img-src data:; frame-src {sandbox}; frame-ancestors 'none'"
                return Served(_FILES[path].read_bytes(), _MEDIA_TYPES[_FILES[path].suffix], policy)
            case "/changes", None:
                return as_json(self._version_after(request.query.get("after")))
            case "/show", dict(wanted):
                return as_json(self._show(wanted, request))
            case "/message", dict(message):
                return as_json(asdict(bridge.answer(message, self.current.session)))
            case "/findings", dict(seen):
                return as_json(self._findings(seen, request))
        return NOT_FOUND

    def _version(self) -> str:
        return f"{self._instance} {self.current.version}"

    def _version_after(self, known: str | None) -> str:
        with self.current.changed:
            self.current.changed.wait_for(lambda: self._version() != known, _LONGEST_WAIT)
            return self._version()

    def _stderr(self) -> str:
        return self.current.session.stderr()[-_MOST_STDERR:] if self.current.session else ""

    def _show(self, wanted: Json, request: Request) -> Json:
        options = self.current.options
        host = wanted["host"] if wanted.get("host") in self.host_names else self.first_host
        with self.current.changed:
            made, version = self.current.on(host), self._version()
        state = {"version": version, "hosts": self.host_names, "host": host, "stderr": self._stderr()}
        state["asked"] = {"isDark": options.theme == "dark", "width": options.width != Options.width and options.width}
        if isinstance(made, Error):
            fix = "\n".join(filter(None, (made.hint, made.output if isinstance(made, OwnBuildFailed) else "")))
            return state | {"failure": {"message": made.message, "fix": fix, "place": str(made.place or "")}}
        subject = next((each for each in made if each.name == wanted.get("view")), made[0])
        mount, key = subject.on(subject.settings.chosen[0]), secrets.token_hex(8)
        self._showings = dict(list(self._showings.items())[-_MOST_SHOWINGS:]) | {key: _Showing(subject, mount)}
        # A typed result holds until the sample that it was typed over changes.
        typed, sample = wanted.get("typed"), subject.sample.tool_result
        is_typed = typed is not None and wanted.get("typedOver") == sample
        return state | {
            "showing": key,
            "views": [each.name for each in made],
            "view": subject.name,
            "size": len(subject.page.data),
            "embedded": [{"path": file.path, "size": file.size} for file in subject.embedded],
            "sample": sample,
            "timeout": options.timeout,
            "app": {
                **mount.description(),
                "html": mount.has_proxy and mount.witnessed.data.decode(errors="replace"),
                "url": f"{self._sandbox_origin(request)}/?showing={key}",
                "toolInput": subject.sample.tool_input,
                "toolResult": as_result(wanted["typed"]) if is_typed else sample,
            },
        }

    def _findings(self, seen: Json, request: Request) -> Json:
        showing = self._showings[seen["showing"]]
        sightings = [*map(dict, seen["sightings"]), *showing.reports]
        record = engine.Recording(sightings, self._sandbox_origin(request), Ending[seen["ending"]])
        with self.current.changed:
            live = engine.report_of([engine.visit_of(showing.mount, record)], showing.subject.settings)
        report = showing.subject.known.with_run(live)
        shown = [fields(finding) | {"isLive": finding in live.findings} for finding in report.errors + report.warnings]
        return {"findings": shown, "stderr": self._stderr()}


@contextmanager
def serve(entry: Path | None, options: Options, port: int = 0, own: Sequence[OwnSources] = ()) -> Iterator[Preview]:
    """Previews an app, or with no entry, the views of the server that the options name."""
    if entry is not None and not entry.exists():
        files.read(entry)
    hosts.select(options.hosts)
    named = [name if hosts.is_profile_path(name) else name.lower() for name in options.hosts if name.lower() != "all"]
    with subjects.session_for(options) as session, KeptService() as esbuild:
        if entry is None and session is None:
            raise InputError("there is nothing to preview", hint="Name an entry, or pass --server or --stdio.")
        names = list(dict.fromkeys([*hosts.BUILT_IN, *named]))
        preview = Preview(Current(entry, options, session, own, esbuild), next(iter(named), "spec"), names)
        with (
            loopback.serving(port, preview.serve_controls) as preview.port,
            loopback.serving(0, preview.serve_sandbox) as preview.sandbox_port,
        ):
            yield preview
