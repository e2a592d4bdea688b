"""Metadata, hosts, silencing, `csp`, `--fix` and the report formats."""

import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcpfold
from mcpfold.judge import smallest_metadata
from mcpfold.options import Options
from mcpfold_lint.loads import HOLE
from mcpfold_lint.policy.csp import Sources, parse_expression
from mcpfold_lint.scan.js import tree
from mcpfold_lint.urls import Target
from support import FIXTURES, blocked, check, page, rules, script

A, B = "https://a.example", "https://b.example"
FETCH = script(f"fetch('{A}/x')")
CSP = {"connectDomains": [A]}
PUBLISHED = sorted((FIXTURES / "conformance/published").iterdir())


@pytest.mark.parametrize("meta", [{"ui": {"csp": CSP}}, {"csp": CSP}, CSP, {"uri": "ui://a", "_meta": {"ui": {"csp": CSP}}}, {"contents": [{"_meta": {"ui": {"csp": {**CSP, "frameDomains": None}}}}]}])  # fmt: skip
def test_every_shape_of_metadata(meta):
    assert check(FETCH, meta=meta).findings == []


@pytest.mark.parametrize(
    ("written", "place", "cause"),
    [
        ('{\n  // why\n  "ui": {}\n}', "2:3", "no comments"),
        ('{"ui": {"csp": {\n  "connectDomains": ["x"],\n}}}', "2:26", "trailing comma"),
        ("{'ui': {}}", "1:2", "double quotes"),
        ("", "1:1", "empty"),
        ("[]", "1:1", "must be a JSON object"),
        ('{"ui": {"csp": {\n"connectDomains": "x"}}}', "2:1", "ui.csp.connectDomains must be a list"),
        ('{"ui": {"permissions": {"camera": true}}}', "1:25", "must be an object"),
        ('{"csp": {}, "csp": {}}', "1:13", "appears twice"),
        ('{"UI": {}}', "1:2", "Did you mean ui?"),
        ('{"name": "x"}', "1:1", "not MCP Apps metadata"),
    ],
)
def test_malformed_metadata_names_its_place_and_cause(written, place, cause, project):
    project.write({"a.html": FETCH, "a.meta.json": written})
    with pytest.raises(mcpfold.InputError) as failure:
        mcpfold.check("a.html")
    assert str(failure.value).startswith(f"a.meta.json:{place}: ")
    assert cause in str(failure.value)


@pytest.mark.parametrize(
    ("declared", "url", "explanation"),
    [
        ("http://localhost:80", "http://127.0.0.1", "different origins"),
        ("https://*.a.example", A, "only subdomains"),
        (A, f"{A}:8443", "scheme or port"),
        (f"{A}/v1/", f"{A}/v2", "its path differs"),
    ],
)
def test_a_near_miss_in_the_metadata_is_explained(declared, url, explanation):
    assert explanation in check(script(f"fetch('{url}')"), {"connectDomains": [declared]}).errors[0].why


@pytest.mark.parametrize(
    ("domain", "is_shared"),
    [("com", True), ("co.uk", True), ("fly.dev", True), ("amazonaws.com", True), ("me.github.io", False), ("openstreetmap.org", False)],
)  # fmt: skip
def test_a_wildcard_admits_strangers_only_over_a_public_suffix(domain, is_shared):
    assert (
        rules(check(page(), {"resourceDomains": [f"https://*.{domain}"]}, hosts="spec"))
        == ["wide-wildcard"] * is_shared
    )


HOSTS = st.sampled_from(["a.example", "b.a.example", "c.b.a.example", "*.a.example", "*.b.a.example", "other.example"])
PATHS = st.sampled_from(["", "/", "/a", "/a/", "/a/b", "/%61/", "/a/b/"])
ENTRIES = st.tuples(st.sampled_from(["https://", ""]), HOSTS, PATHS).map("".join) | st.sampled_from(["*", "https:", "https://*"])  # fmt: skip


@given(st.lists(ENTRIES, max_size=4), HOSTS, PATHS, st.sampled_from(["", HOLE]))
def test_the_index_of_a_list_finds_every_entry_that_can_match(entries, host, path, rest):
    target = Target("https", host, "", (path or "/") + rest)
    matching = {at for at, entry in enumerate(entries) if parse_expression(entry).matches(target) is not False}
    assert matching <= {at for at, _ in Sources(entries).near(target.host, target.path)}


