"""A position in built code leads back to the file that its author wrote."""

import json
import random
import subprocess
from base64 import b64encode

import pytest

import mcpfold
from mcpfold.link import source_map
from mcpfold.link.service import PROGRAM
from support import module, page

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
SOURCES = {
    "package.json": "{}",
    "src/main.ts": "import { go } from 'lib';\nconst é: string = '😀'; go(é);\n  fetch('https://own.example/a');",
    "node_modules/lib/index.js": "export function go(text) {\n  fetch('https://lib.example/' + text);\n}",
}


def encoded(number):
    rest, text = abs(number) << 1 | (number < 0), ""
    while rest > 31:
        text, rest = text + DIGITS[rest & 31 | 32], rest >> 5
    return text + DIGITS[rest]


@pytest.mark.parametrize("seed", range(5))
def test_a_look_up_agrees_with_the_table_that_was_encoded(seed, monkeypatch):
    monkeypatch.setattr(source_map, "_BLOCK", 40)
    draw, table, lines, before = random.Random(seed), {}, [], [0, 0, 0, 0]
    for line in range(30):
        before[0], segments = 0, []
        for column in sorted(draw.sample(range(0, 3000, 2), draw.choice([0, 0, 1, 40]))):
            now = [column, draw.randrange(3), draw.randrange(999), draw.randrange(99_999)]
            segments.append("".join(encoded(a - b) for a, b in zip(now, before, strict=True)) + draw.choice(["", "C"]))
            table[line, column], before = tuple(now[1:]), now
        lines.append(",".join(segments))
    decoded = source_map.SourceMap({"mappings": ";".join(lines), "sources": "abc"})
    for line, column in draw.sample(sorted(table), len(table)):
        for beyond in (0, 1):
            assert decoded.origin(line, column + beyond) == source_map.Origin(*table[line, column], beyond)


def built(project, html, *flags):
    project.write(SOURCES | {"dist/index.html": html})
    command = [PROGRAM, "src/main.ts", "--bundle", "--minify", "--outfile=dist/main.js", "--sourcemap", *flags]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    return project / "dist/main.js.map"


def places(project):
    with pytest.raises(mcpfold.CheckFailed) as caught:
        project.build(entry="dist", browser=False)
    return sorted(str(finding.place) for finding in caught.value.report.errors)


@pytest.mark.parametrize("html", [module(), page("<script src=main.js></script>")], ids=["module", "classic"])
@pytest.mark.parametrize("form", ["beside", "inline", "no text", "webpack", "sections"])
def test_a_finding_in_build_output_points_at_the_source(html, form, project):
    path = built(project, html, f"--sources-content={str(form != 'no text').lower()}")
    fields = json.loads(path.read_text())
    if form == "webpack":
        fields["sources"] = [name.replace("../", "webpack://app/./") for name in fields["sources"]]
    if form == "sections":
        fields = {"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": fields}]}
    path.write_text(json.dumps(fields))
    if form == "inline":
        url = b"data:application/json;base64," + b64encode(path.read_bytes())
        project.write({"dist/main.js": (project / "dist/main.js").read_bytes().replace(b"main.js.map", url)})
        path.unlink()
    assert places(project) == ["node_modules/lib/index.js:2:9", "src/main.ts:3:9"]


@pytest.mark.parametrize("text", ["", "[]", '{"mappings": 1, "sources": []}', '{"mappings": "!;///A", "sources": []}'])
def test_a_broken_map_leaves_the_finding_in_the_built_file(text, project):
    built(project, module()).write_text(text)
    assert [place.partition(":")[0] for place in places(project)] == ["dist/main.js"] * 2


def test_a_packages_own_map_does_not_hide_whose_code_it_is(project):
    foreign = {"version": 3, "sources": ["../../src/a.ts"], "mappings": "AAAA", "names": []}
    files = {"dist/index.html": module(), "dist/main.js": "import 'lib'", "node_modules/lib/a.map": foreign}
    project.write(
        files | {"node_modules/lib/index.js": "fetch('https://lib.example/');//# sourceMappingURL=a.map\n\n\n\n"}
    )
    assert places(project) == ["node_modules/lib/index.js:1:7"]
