"""Reading a script or stylesheet in part gives what reading it whole does."""

import random
import re

import pytest

from mcpfold_lint.scan import css
from mcpfold_lint.scan.js import cuts, levels, tree
from mcpfold_lint.scan.js.scopes import Scopes
from mcpfold_lint.scan.js.syntax import ancestors
from mcpfold_lint.source import Source
from support import blocked, check, page, rules

NAMES = ["a", "b", "c1", "$d", "_e", "fetch"]
PAD = "pad(1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,{},{x:{}})"
EXPRESSIONS = [
    *("N", "N(E,E)", "N=E", "[E,E]", "(E,E)", "N/N/2", "(N)/2", "N?E:E", "{k:E,N}", '{k:{j:[1,"}"]},l:JSON.parse(`{}`)}'),
    *("()=>B", "function(N,N)B", "class{m(N)B}", '"(,N=;{"', "'\\',N=1'", "`,N=${E},N=`", "N(/[(;\"]},N=/)", "N/*,N=(*/"),
]  # fmt: skip
STATEMENTS = [
    *("N=E,N=E,N(E);", "N.x=E,N=E;", "N=E\n", "var N=E,N=E,N;", "var{N,k:N,...N}=E;", f"var{{k:N={PAD},N}}=E;", "var[N,N]=E;"),
    *("function N(N)B", "if(N)N=E,N=E;else N=E,N=E;", "if(N)B", "/*c*/if(N)N=E,N=E;", "do N=E,N=E;while(N);", "B", "try B catch(N)B"),
    *("for(var N=E,N=E;N;N=E,N=E)B", "for(const N of N)N=E,N=E;", "{let N=E;S}", "switch(N){case 1:S}", "N=E\nvar N=E,N=E;"),
]  # fmt: skip


def program(draw):
    def expand(text, depth):
        def part(symbol):
            if symbol[0] == "N" or (depth > 3 and symbol[0] == "E"):
                return draw.choice(NAMES)
            if symbol[0] == "E":
                return f"({expand(draw.choice(EXPRESSIONS), depth + 1)})"
            count = draw.randint(1, 3) if depth < 3 else 0
            inside = "".join(";" + expand(draw.choice(STATEMENTS), depth + 1) for _ in range(count))
            return inside if symbol[0] == "S" else f"{{{PAD}{inside}}}"

        return re.sub(r"(?<![A-Z])[NEBS](?![A-Z])", part, text)

    return ";".join(expand(draw.choice(STATEMENTS), 0) for _ in range(8)).encode()


def described(script):
    """Each name, with the code around it and the declarations that it refers to."""
    scopes, seen = Scopes([script]), []
    for name in re.finditer(b"|".join(map(re.escape, map(str.encode, NAMES))), script.data):
        node = script.node_at(name.start())
        around = [(outer.type, outer.start) for outer in ancestors(node) if not outer.type.startswith(("seq", "expr"))]
        declarations = scopes.binding(node).declarations if node.type == "identifier" else ()
        seen.append((node.type, node.start, node.end, around, [declaration.start for declaration in declarations]))
    return seen


@pytest.mark.parametrize("seed", range(8))
def test_every_name_has_the_same_place_and_declarations(seed, monkeypatch):
    monkeypatch.setattr(levels, "_WORTH_CUTTING", 0)
    monkeypatch.setattr(cuts, "_SHORTEST_PART", 1)
    draw, stayed_partial = random.Random(seed), 0
    for _ in range(10):
        source = Source("a.js", program(draw))
        whole, partial = tree.Script(source, is_module=True), tree.Script(source, is_module=True)
        whole.is_whole, partial.is_whole = True, False
        assert whole.syntax_error() is None
        assert partial.read(lambda script=partial: described(script)) == described(whole), source.data
        stayed_partial += not partial.is_whole
    assert stayed_partial >= 8


def test_joined_statements_are_cut_but_declarations_and_branches_are_not():
    joined = b"a=1," * 400 + b"b()"
    assert len(list(cuts.cuts(joined))) == 2
    for head in (b"var ", b"if(x)", b"/**/if(x)", b"x\nvar ", b"f(", b"return "):
        assert list(cuts.cuts(head + joined)) == []


@pytest.mark.parametrize(
    "declaration", ["const {%s, fetch} = window.api;", 'import {%s, fetch} from "https://cdn.example/a@1.js";']
)
def test_a_name_in_a_long_pattern_shadows_a_global_in_a_large_script(declaration):
    others = ", ".join(f"other{index} as name{index}" if "import" in declaration else f"other{index}: {{name{index}}}" for index in range(20))  # fmt: skip
    code = declaration % others + "function pad() { return 1; }\n" * 1000 + "fetch('https://a.example');"
    report = check(page(f"<script type=module>{code}</script>"), {"resourceDomains": ["https://cdn.example"]})
    assert (blocked(report), rules(report)) == (set(), [])


CSS = [
    *("a{", "}", "b{c:d}", ";", "x:", "url(a)", 'URL( "b" )', "u\\72 l(c)", "@import ", "@\\69mport ", '"e"', "'", "/*", "*/", "\\"),
    *("\n", 'image-set("f" 1x)', "@font-face{src:", "@media x{", "(", ")", ".a\\:b", 'content:"\\f101"'),
]  # fmt: skip


def test_stepping_over_plain_css_rules_loses_no_url(monkeypatch):
    draw = random.Random(1)
    sheets = [Source("a.css", "".join(draw.choices(CSS, k=draw.randint(1, 12))).encode()) for _ in range(4000)]
    quick = [css.Sheet(sheet).references for sheet in sheets]
    monkeypatch.setattr(css, "_PLAIN_RULES", re.compile(b"(?!)"))
    monkeypatch.setattr(css, "_MAY_LOAD", re.compile(b""))
    assert quick == [css.Sheet(sheet).references for sheet in sheets]
    assert sum(map(bool, quick)) > 1000
