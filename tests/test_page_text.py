"""The page's own text keeps its meaning: its encoding, its `%NAME%` slots and its handlers."""

import pytest

from support import page, script

TEXT = "“Grüße” – 9 €"


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("<meta charset=iso-8859-1>", "cp1252"),
        ("<meta charset=us-ascii>", "cp1252"),
        ("<meta http-equiv=Content-Type content='text/html; charset=latin1'>", "cp1252"),
        ("", "cp1252"),
        ("", "utf-8"),
        ("<meta charset=utf-16>", "utf-8"),
        ("<meta charset=latin1>", "utf-8-sig"),
        ("<meta charset=utf-8>", "utf-16"),
    ],
)
def test_a_page_is_read_as_a_browser_reads_it(head, encoding, project):
    html = project.build({"index.html": f"<!doctype html>{head}<p title='{TEXT}'>{TEXT}".encode(encoding)}).html
    assert html.count(TEXT) == 2


def test_bytes_that_are_not_utf8_never_reach_the_output(project):
    files = {"index.html": page("caf?<script src=a.js></script>").encode().replace(b"?", b"\xe9"), "a.js": b"'\xff'"}
    assert project.build(files).data.decode().count("\ufffd") == 2


def test_a_slot_is_filled_as_its_place_requires(project, witness):
    value = "a&b'\"`${c}</script>\\\n*/"
    code = """const a = 7, MODE = 4; b.click(); /* %TEXT% */
      window.testResult = [%FLAG%, %NONE%, "%FLAG%", a%MODE%2, %TEXT%, '%TEXT%', `%TEXT%`, b.title, b.got, JSON.parse(j.text)]"""
    body = """<b id=b title="%TEXT%" onclick="this.got = '%TEXT%'"></b><script id=j type=application/json>"%TEXT%"</script>"""
    files = {"index.html": page(f"{body}<script>{code}</script><!--{'x' * 1_100_000}-->")}
    bundle = project.build(files, define={"FLAG": True, "NONE": None, "TEXT": value})
    assert witness.sandboxed(bundle.html).result == [True, None, "true", 1, *[value] * 6]


@pytest.mark.parametrize("name", ["T", "ID", "VITE_apiUrl", "title", "$a", "process.env.API", "DB"])
def test_any_defined_name_is_a_slot(name, project):
    files = {"index.html": page(f"<p title=%20%{name}%%20>%{name}%20</p><script>f(%{name}%)</script>")}
    assert '<p title=%20ab%20>ab20</p><script>f("ab")</script>' in project.build(files, define={name: "ab"}).html


def test_vites_own_names_are_slots_and_percent_escapes_are_not(project):
    link = "<a href=https://a.example/caf%C3%A9%20%E2%AB%AB%FOO%>"
    html = project.build({"index.html": page(f"{link}%PROD%")}, define={"C3": 1, "A9": 1, "AB": 1, "E2": 1}).html
    assert f"{link}true" in html


def test_only_a_real_import_in_a_handler_is_rewritten(project):
    handler = "this.title = 'import(x)'; /* import(y) */ this.import(z)"
    assert handler in project.build({"index.html": page(f'<b onclick="{handler}"></b>')}).html
    assert "import(x)" in project.build({"index.html": script("a = 'import(x)'")}).html
