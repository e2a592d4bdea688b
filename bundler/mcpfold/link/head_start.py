"""Begins a link before the save that calls for it.

On every rebuild, esbuild parses again each package whose package.json states a `type`. So while nobody waits, a second
esbuild is sent the last link's request, with one more entry point that leads it to the same packages. It gets the last
link's answers for those, and none for the app's own modules until the next build is there to give them.

The result counts only if the new build would have given the same answers, the modules import what they did before,
and nothing that esbuild reads for itself has changed.
"""

import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from queue import SimpleQueue
from typing import Any, Self

from ..errors import ToolError
from ..site.inputs import Inputs
from .job import FILE, INLINE
from .module_text import is_package_file
from .service import ONE_BUILD, Message, Reply, Serve, Service

Imports = dict[str, list[dict[str, Any]]]
"""By module, as the metafile lists them."""
_LEAD_IN = "script:lead-in"
_ASKED_BY = ("command", "namespace", "path", "suffix", "importer", "resolveDir", "kind", "with")
_NEVER_READ_BY_THE_RESOLVER = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".css", ".html")


class HeadStartWasted(Exception):
    """The build has to begin again, since it may have read what it does not need."""


def _topic(question: Message) -> str:
    return repr([question.get(name) for name in _ASKED_BY])


def _waits_for_the_save(question: Message) -> bool:
    is_in_a_package = question["namespace"] == FILE and is_package_file(question["path"])
    return question["command"] == "on-load" and not is_in_a_package


def _is_own_source(path: str) -> bool:
    return path.endswith(_NEVER_READ_BY_THE_RESOLVER) and not is_package_file(path)


def _imports_in(metafile: bytes) -> Imports:
    modules = json.loads(metafile)["inputs"]
    return {name: module["imports"] for name, module in modules.items() if name != f"{INLINE}:{_LEAD_IN}"}


@dataclass
class Transcript:
    """What one link was asked and told."""

    request: Message
    inputs: Inputs
    exchanges: list[tuple[Message, Message]] = field(default_factory=list)
    """The questions that can be answered ahead, each with its answer."""
    other_questions: int = 0
    metafile: bytes = b""

    @cached_property
    def imports(self) -> Imports:
        return _imports_in(self.metafile)

    def is_outdated(self) -> bool:
        """Whether esbuild could now find other files for the same imports, or other content in a package."""
        return self.inputs.has_changed(unless_edited=_is_own_source) or not self.inputs.is_cacheable

    def recording(self, serve: Serve) -> Serve:
        def record(question: Message, reply: Reply) -> None:
            def keep(answer: Message) -> None:
                self.exchanges.append((question, answer))
                reply(answer)

            has_to_wait = _waits_for_the_save(question)
            self.other_questions += has_to_wait
            serve(question, reply if has_to_wait else keep)

        return record


def _packages_imported(imports: Imports, root: str) -> list[str]:
    """The files of packages that the app's own modules import in the plain way."""
    own = (each for name in imports if "node_modules/" not in name for each in imports[name] if "with" not in each)
    paths = {each["path"] for each in own if "node_modules/" in each["path"]}
    return sorted(path for path in paths if os.path.isfile(os.path.join(root, path)))


class HeadStart:
    def __init__(self, earlier: Transcript, packages: list[str], esbuild: Service) -> None:
        self.earlier = earlier
        self._packages = packages
        self._esbuild = esbuild
        self._answers = {_topic(question): answer for question, answer in earlier.exchanges}
        self._waiting: SimpleQueue[tuple[Message, Reply] | None] = SimpleQueue()
        """The questions that only the next build can answer, and None once the link has ended."""
        self._result: Message | None = None

    @classmethod
    def begin(cls, earlier: Transcript) -> Self | None:
        """None if there is no package to parse, or if a change could go unseen."""
        packages = _packages_imported(earlier.imports, earlier.request["absWorkingDir"])
        if not packages or earlier.is_outdated():
            return None
        esbuild = Service()
        esbuild.start()
        head_start = cls(earlier, packages, esbuild)
        threading.Thread(target=head_start._link, daemon=True).start()
        return head_start

    def drop(self) -> None:
        self._esbuild.kill()

    def _link(self) -> None:
        request = self.earlier.request
        command = ONE_BUILD | request | {"entries": [*request["entries"], ["lead-in", _LEAD_IN]]}
        with self._esbuild, suppress(ToolError):
            try:
                self._result = self._esbuild.run_bundler(command, self._serve_ahead)
            finally:
                self._waiting.put(None)

    def _serve_ahead(self, question: Message, reply: Reply) -> None:
        if question["path"] == _LEAD_IN:
            reply({"id": question["ids"][0], **self._lead_in(question["command"])})
        elif question.get("importer") == _LEAD_IN:
            reply({})
        elif (answer := self._answers.get(_topic(question))) is not None:
            reply(answer)
        else:
            self._waiting.put((question, reply))

    def _lead_in(self, command: str) -> Message:
        """A module that imports the packages in a function which nothing calls, so that it links to nothing."""
        if command == "on-resolve":
            return {"path": _LEAD_IN, "namespace": INLINE}
        calls = ";".join(f"import({json.dumps('./' + path)})" for path in self._packages)
        code = f"export{{}};function never(){{{calls}}}"
        return {"contents": code.encode(), "loader": "js", "resolveDir": self.earlier.request["absWorkingDir"]}

    def finish(self, serve: Serve) -> Message:
        """The result of the link. `serve` is asked all that a fresh link would have asked it."""
        try:
            questions = iter(self._waiting.get, None)
            # esbuild waits for the app's own modules, so they come first. It links while the checks are made.
            for question, reply in islice(questions, self.earlier.other_questions):
                serve(question, reply)
            if self._gets_the_same_answers(serve) and not self.earlier.is_outdated():
                for question, reply in questions:
                    serve(question, reply)
                result = self._result
                if result and not result["errors"] and _imports_in(result["metafile"]) == self.earlier.imports:
                    return result
            raise HeadStartWasted
        finally:
            self.drop()

    def _gets_the_same_answers(self, serve: Serve) -> bool:
        for question, answer in self.earlier.exchanges:
            given: list[Message] = []
            serve(question, given.append)
            if given != [answer]:
                return False
        return True
