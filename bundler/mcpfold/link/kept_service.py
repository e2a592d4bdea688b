"""An esbuild for builds that repeat. It remembers the files that it has parsed, and gives each link a head start."""

from itertools import count

from ..site.inputs import Inputs
from .head_start import HeadStart, Transcript
from .service import ONE_BUILD, Message, Serve, Service

_MOST_CONTEXTS = 32


class KeptService(Service):
    heap_growth = "400"

    def __init__(self) -> None:
        super().__init__()
        self._keys = count(1)
        self._contexts: dict[str, int] = {}
        """esbuild's key for each request, with the most recently used last."""
        self._links: list[Transcript] = []
        """Those since the last call of `get_ready`."""
        self._expected: Transcript | None = None
        self._head_start: HeadStart | None = None

    def close(self) -> None:
        self._contexts.clear()
        self._drop_head_start()
        super().close()

    def _drop_head_start(self) -> None:
        if self._head_start:
            self._head_start.drop()
        self._head_start = None

    def get_ready(self) -> None:
        """Call this while nobody waits. It expects the largest of the latest links to be asked for again."""
        if self._links:
            self._drop_head_start()
            self._expected, self._links = max(self._links, key=lambda link: len(link.exchanges)), []
        if self._expected and not self._head_start:
            self._head_start = HeadStart.begin(self._expected)

    def build(self, request: Message, serve: Serve, inputs: Inputs) -> Message:
        """Raises `HeadStartWasted` if it took the head start and that proves not to fit."""
        transcript = Transcript(request, inputs)
        if self._head_start and self._head_start.earlier.request == request:
            head_start, self._head_start = self._head_start, None
            result = head_start.finish(transcript.recording(serve))
        else:
            result = self.run_bundler(self._command(request), transcript.recording(serve))
        if not result["errors"]:
            transcript.metafile = result["metafile"]
            self._links.append(transcript)
        return result

    def _command(self, request: Message) -> Message:
        if self.start().poll() is not None:
            self.close()
        name = repr(request)
        key = self._contexts.pop(name, None)
        if key is None:
            key = next(self._keys)
            if self.wait(self.send(ONE_BUILD | request | {"key": key, "context": True}))["errors"]:
                return ONE_BUILD | request
        self._contexts[name] = key
        if len(self._contexts) > _MOST_CONTEXTS:
            self.wait(self.send({"command": "dispose", "key": self._contexts.pop(next(iter(self._contexts)))}))
        return {"command": "rebuild", "key": key}
