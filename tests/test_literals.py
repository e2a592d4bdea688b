"""Large data that is kept out of esbuild comes back whole, and is never taken unless it is valid."""

import json
import random

import pytest

import mcpfold
from mcpfold.judge import syntax
from mcpfold.link import literals
from mcpfold.link.service import Service
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source
from support import module, page

TABLE = {f"k{index}": {"name": f"é{index}</script>", "at": [[index, 0.5], {"on": None}]} for index in range(400)}
LITERAL = json.dumps(TABLE, separators=(",", ":"), ensure_ascii=False)
APP = {
    "index.html": module(),
    "main.js": "const { default: table } = await import('./table.js'); window.testResult = table;",
    "table.js": f"var e={LITERAL};export{{e as default}};",
}


def test_the_data_is_the_same_in_the_page(project, witness):
    bundle = project.build(APP)
    # esbuild would have dropped the quotes around the keys.
    assert '"k399":{"name"' in bundle.html
    assert witness.sandboxed(bundle.html).result == TABLE
    assert next(file.size for file in bundle.embedded if file.path == "table.js") > len(LITERAL)


def test_inline_modules_keep_their_own_data_and_an_expression_its_value(project, witness):
    first, second = (json.dumps([number] * 6000, separators=(",", ":")) for number in (1, 2))
    modules = [
        f"var e={first};import'./a.js';window.one=e[0]",
        f"var e={second};import t from'./text.js';window.testResult=[one,e[0],t.slice(0,3)]",
    ]
    html = page("".join(f"<script type=module>{code}</script>" for code in modules))
    bundle = project.build({"index.html": html, "a.js": "", "text.js": f'var e={first}+"";export default e'})
    assert witness.sandboxed(bundle.html).result == [1, 2, "1,1"]


def test_a_finding_in_the_data_points_at_its_file(project):
    table = APP["table.js"].replace('"é300</script>"', "`<img src=https://a.example/x.png>`")
    [finding] = project.build(APP | {"table.js": table}).report.warnings
    assert (finding.path, finding.column) == ("table.js", table.index("https://a.example") + 1)


def test_a_syntax_error_in_the_data_is_reported(project):
    table = APP["table.js"].replace(',"k300"', '"k300"')
    with pytest.raises(mcpfold.InputError) as caught:
        project.build(APP | {"table.js": table})
    assert (caught.value.place.path, caught.value.place.column) == ("table.js", table.index('"k300"') + 1)


def test_whatever_is_taken_out_is_valid_to_esbuild(monkeypatch):
    monkeypatch.setattr(literals, "_WORTH_KEEPING_OUT", 0)
    valid = r'{a:[1,-.5e3,[!0,{"b\u00e9":`x$y\``}],[]],0:{c:{d:null,},e:JSON.parse(`{}`)},f:"\x41\"",g:[{h:[[true]]}]}'
    draw, taken = random.Random(1), 0
    with Service() as service:
        for attempt in range(3000):
            at = draw.randrange(len(valid))
            changed = valid[:at] + draw.choice(["", *'{}[],:"`$\\0.e-u!\n']) + valid[at + draw.randint(0, 1) :]
            literal = literals.worth_taking_out(Source("a.js", f"var e={changed if attempt else valid};".encode()))
            assert literal or attempt
            if literal:
                assert not service.wait(service.transform(b'"use strict";x=%b' % literal.data))["errors"], changed
                taken += 1
    assert 300 < taken < 2000


@pytest.mark.parametrize(
    ("old", "new", "is_valid"),
    [("", "", True), (',"k300"', '"k300"', False), ("after()", "after(", False), ("b={", "b={__proto__:1,__proto__:2,", False)],
)  # fmt: skip
def test_a_check_finds_the_same_syntax_errors_with_the_data_kept_out(old, new, is_valid, monkeypatch):
    data = LITERAL.replace("</script>", "")
    code = f"var a={data},b={data};\nafter();".replace(old, new, 1)
    whole = mcpfold.check_html(page(f"<script>{code}</script>"))
    monkeypatch.setattr(syntax, "_LIKELY_TO_HOLD_DATA", 0)
    assert (mcpfold.check_html(page(f"<script>{code}</script>")), whole.ok) == (whole, is_valid)
    assert len(literals.without_data(Script(Source("", code.encode()))).data) < len(code) - len(data) / 2