def test_a_diagnostic_on_a_500_kb_line_is_short_and_exact():
    padding = "x.é = 100;" * 50_000
    report = check(f"<script>{padding}fetch('{A}/x');{padding}</script>", {"connectDomains": [B]})
    assert (report.errors[0].line, report.errors[0].column) == (1, len(f"<script>{padding}fetch(") + 1)
    assert max(map(len, str(report).splitlines())) < 120
    assert str(report).splitlines()[-3].strip() == f'+ "connectDomains": ["{B}", "{A}"]'


def test_a_comment_opener_that_hides_the_end_tag():
    assert "cut-script" in rules(check(script("x = '<!--<script>';") + "<script>1</script>"))


def test_hosts_differ():
    html = script("eval(x); new Audio('data:audio/wav;base64,')") + '<script src="https://esm.sh/a@1"></script>'
    assert blocked(check(html, hosts="chatgpt")) == {("media-src", "data")}
    assert blocked(check(html, hosts="claude")) == {("script-src", "https://esm.sh")}
    by_word = {finding.blocked: finding.hosts for finding in check(html, hosts="all").errors}
    assert (by_word["eval"], by_word["data"]) == (("spec", "vscode", "goose"), ("chatgpt",))


def test_frames_are_one_warning_that_names_claude():
    report = check(page(f'<iframe src="{A}"></iframe><iframe src="{B}"></iframe>'), {"frameDomains": [A, B]})
    assert [(finding.rule, finding.hosts) for finding in report.findings] == [("other-host", ("claude",))]


def test_a_profile_of_ones_own(project):
    project.write({"mine.json": {"policies": [["default-src 'unsafe-inline'", "connect-src {connect|'none'} " + B]]}, "bad.json": {"policy": []}})  # fmt: skip
    report = check(script(f"fetch('{A}'); fetch('{B}')"), hosts="mine.json")
    assert [(finding.blocked, finding.hosts) for finding in report.errors] == [(A, ("mine",))]
    for host, message in (("bad.json", "policies"), ("cluade", "Did you mean claude?")):
        with pytest.raises(mcpfold.InputError, match=message):
            check(FETCH, hosts=host)


def test_strict_fails_on_warnings(project):
    project.write({"a.html": script("alert(1)")})
    assert [project.run("check", "a.html", *flags).returncode for flags in ((), ("--strict",))] == [0, 1]


def test_csp_prints_the_smallest_metadata(project):
    body = f"<base href='{A}/'><img src=a.png><style>.unused{{background:url(https://c.example/x)}}</style>"
    project.write(
        {"a.html": page(body + f"<script>fetch('{B}/1'); fetch('{B}/2'); navigator.clipboard.writeText('')</script>")}
    )
    result = project.run("csp", "a.html")
    csp = {"connectDomains": [B], "resourceDomains": [A], "baseUriDomains": [A]}
    assert (result.returncode, json.loads(result.stdout)) == (
        0,
        {"ui": {"csp": csp, "permissions": {"clipboardWrite": {}}}},
    )
    assert project.write({"a.html": script("eval(x)")}).run("csp", "a.html").returncode == 1


LOADS = ["<img src='https://{}'>", "<script>fetch(`https://{}${{x}}`)</script>", "<iframe src='//{}'></iframe>", "<style>@import 'https://{}';</style>", "<script>new WebSocket('wss://{}')</script>", "<base href='https://{}'><img src=x>"]  # fmt: skip
ADDRESSES = st.tuples(st.sampled_from(["a.example", "B.example", "bü.example", "u:p@a.example", "192.0.2.1"]), st.sampled_from(["", ":443", ":81"]), st.sampled_from(["/", "/a b;c"])).map("".join)  # fmt: skip


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(LOADS), ADDRESSES), max_size=5))
def test_metadata_from_csp_always_passes_check(project, loads):
    project.write({"a.html": page("".join(form.format(address) for form, address in loads))})
    meta = smallest_metadata(project / "a.html", Options())[0]
    report = mcpfold.check("a.html", meta=meta, cache=False)
    assert report.ok
    assert "unused-origin" not in [finding.rule for finding in report.findings]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"connectDomains": [\r\n\t"B"\r\n], "frameDomains": []}', '{"connectDomains": [\r\n\t"B",\r\n\t"A"\r\n], "frameDomains": []}'),
        ('{"uri": "ui://é", "n": 1.50}', '{"uri": "ui://é", "n": 1.50, "_meta": {"ui": {"csp": {"connectDomains": ["A"]}}}}'),
        ('{"ui": {"csp": null}}', '{"ui": {"csp": {"connectDomains": ["A"]}}}'),
        ("{}", '{"ui": {"csp": {"connectDomains": ["A"]}}}'),
        ('{"ui": {}, "openai/widgetCSP": {"connect_domains": []}}', '{"ui": {"csp": {"connectDomains": ["A"]}}, "openai/widgetCSP": {"connect_domains": ["A"]}}'),
    ],
)  # fmt: skip
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fix_adds_and_keeps_everything_else(before, after, encoding, project):
    before, after = (
        text.replace('"A"', f'"{A}"').replace('"B"', f'"{B}"').encode(encoding) for text in (before, after)
    )
    assert project.write({"a.html": FETCH, "a.meta.json": before}).run("check", "a.html", "--fix").returncode == 0
    assert (project / "a.meta.json").read_bytes() == after


