"""Library code that looks like a fault and runs only on a path that few apps take."""

import re

from ...findings import Severity
from ...loads import Doubt
from .syntax import enclosing_function
from .tree import Node

_TEMPLATES = Doubt("lodash and underscore run this only when a template is compiled")
# Each shape is sought in the function that holds the call. None: it never runs where eval is blocked.
_EVAL_SHAPES: list[tuple[str, Doubt | None]] = [
    (r"(?s)\.scopeRefs\(.*\.self\b", Doubt("ajv runs this only when a schema is compiled")),
    (r"__p \+= '|print\(\) \{ __p", _TEMPLATES),
    (r"""\([\w$]+,\s*[\w$]+\s*\+\s*["'`]return ["'`]\s*\+\s*[\w$]+\)\s*\.apply""", _TEMPLATES),
    (r"""regeneratorRuntime = r""", None),
    (r"""["'`]quire["'`]\.replace""", None),
    (r"""(?s)typeof \w+\s*!==?\s*["'`]function["'`].{0,20}new Function\(["'`]{2}\s*\+""", None),
    (r"""["'`]return function \(["'`].{0,80}binder\.apply""", None),
    (r"""["'`]return \{["'`]\s*\+.{0,120}JSON\.stringify""", Doubt("d3-dsv runs this only when it parses a table")),
]
_UI5_FONT = Doubt("UI5 loads its font only if setDefaultFontLoading(false) is not called", likely=False)
# The package and folder in the URL, the doubt, and text that the script must hold for it to apply.
_URL_SHAPES = [
    (
        "/npm/@openui5/sap.ui.core@",
        "/cldr/",
        Doubt("UI5 fetches this only when its Assets.js is not imported", Severity.NOTE),
        b"Unicode Common Locale Data Repository",
    ),
    ("/__manifest", "", Doubt("React Router fetches this only in framework mode", Severity.NOTE), b"__reactRouter"),
    ("/npm/@sap-theming/", "/fonts/", _UI5_FONT, b""),
    ("/npm/@openui5/", "/fonts/", _UI5_FONT, b""),
]
NEVER_RUNS = Doubt("", Severity.NOTE)


def _code_around(call: Node) -> str:
    function = enclosing_function(call)
    return function.text if function and function.end - function.start < 8_000 else ""


def popup_doubt(call: Node) -> Doubt | None:
    is_echarts = re.search(r"""===\s*["'`]blank["'`]|connectedBackgroundColor""", _code_around(call))
    return Doubt("ECharts runs this only for a link option or an old browser", Severity.NOTE) if is_echarts else None


def worker_doubt(call: Node) -> Doubt | None:
    is_papa_parse = "WORKERS_SUPPORTED" in _code_around(call)
    return Doubt("Papa Parse starts it only for its `worker` option", Severity.NOTE) if is_papa_parse else None


def eval_doubt(call: Node) -> Doubt | None:
    code = _code_around(call)
    return next((doubt or NEVER_RUNS for shape, doubt in _EVAL_SHAPES if re.search(shape, code)), None)


def url_doubt(url: str, site: Node) -> Doubt | None:
    for package, folder, doubt, evidence in _URL_SHAPES:
        if package in url and folder in url and evidence in site.script.data:
            return doubt
    return None
