"""Findings about a server name the place that a person can edit, or keep the ui:// one."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcpfold.server.python_strings import strings_in
from mcpfold_lint.source import Source
from scripting import URI, audited, scripted, tool

URL = "https://api.example/tides"
HEAD = "<!doctype html>\n<title>Tide tables</title>\n<style>p { color: navy }</style>\n"
PAGE = f'{HEAD}<p>High water é</p>\n<script>\nfetch("{URL}");\n</script>\n'
DOUBLED = PAGE.replace("{", "{{").replace("}", "}}")
LINES = "".join(f"    {line!r}  # a 'comment'\n" for line in PAGE.splitlines(keepends=True))
PROJECTS = {
    "string": {"server.py": f'import os\nHTML = """{PAGE}"""\n'},
    "escapes": {"server.py": f"# It's one line.\nHTML = {PAGE!a}\n"},
    "raw": {"server.py": f"HTML = r'''\n{PAGE}'''.strip()\n"},
    "side by side": {"server.py": f"HTML = (\n{LINES})\n"},
    "f-string": {"server.py": f"HTML = f'''{DOUBLED.replace('Tide tables', '{title}')}'''"},
    "f-string with the URL in a field": {"server.py": f"API = '{URL}'\nHTML = f'''{DOUBLED.replace(URL, '{API}')}'''"},
    "format": {"server.py": f"HTML = '''{DOUBLED.replace(URL, '{0}')}'''.format(api)"},
    "percent": {"server.py": f"HTML = '''{PAGE.replace(URL, '%(api)s')}''' % settings"},
    "replace": {"server.py": f"HTML = '''{PAGE.replace(URL, '__API__')}'''.replace('__API__', api)"},
    "dedent": {"server.py": "def view():\n    return dedent('''" + PAGE.replace("\n", "\n        ") + "''')"},
    "file": {"pkg/ui/app.html": PAGE, "pkg/ui/other.html": PAGE.replace("High water", "Low ebb")},
    "file as Windows saves it": {"app.html": PAGE.replace("\n", "\r\n").encode("utf-16")},
    "jinja": {"base.j2": HEAD + "{% block body %}{% endblock %}", "app.html": "{% extends 'base.j2' %}\n{% block body %}" + PAGE.removeprefix(HEAD).replace(URL, "{{ api }}") + "{% endblock %}"},
    "inlined script": {"app.html": PAGE.replace(f'fetch("{URL}");', "{js}"), "app.js": f'\nfetch("{URL}");\n'},
    "beside an environment": {"app.html": PAGE, "env/pyvenv.cfg": "", "env/lib/app.html": PAGE, "build/lib/app.html": PAGE},
}  # fmt: skip


@pytest.mark.parametrize("name", PROJECTS)
def test_a_finding_is_at_the_text_that_made_the_page(name, project):
    project.write(PROJECTS[name])
    (error,) = audited(scripted(text=PAGE)).errors
    data = (project / error.path).read_bytes()
    line = data.decode("utf-16" if data.startswith(b"\xff") else "utf-8").splitlines()[error.line - 1]
    assert line[: error.column - 1].endswith("fetch(")
    assert "other" not in error.path


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"a.html": PAGE, "b.html": PAGE},
        {"docs.html": f'<h1>Another page altogether</h1>\n<p>It only shares one line with the view.</p>\n<script>\nfetch("{URL}");\n</script>'},
        {"server.py": f"API = '{URL}'\n# {PAGE!r}"},
        {"app.html": PAGE.replace(f'fetch("{URL}");', '{{ script }}; fetch("https://elsewhere.example/");')},
    ],
)  # fmt: skip
def test_an_uncertain_place_stays_in_the_resource(files, project):
    project.write(files)
    (error,) = audited(scripted(text=PAGE)).errors
    assert (error.path, error.line) == (URI, 6)


def test_annotations_and_sarif_name_the_file_too(project):
    project.write(PROJECTS["string"])
    line = " ".join(f'"{word}"' for word in scripted(text=PAGE))
    assert project.run("check", "--stdio", line, "--format", "github").stdout.startswith(
        "::error file=server.py,line=7,"
    )
    assert '"uri": "server.py"' in project.run("check", "--stdio", line, "--format", "sarif").stdout


def test_wiring_and_metadata_findings_are_at_their_definitions(project):
    code = f'URI = "{URI}"\n@s.resource(URI, csp=["https://*"])\ndef view(): ...\n@s.tool(\n  meta=META)\nasync def show(): ...'
    project.write({"server.py": code})
    command = scripted(
        [tool(visibility=[])], mimeType="text/plain", _meta={"ui": {"csp": {"frameDomains": ["https://*"]}}}
    )
    marked = {finding.rule: (finding.path, finding.place.marked) for finding in audited(command).findings}
    assert marked["tool-visibility"] == ("server.py", "show")
    assert marked["resource-mime-type"] == ("server.py", "URI")
    assert marked["wide-wildcard"] == ("server.py", '"https://*"')


@given(
    st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("\\'\"\n#{}")), min_size=1, max_size=3),
    st.booleans(),
)
def test_strings_are_read_as_python_reads_them(parts, is_ascii):
    code = "(" + " # 'x\n".join(map(ascii if is_ascii else repr, parts)) + ")"
    assert [text.data.decode() for text in strings_in(Source("a.py", code.encode()))] == [ast.literal_eval(code)]


def test_the_fix_keeps_the_rest_of_the_metadata_in_the_servers_language(project):
    command = scripted(text=PAGE, _meta={"ui": {"prefersBorder": True}})
    assert audited(command).errors[0].fix.startswith(f"in the _meta of {URI}, declare")
    project.write({"server.py": f"@server.resource('{URI}')"})
    meta = ast.literal_eval(audited(command).errors[0].fix.partition("meta=")[2])
    assert meta == {"ui": {"prefersBorder": True, "csp": {"connectDomains": ["https://api.example"]}}}
