"""What `verify` and `preview` run: a finished page, an app built from its sources, or the views of a server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from mcpfold_lint import gate
from mcpfold_lint.errors import suggestion
from mcpfold_lint.findings import Report
from mcpfold_lint.policy.host import Host
from mcpfold_lint.policy.metadata import Metadata
from mcpfold_lint.rules import RULES
from mcpfold_lint.rules.context import Context, Settings
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source, shorten

from ..browser.bridge import first_text
from ..browser.mounting import Mount
from ..browser.sample import Json, Sample, sample_of
from ..bundle import EmbeddedFile
from ..errors import InputError, RemoteError
from ..options import Options, names_a_server
from ..pipeline import Built
from ..server.session import Session, connect
from ..server.views import read_server
from ..settings import settings_of
from ..site import pages
from ..site.inputs import Inputs


@dataclass(frozen=True)
class Subject:
    name: str
    page: Source
    metadata: Metadata
    settings: Settings
    sample: Sample
    known: Report = field(default_factory=Report)
    """What was found without running it."""
    tool: Json | None = None
    embedded: tuple[EmbeddedFile, ...] = ()

    def on(self, host: Host) -> Mount:
        return Mount(self.page, self.metadata, host, self.tool)


@dataclass(frozen=True)
class ToolCall:
    """The call that `--tool` asked for."""

    tool: Json
    sample: Sample


@contextmanager
def session_for(options: Options) -> Iterator[Session | None]:
    if not names_a_server(options):
        yield None
        return
    with connect(options) as session:
        yield session


def call_of(options: Options, session: Session | None) -> ToolCall | None:
    """Calls the tool that the options name, if any. No other is ever called, except by the page."""
    if options.tool is None:
        return None
    if session is None:
        raise InputError("--tool needs the server that has the tool", hint="Pass --server or --stdio.")
    if options.tool_result is not None:
        raise InputError("give --tool or --tool-result, not both")
    tools = {tool["name"]: tool for tool in session.listing("tools")}
    if options.tool not in tools:
        raise InputError(f"the server has no tool {options.tool}", hint=suggestion(options.tool, tools))
    arguments = sample_of(options, None, Inputs()).tool_input
    result = session.call(options.tool, arguments or {})
    if result.get("isError"):
        message = f"the tool {options.tool} answered with an error: {shorten(first_text(result), 400)}"
        raise RemoteError(message, hint="Its arguments come from --tool-input.")
    return ToolCall(tools[options.tool], Sample(arguments, {"content": [], **result}))


def _size_report(page: Source, metadata: Metadata, settings: Settings) -> Report:
    """The one rule of `check` that needs no scan, and that a run cannot show."""
    rule, nothing = RULES["page-size"], scan_page(Document(Source(page.path, b"")))
    return gate.report(((rule, problem) for problem in rule.run(Context(nothing, page, metadata, settings))), settings)


def of_file(given: Path, options: Options, call: ToolCall | None, inputs: Inputs) -> Subject:
    path = pages.page_path(given, inputs)
    page, metadata = pages.read_page(path, inputs).source, pages.metadata_of(options, path, inputs)
    settings, sample = settings_of(options, inputs), call.sample if call else sample_of(options, path, inputs)
    known = _size_report(page, metadata, settings)
    return Subject(path.stem, page, metadata, settings, sample, known, call.tool if call else None)


def for_building(options: Options, call: ToolCall | None) -> Options:
    """The build settles its suspects with the same sample, and leaves verifying to its caller."""
    if call:
        options = replace(options, tool_input=call.sample.tool_input, tool_result=call.sample.tool_result)
    return replace(options, verify=False)


def of_app(name: str, entry: Path, built: Built, options: Options, call: ToolCall | None, inputs: Inputs) -> Subject:
    """The built page traces back to its sources, so the findings of a run point at them too."""
    sample = call.sample if call else sample_of(options, entry / "index.html" if entry.is_dir() else entry, inputs)
    bundle, tool = built.bundle, call.tool if call else None
    settings = settings_of(options, inputs)
    return Subject(name, built.html, built.metadata, settings, sample, bundle.report, tool, bundle.embedded)


def of_server(session: Session, options: Options, call: ToolCall | None, inputs: Inputs) -> Sequence[Subject]:
    """Each of its views, or only the one that the called tool opens."""
    settings, sample = settings_of(options, inputs), call.sample if call else sample_of(options, None, inputs)
    _, views = read_server(session, options, settings)
    if call:
        views = [view for view in views if any(tool["name"] == call.tool["name"] for tool in view.tools)]
    if not views:
        lack = f"the tool {options.tool} opens no view" if call else "the server publishes no view"
        raise RemoteError(f"{lack} that can be read", hint="mcpfold check, given the same server, says why.")
    return [
        Subject(
            view.uri,
            view.source,
            view.metadata,
            settings,
            sample,
            _size_report(view.source, view.metadata, settings),
            call.tool if call else next(iter(view.tools), None),
        )
        for view in views
    ]
