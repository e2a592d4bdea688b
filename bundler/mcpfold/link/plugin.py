"""Answers esbuild's questions during one build, and keeps what it was given."""

import os
from collections.abc import Callable
from functools import cache, partial

from mcpfold_lint import files

from . import loading, resolving
from .job import FILE, REMOTE, LinkJob, LoadedModule, ModuleId
from .service import Message, Reply


class Plugin:
    def __init__(self, job: LinkJob, is_left_to_esbuild: Callable[[str], bool] = lambda name: False) -> None:
        self._job = job
        self._is_left_to_esbuild = is_left_to_esbuild
        self.modules: dict[str, LoadedModule] = {}
        """By the name that esbuild gives each in its messages, its metafile and its source maps."""
        self.supplied: set[str] = set()
        """The names of the scripts whose text esbuild was given, and did not read for itself."""
        self.raised: dict[str, Exception] = {}
        """By the text that esbuild will report."""

    def description(self) -> Message:
        callbacks = {"onResolve": resolving.filters(self._job), "onLoad": loading.FILTERS}
        return {"name": "mcpfold", "onStart": False, "onEnd": False, **callbacks}

    def serve(self, question: Message, reply: Reply) -> None:
        vendor = self._job.site.vendor
        may_download = question["command"] == "on-resolve" or question["namespace"] == REMOTE
        if vendor and may_download:
            vendor.in_parallel(partial(self._reply, question, reply))
        else:
            self._reply(question, reply)

    def _reply(self, question: Message, reply: Reply) -> None:
        try:
            is_load = question["command"] == "on-load"
            answer = self._load(question) if is_load else resolving.resolve(self._job, question)
        except Exception as error:
            # esbuild has to be answered. It adds the place of the import, and the error is then raised again.
            self.raised[str(error)] = error
            problem: Message = {"id": "", "pluginName": "", "location": None, "notes": [], "detail": -1}
            answer = {"errors": [problem | {"text": str(error)}]}
        reply(answer and {"id": question["ids"][0], **answer})

    def _load(self, question: Message) -> Message:
        module, attribute = ModuleId(question["namespace"], question["path"]), question.get("with", {}).get("type")
        if module.namespace == FILE and _names_no_file(module.path):
            return {}
        loaded = loading.load(self._job, module, question["suffix"], attribute)
        name = self._printed(module) + question["suffix"]
        # esbuild spells out the attribute only if the file is also imported in another way.
        if attribute:
            self.modules[f"{name} with {{ type: '{attribute}' }}"] = LoadedModule(module, loaded)
        if not attribute or name not in self.modules:
            self.modules[name] = LoadedModule(module, loaded)
        answer = loading.answer(self._job, module, loaded)
        if answer and module.namespace == FILE and loaded.loader == "js" and not loaded.stands_for:
            self.supplied.add(name)
            return {} if self._is_left_to_esbuild(name) else answer
        return answer

    def _printed(self, module: ModuleId) -> str:
        if module.namespace != FILE:
            return f"{module.namespace}:{module.path}"
        folder, name = os.path.split(module.path)
        return _relative_folder(folder, str(self._job.site.root)) + name


def _names_no_file(path: str) -> bool:
    """As a path may that a `browser` field switches off. A name in the wrong case is ours to report."""
    return os.path.isdir(path) or not (os.path.lexists(path) or files.case_hint(path))


@cache
def _relative_folder(folder: str, root: str) -> str:
    return "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