@pytest.mark.parametrize(
    ("meta", "origins", "permissions"),
    [
        ({"ui": {}}, "under ui.csp", "under ui"),
        ({"_meta": {}}, "under _meta.ui.csp", "under _meta.ui"),
        ({"contents": [{}]}, "under contents[0]._meta.ui.csp", "under contents[0]._meta.ui"),
        ({"csp": {}}, "under csp", "at the top level"),
        ({"frameDomains": []}, "at the top level", "at the top level, once its lists are moved under csp"),
    ],
)
def test_a_fix_names_the_keys_that_the_file_has(meta, origins, permissions, project):
    project.write({"a.html": FETCH + script("navigator.geolocation.getCurrentPosition(f)"), "a.meta.json": meta})
    fixes = [finding.fix.partition("\n")[0] for finding in mcpfold.check("a.html").findings]
    assert fixes[:2] == [f"in a.meta.json, {origins}", f"in a.meta.json, {permissions}"]


def test_fix_creates_the_file_and_leaves_what_it_cannot_cure(project):
    assert project.write({"a.html": FETCH + script("eval(x)")}).run("check", "a.html", "--fix").returncode == 1
    assert json.loads((project / "a.meta.json").read_text()) == {"ui": {"csp": CSP}}


def test_json_has_the_fixed_fields(project):
    project.write({"a.html": FETCH, "ok.html": page()})
    assert json.loads(project.run("check", "ok.html", "--format", "json").stdout) == {"version": 1, "findings": []}
    expected = {"rule": "undeclared-origin", "severity": "error", "path": "a.html", "line": 4, "column": 21, "hosts": ["spec"], "directive": "connect-src", "blocked": A}  # fmt: skip
    (finding,) = project.findings("check", "a.html")
    assert {key: finding[key] for key in expected} == expected
    assert finding["message"] and finding["fix"]


def test_sarif_is_valid_and_names_files_from_the_repository_root(project, packages):
    project.write({"ui/a b.html": script(f"fetch('{A}');fetch('{B}')")}).git("init")
    sarif = json.loads(project.run("check", "a b.html", "--format", "sarif", cwd=project / "ui").stdout)
    jsonschema.validate(sarif, json.loads((packages / ".published/sarif.schema.json").read_text("utf-8")))
    results = sarif["runs"][0]["results"]
    assert {r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for r in results} == {"ui/a%20b.html"}
    assert len({r["partialFingerprints"]["mcpfoldFinding/v1"] for r in results}) == 2


def test_annotations_escape_what_they_quote(project):
    project.write({"a,b.html": script(f"fetch('{A}/%0A::stop-commands::x')")})
    (line,) = project.run("check", "a,b.html", "--format", "github").stdout.splitlines()
    assert line.startswith("::error file=a%2Cb.html,line=4,col=21,")
    assert "/%250A::stop" in line


def test_explain(project):
    assert "unsafe-eval" in project.run("explain", "blocked-eval").stdout
    assert project.run("explain", "nothing").returncode == 2


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case.stem)
@pytest.mark.large
def test_published_app_with_the_fast_path_and_a_full_parse(case, packages, monkeypatch):
    def findings():
        report = mcpfold.check(packages / f".published/{case.stem}.html", meta={"ui": app["ui"]}, cache=False)
        return report, [(finding, finding.place) for finding in report.findings]

    app = json.loads(case.read_text())
    report, fast = findings()
    faults, undecidable = ({tuple(pair) for pair in app.get(key, [])} for key in ("faults", "undecidable"))
    assert faults <= blocked(report) <= faults | undecidable
    assert faults or app["from"] != "npm" or len(report.warnings) <= 1
    monkeypatch.setattr(tree, "PARSED_WHOLE_BELOW", 1 << 30)
    assert findings()[1] == fast


def test_a_bundled_http_client_is_a_warning():
    assert [(f.severity, f.blocked) for f in check(script(f"q.get('{A}/x')")).findings] == [("warning", A)]
