"""Code that holds a terminator keeps its boundaries and its values."""

import base64
import json
import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mcpfold.emit import encoding, escape
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source
from support import module, page

HAZARDS = ["</script>", "</SCRIPT ", "</sCrIpT/", "<!--", "<script>", "<SCRIPT ", "-->", "</style>", "<", "/", "\\\\", "\\<", "\\n", "é", "$&", " ", "x"]  # fmt: skip


def expression(draw):
    text = "".join(draw.choices(HAZARDS, k=draw.randint(1, 5)))
    in_class = "".join(draw.choices(["</script>", "<script ", "x", "<!"], k=3))
    return draw.choice(
        [
            f'"{text}"',
            f"'{text}'",
            f"`{text}${{1 + 1}}{text}`",
            f"String.raw`{text}${{`{text}`}}{text}`",
            f"both`{text}${{1}}\\u{text}`",
            f"[0, 1].map(() => same`{text}`).reduce((a, b) => a === b)",
            f"/[{in_class}]<!--<script /gi.source",
            f"/* {text.replace('*/', '')} */ 1",
            f"2 // {text}\n",
            "0</script/.test('a script')",
            f"({{'{text}': 1}})",
        ]
    )


@pytest.mark.parametrize("kind", ["classic", "deferred", "module", "run-time"])
@pytest.mark.parametrize("seed", range(2))
def test_the_browser_finds_the_same_boundaries_and_values(kind, seed, project, witness):
    draw = random.Random(f"{kind}{seed}")
    values = ",\n".join(expression(draw) for _ in range(200))
    code = f"const both = s => [[...s], s.raw, Object.isFrozen(s)], same = s => s; window.values = [{values}];"
    tags = {
        "classic": "<script src=a.js></script>",
        "deferred": "<script defer src=a.js></script>",
        "module": "<script type=module src=a.js></script>",
        "run-time": "<script>document.head.append(Object.assign(document.createElement('script'), {src: 'a.js'}))</script>",
    }
    after = "<p>after</p><script>setInterval(() => window.testResult = window.values && [values, document.body.innerText], 20)</script>"
    bundle = project.build({"index.html": page(tags[kind] + after), "a.js": code})
    expected = witness.served(project.root).result
    assert len(expected[0]) == 200
    assert witness.sandboxed(bundle.html).result == expected


def test_json_and_css_keep_their_values(project, witness):
    text = "".join(HAZARDS)
    code = "import a from './a.json' with {type: 'json'}; window.testResult = [a, await (await fetch('a.json')).text(), getComputedStyle(document.body, '::after').content]"
    files = {"a.json": json.dumps([text]), "a.css": f'body::after{{content:"{text}"}}', "main.js": code}
    bundle = project.build({"index.html": module(head="<link rel=stylesheet href=a.css>"), **files})
    assert witness.sandboxed(bundle.html).result == witness.served(project.root).result is not None


def scripts_in(content):
    document = Document(Source("page", b"<script>%b</script><script>end</script>" % content))
    return [element.text.data for element in document.elements if element.tag == "script"]


@given(st.lists(st.sampled_from([*HAZARDS, *"\"'`\n\0{}()[]", "${", "//", "/*", "*/", "t`"])).map("".join))
@example('/\0"</S\x1fN\0/ <!<script]<!--<script /gi0')
def test_any_text_stays_within_its_script(text):
    escaped = escape.script(Script(Source("a.js", text.encode()))).data
    assert scripts_in(escaped) == [escaped, b"end"]


@given(st.binary() | st.lists(st.sampled_from([*HAZARDS, "\r\n", "\0"])).map("".join).map(str.encode))
def test_any_file_stays_within_its_block(data):
    name, content = encoding.block(data)
    assert scripts_in(content) == [content, b"end"]
    assert {"": bytes, "base64": base64.b64decode, "json": lambda c: json.loads(c).encode()}[name](content) == data
