"""Reading a script or stylesheet in part gives what reading it whole does."""

import random
import re

import pytest

from mcpfold_lint.scan import css
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js import sites, tree
from mcpfold_lint.scan.js.scopes import Scopes
from mcpfold_lint.scan.js.syntax import ancestors
from mcpfold_lint.source import Source, unify_newlines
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
    *(f"var[{{k:N={PAD},N}},N]=E;", "N=/['{]/.test(N);", "N=N/N;N=N/N;", "N=N.in/N,N=N/N;"),
]  # fmt: skip
COMMENTS = [b" /* } ' */", b' // { " `\n', b" /**/", b" /* a */ // b /\n", b" // var a =\n"]
ATOMS = ("string", "template_string", "regex", "comment")


def parsed(source, is_whole):
    script = tree.Script(source, is_module=True)
    script.is_whole = is_whole
    return script


def commented(code, draw):
    """The same program, with a comment after one token in five."""
    root = parsed(Source("a.js", code), is_whole=True).root
    pending, ends = [root.parsed(root.level.whole).root], []
    while pending:
        node = pending.pop()
        if node.children and node.type not in ATOMS:
            pending += node.children
        # No line may end before an arrow, and tree-sitter lets none end after a method's name.
        elif draw.random() < 0.2 and node.text != b"m" and not code.startswith(b"=>", node.end_byte):
            ends.append(node.end_byte)
    return Source("a.js", code).edited((end, end, draw.choice(COMMENTS)) for end in set(ends)).data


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


def described(script, offsets):
    """The node at each offset, with the code around it and the declarations that it refers to."""
    scopes, seen = Scopes([script]), []
    for offset in offsets:
        node = script.node_at(offset)
        around = [(outer.type, outer.start) for outer in ancestors(node) if not outer.type.startswith(("seq", "expr"))]
        declarations = scopes.binding(node).declarations if node.type == "identifier" else ()
        # Which node takes in a comment after a brace depends on where the text was divided, and means nothing.
        end = None if b"}" in script.data[node.start : node.end] else node.end
        place = (node.type, node.start, end, around, [declaration.start for declaration in declarations])
        seen.append("comment" if node.type == "comment" else place)
    return seen


def stays_partial_and_agrees(source, offsets):
    whole, partial = parsed(source, is_whole=True), parsed(source, is_whole=False)
    assert partial.read(lambda: described(partial, offsets)) == described(whole, offsets), source.path
    root = whole.root.parsed(whole.root.level.whole).root
    for offset in offsets:
        assert whole.node_at(offset).start == root.named_descendant_for_byte_range(offset, offset + 1).start_byte
    return not partial.is_whole


@pytest.mark.parametrize("has_comments", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_every_name_has_the_same_place_and_declarations(seed, has_comments):
    draw, stayed_partial = random.Random(seed), 0
    for _ in range(10):
        code = commented(program(draw), draw) if has_comments else program(draw)
        names = [name.start() for name in re.finditer(b"|".join(map(re.escape, map(str.encode, NAMES))), code)]
        stayed_partial += stays_partial_and_agrees(Source(code.decode(), code), names)
    assert stayed_partial >= 7


def found_in(source, is_whole):
    scanned = sites.scan([parsed(source, is_whole)], Document(Source("page", b"")), lambda markup, runs: iter(()))
    return [(found[:2], found.span.resolve()[1:], found.doubt) for _, found in scanned]


@pytest.mark.large
def test_real_files_give_the_same_nodes_and_loads(packages):
    draw = random.Random(0)
    files = [file for file in sorted(packages.rglob("*js")) if file.is_file() and 4_000 < file.stat().st_size < 700_000]
    stayed_partial = 0
    for file in draw.sample(files, 300):
        source = Source(str(file), unify_newlines(file.read_bytes()))
        words = [word.start() for word in re.finditer(rb"[A-Za-z_$][\w$]*", source.data)]
        stayed_partial += stays_partial_and_agrees(source, sorted(draw.choices(words, k=60)))
        assert found_in(source, is_whole=False) == found_in(source, is_whole=True), file
    assert stayed_partial > 280


def test_a_block_before_a_line_comment_is_scanned():
    load = "function load() { fetch('https://a.example').then(reply => reply.json()).then(data => console.log(data)) }"
    code = "function pad() { return 1; }\n" * 1000 + f"{load} // loads\nload();"
    assert blocked(check(page(f"<script>{code}</script>"))) == {("connect-src", "https://a.example")}


@pytest.mark.parametrize(
    "declaration", ["const {%s, fetch} = window.api;", 'import {%s, fetch} from "https://cdn.example/a@1.js";']
)
def test_a_name_in_a_long_pattern_shadows_a_global_in_a_large_script(declaration):
    others = ", ".join(f"other{index} as name{index}" if "import" in declaration else f"other{index}: {{name{index}}}" for index in range(20))  # fmt: skip
    code = declaration % others + "void function () { return 1; };\n" * 1000 + "fetch('https://a.example');"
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
