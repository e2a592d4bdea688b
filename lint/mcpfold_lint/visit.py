"""What a page did in a real browser, under one host."""

from enum import Enum, auto
from typing import NamedTuple

from .loads import Kind
from .policy.host import Host
from .policy.metadata import Metadata
from .source import Source, Span


class Ending(Enum):
    FINISHED = auto()
    UNDER_WAY = auto()
    """The preview shows what it has seen while the page is still starting."""
    HUNG = auto()
    CRASHED = auto()
    LEFT = auto()
    """The view navigated away or reloaded."""


class Handshake(Enum):
    NONE = auto()
    BEGUN = auto()
    """The host accepted `ui/initialize`, and `ui/notifications/initialized` never came."""
    DONE = auto()


class CallFailure(Enum):
    NO_SERVER = "no server"
    UNREACHABLE = "unreachable"
    """The tool is not listed, or not visible to apps."""
    NO_ANSWER = "no answer"
    ERROR_RESULT = "error result"


class Incident(NamedTuple):
    """Something that a few words describe: an error's message, a file's name or a URL."""

    detail: str
    span: Span


class Blocked(NamedTuple):
    """A violation of the policy."""

    directive: str
    word: str
    """An origin, a scheme, `self`, `inline`, `eval` or `wasm-eval`."""
    url: str
    span: Span
    """The best place to show: where the URL is written, or else the caller."""
    caller: Span | None = None
    """One byte inside the call that the browser blamed, if that is in the page's own document."""
    is_probe: bool = False
    """Whether the refused code only tests for eval or WebAssembly."""


class FailedLoad(NamedTuple):
    """A request that the policy allowed and that did not succeed."""

    url: str
    """A path, if it is on the page's own origin."""
    directive: str
    span: Span
    reason: str = ""
    was_stopped: bool = False
    """Whether it failed only because the run was offline."""


class RefusedMessage(NamedTuple):
    """A message that the host did not accept."""

    method: str
    reason: str
    span: Span


class FailedCall(NamedTuple):
    name: str
    """The tool, or the method of another request for the server."""
    failure: CallFailure
    reason: str
    span: Span


class Appearance(NamedTuple):
    """What the page showed in the end."""

    is_blank: bool
    ignored_result: bool
    height: int | None
    """The last that it asked for, in pixels."""
    is_collapsed: bool
    grows_forever: bool
    is_opaque: bool
    faint_text: Incident | None
    """Text that cannot be read when the host is dark."""


class Visit(NamedTuple):
    page: Source
    metadata: Metadata
    host: Host
    ending: Ending = Ending.FINISHED
    handshake: Handshake = Handshake.NONE
    had_sample: bool = False
    """Whether there was a tool input or result to send."""
    read_openai: bool = False
    """Whether it took the tool's data from `window.openai`."""
    blocked: tuple[Blocked, ...] = ()
    thrown: tuple[Incident, ...] = ()
    failed: tuple[FailedLoad, ...] = ()
    refused: tuple[RefusedMessage, ...] = ()
    failed_calls: tuple[FailedCall, ...] = ()
    downloads: tuple[Incident, ...] = ()
    navigations: tuple[Incident, ...] = ()
    pinned_origin: Incident | None = None
    """An origin that it addressed its messages to, and that is not the host's."""
    checks_origin: bool = False
    """Whether it looked at the origin of the reply to `ui/initialize`."""
    missed_click: str = ""
    """The selector that could not be clicked. No later click was tried."""
    look: Appearance | None = None
    """None in a settling run, and when the page did not last."""
    picture: bytes = b""

    @property
    def start(self) -> Span:
        """The place for what concerns the page as a whole."""
        return self.page.span(0, 0)

    @property
    def tried_handshake(self) -> bool:
        was_refused = any(refusal.method.endswith("initialize") for refusal in self.refused)
        return self.handshake is not Handshake.NONE or was_refused or self.pinned_origin is not None

    @property
    def did_its_job(self) -> bool:
        """Whether its code ran as it would in a host. It may still be blank, as a page that only computes is."""
        is_stuck = self.tried_handshake and self.handshake is not Handshake.DONE
        lacks_script = any(load.directive == Kind.SCRIPT for load in self.failed)
        return self.ending is Ending.FINISHED and not (self.thrown or self.missed_click or is_stuck or lacks_script)
