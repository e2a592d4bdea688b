"""The tool call that a page is shown for: its arguments and its result."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcpfold_lint import files, json_text
from mcpfold_lint.errors import InputError

from ..options import JsonOrFile, Options, result_beside
from ..site.companions import kept_at
from ..site.inputs import Inputs

Json = dict[str, Any]


class Sample(NamedTuple):
    tool_input: Json | None = None
    tool_result: Json | None = None


def as_result(value: Json) -> Json:
    """An object that is not shaped like a tool result is taken for the structured content of one."""
    is_result = isinstance(value.get("content"), list) or "structuredContent" in value
    return {"content": [], **(value if is_result else {"structuredContent": value})}


def _read(given: JsonOrFile, inputs: Inputs) -> Json | None:
    if given is None:
        return None
    if isinstance(given, Mapping):
        try:
            return dict(json.loads(json.dumps(dict(given), allow_nan=False)))
        except (TypeError, ValueError) as error:
            raise InputError(f"the tool's input and result must be JSON: {error}") from None
    source = files.decode(files.label(Path(given)), inputs.read(Path(given)))
    value = json_text.parse(source)
    if not isinstance(value, dict):
        raise InputError("this must be a JSON object", source.span(0, 1))
    return value


def result_path(page: Path, options: Options, inputs: Inputs) -> Path:
    return kept_at(result_beside(page), page, options, inputs)


def sample_of(options: Options, page: Path | None, inputs: Inputs) -> Sample:
    """What the options name. With no result among them, the page's own `.result.json` is used."""
    given = options.tool_result
    if given is None and page and inputs.target(path := result_path(page, options, inputs))[0]:
        given = path
    arguments, result = _read(options.tool_input, inputs), _read(given, inputs)
    if arguments and arguments.keys() == {"arguments"} and isinstance(arguments["arguments"], dict):
        arguments = arguments["arguments"]
    return Sample(arguments, None if result is None else as_result(result))
