"""Files as people save them, bad input, and failures halfway."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcpfold
from mcpfold.cli import commands
from mcpfold_lint import limits
from support import MCPFOLD, ROOT, check, linux_only, module, page, png, posix_only, processes_with, script, wait_until

A = "https://a.example"
APP = {
    "index.html": page(
        "<p>é</p>\n<script src=a.js></script>\n<script type=module src=b.ts></script>",
        "<link rel=stylesheet href=a.css>",
    ),
    "a.js": "// é\nvar a = `1\n2`;\n",
    "b.ts": f"import c from './c.json';\nconsole.log('é', c);\nfetch('{A}');\nalert(1);\n",
    "c.json": '{\n"é": 1}',
    "a.css": "p::after {\n  content: 'é';\n}\n",
    "index.meta.json": json.dumps({"connectDomains": [A]}, indent=2),
}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
}
EARLIER = {"out/app.html": "earlier page", "out/app.meta.json": "{}"}
BUILD = ("build", "index.html", "-o", "out/app.html")


def is_untouched(project):
    return {name: (project / name).read_text() for name in project.names() if name.startswith("out/")} == EARLIER


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_gives_the_same_result(way, project):
    def result(bundle):
        return bundle.html, bundle.meta, str(bundle.report)

    clean = result(project.build(APP))
    assert result(project.build({name: SAVED[way](text) for name, text in APP.items()})) == clean


def test_odd_paths_in_any_locale(project):
    files = {"my äpp/INDEX.HTM": page("<img src='img\\日本 a.PNG'><script type=module src='--minify.JS'></script><script src=-h></script>"), "my äpp/img/日本 a.PNG": png(1), "my äpp/--minify.JS": "import './-x.js'", "my äpp/-x.js": "alert('é')", "my äpp/-h": "1"}  # fmt: skip
    result = project.write(files).run("build", "my äpp/INDEX.HTM", env=os.environ | {"LC_ALL": "C", "LANG": "C"})
    assert result.returncode == 0, result.stderr
    assert "data:image/png" in result.stdout and 'alert("é")' in result.stdout


@linux_only
@pytest.mark.parametrize("files", [{"index.html": page("<img src=img/logo.png>"), "Img/Logo.png": png(1)}, {"index.html": module(), "main.js": "import './util.js'", "Util.js": "1"}])  # fmt: skip
def test_a_name_that_differs_only_in_case_is_named(files, project):
    with pytest.raises(mcpfold.InputError, match="differs only in letter case"):
        project.build(files)


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"index.html": page("<img src=gone.png>")}, "index.html:4:16"),
        (
            {"index.html": page("<link rel=stylesheet href=a.css>"), "a.css": "\nbody{background:url(gone.png)}"},
            "a.css:2:17",
        ),
        ({"index.html": module(), "main.js": "\nimport './gone.js'"}, "main.js:2:8"),
        ({"index.html": module(), "main.js": "\nlet é = ;"}, "main.js:2:9"),
        ({"index.html": page(), "index.meta.json": '{"ui": {},}'}, "index.meta.json:1:10"),
    ],
)
def test_bad_input_is_one_message_with_its_place(files, place, project):
    result = project.write(files | EARLIER).run(*BUILD)
    assert (result.returncode, result.stderr.count("error:"), is_untouched(project)) == (
        2,
        1 + result.stderr.count("syntax error:"),
        True,
    )
    assert f"--> {place}" in result.stderr


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"index.html": page("<script src=a.js></script>"), "a.js": "\nlet é = ;"}, "a.js:2:9"),
        ({"index.html": page("<script src=a.js></script>"), "a.js": "function f() {"}, "a.js:1:15"),
        ({"index.html": script("\nlet = = 1")}, "index.html:5:"),
    ],
)
def test_a_classic_script_that_does_not_parse_is_one_finding_with_its_place(files, place, project):
    result = project.write(files | EARLIER).run(*BUILD)
    assert (result.returncode, result.stdout.count("error[syntax-error]"), is_untouched(project)) == (1, 1, True)
    assert f"--> {place}" in result.stdout


@pytest.mark.parametrize("flags", [("-o", "index.html"), ("-o", "a.js"), ("-o", "index.htm"), ("-o", "x.html", "--meta", "x.meta.json"), ("-o", "x.html")])  # fmt: skip
def test_an_output_never_overwrites_what_the_user_wrote(flags, project):
    files = APP | {"x.meta.json": json.dumps({"connectDomains": [A, "https://b.example"]})}
    result = project.write(files).run("build", "index.html", *flags)
    assert (result.returncode, "overwrit" in result.stderr) == (2, True)
    assert {name: (project / name).read_text("utf-8") for name in project.names()} == files


@posix_only
def test_a_full_disk_leaves_the_earlier_output(project):
    import resource

    project.write({"index.html": page("x" * 9000), **EARLIER})
    result = project.run(*BUILD, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)))
    assert (result.returncode, "cannot write out/app.html" in result.stderr, is_untouched(project)) == (2, True, True)


def test_page_and_metadata_agree_after_a_failure_between_them(project, monkeypatch):
    bundle, replace = project.build(APP | EARLIER), os.replace

    def fail_on_the_page(source, target):
        if Path(target).name == "app.html":
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_the_page)
    with pytest.raises(mcpfold.OutputError):
        bundle.write("out/app.html")
    assert is_untouched(project)


@linux_only
@pytest.mark.parametrize("victim", ["ctrl-c", "terminate", "esbuild"])
def test_an_interrupted_build_leaves_the_earlier_output_and_no_process(victim, project):
    project.write(
        {"index.html": module("main.ts"), "main.ts": "console.log([1, 2, 3].map(x => x + 1));\n" * 300_000, **EARLIER}
    )
    marker = f"TEST_MARKER={project.root}"
    with subprocess.Popen(
        [*MCPFOLD, *BUILD], env=os.environ | {"TEST_MARKER": str(project.root)}, stderr=subprocess.PIPE, text=True
    ) as build:
        (esbuild,) = wait_until(lambda: set(processes_with(marker)) - {build.pid})
        # One that dies before it has been given any work is simply started again.
        wait_until(lambda: int(Path(f"/proc/{esbuild}/statm").read_text().split()[1]) > 20_000)
        os.kill(
            *{
                "ctrl-c": (build.pid, signal.SIGINT),
                "terminate": (build.pid, signal.SIGTERM),
                "esbuild": (esbuild, signal.SIGKILL),
            }[victim]
        )
        assert (build.wait(), "Traceback" in build.stderr.read()) == (2, False)
    assert (is_untouched(project), processes_with(marker)) == (True, [])


def test_builds_at_once_leave_a_page_with_its_own_metadata(project):
    for number in range(6):
        project.write(
            {
                f"{number}.html": page(f"<p>number {number}</p>" * 9999),
                f"{number}.meta.json": {"domain": f"number {number}"},
            }
        )
    builds = [subprocess.Popen([*MCPFOLD, "build", f"{number}.html", "-o", "out/app.html"]) for number in range(6)]
    assert [build.wait() for build in builds] == [0] * 6
    bundle = mcpfold.load("out/app.html")
    assert bundle.meta["ui"]["domain"] in bundle.html
    assert len(list((project / "out").iterdir())) == 2


@posix_only
@pytest.mark.parametrize("name", ["index.html", "a.js", "b.ts", "c.json", "index.meta.json"])
def test_a_pipe_is_refused_not_waited_on(name, project):
    (project.write(APP) / name).unlink()
    os.mkfifo(project / name)
    result = project.run(*BUILD, timeout=20)
    assert (result.returncode, name in result.stderr) == (2, True)


def linked_to(sheets):
    return {
        "index.html": page("<link rel=stylesheet href=0.css>"),
        **{f"{number}.css": css for number, css in enumerate(sheets)},
    }


OVER_LIMIT = {
    "element nesting": lambda: {"index.html": "<div>" * 200_000},
    "script nesting": lambda: {"index.html": script("{" * 100_000 + "}" * 100_000)},
    "CSS nesting": lambda: linked_to(["a{" * 100_000 + "background:url(a)"]),
    "the depth of @import": lambda: linked_to([f"@import '{number + 1}.css';" for number in range(99)]),
    "the number of @import rules": lambda: linked_to(
        [f"@import '{number + 1}.css';" * 9 for number in range(20)] + [""]
    ),
    "the nesting of documents": lambda: {"index.html": page("<iframe src=index.html></iframe>" * 9)},
    "the total size of the input": lambda: {
        "index.html": page("<template>" + "<img src=a.png>" * 999),
        "a.png": png(999, 333),
    },
    "the size of index.meta.json": lambda: {"index.html": page(), "index.meta.json": " " * 2 * limits.MIB},
    "the size of big.png": lambda: {"index.html": page("<img src=big.png>")},
}


@linux_only
@pytest.mark.parametrize("limit", OVER_LIMIT)
def test_each_limit_is_a_clear_refusal_within_2_gb(limit, project):
    import resource

    project.write(OVER_LIMIT[limit]() | {"big.png": ""})
    os.truncate(project / "big.png", 3 << 30)
    result = project.run(*BUILD, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)))
    assert (result.returncode, limit in result.stderr, "over the limit" in result.stderr) == (2, True, True), (
        result.stderr
    )


def test_the_docs_state_each_limit():
    docs = (ROOT / "docs/limits.md").read_text("utf-8")
    figures = [value for name, value in vars(limits).items() if name.isupper() and name != "MIB"]
    assert [
        figure for figure in figures if f"| {f'{figure >> 20} MiB' if figure >> 20 else f'{figure:,}'} |" not in docs
    ] == []


@pytest.mark.parametrize(
    ("code", "errors"),
    [
        (f"fetch('{A}/'" + " + 'a'" * 100_000 + ")", 1),
        ("".join(f"fetch('https://h{number}.example');" for number in range(10_000)), 10_000),
        ("(() => {" * 900 + f"fetch('{A}')" + "})()" * 900, 1),
        ("fetch(" + "(" * 5000 + f"'{A}'" + ")" * 5000 + ")", 1),
        (
            f"let a0 = '{A}';"
            + "".join(f"let a{number + 1} = a{number} + a{number};" for number in range(500))
            + "fetch(a500)",
            0,
        ),
        ("function f(a) { return a ? f(f(a)) : f(a + a) } fetch(f('x'))", 0),
    ],
    ids=["concatenation", "findings", "functions", "parentheses", "doubling", "recursion"],
)
def test_large_code_below_the_limits_is_checked(code, errors):
    report = check(script(code))
    assert (len(report.errors), bool(report.findings), bool(str(report))) == (errors, True, True)


@pytest.mark.parametrize("format_name", ["text", "json", "sarif", "github"])
def test_a_pages_text_stays_text_and_credentials_are_masked(format_name, project):
    code = "fetch('https://me:hunter2@a.example/?api_key=hunter2\x1b[2J\u202e'); fetch('x\\n::error::\x1b]0;x\x07?token=hunter2')"
    result = project.write({"a.html": script(code)}).run("check", "a.html", "--format", format_name)
    assert result.returncode == 1
    assert not any(
        text in result.stdout + result.stderr for text in ("hunter2", "\x1b", "\u202e", "\x07", "\n::error::")
    )


@posix_only
def test_a_files_name_and_a_defined_value_stay_text(project, witness):
    name = "a\"'<!--<script>.json"
    code = f"window.testResult = [await (await fetch({json.dumps(name)})).json(), VALUE]"
    bundle = project.build({"index.html": module(), "main.js": code, name: "1"}, define={"VALUE": "</script>'\"`"})
    assert witness.sandboxed(bundle.html).result == [1, "</script>'\"`"]


def test_an_internal_error_is_exit_2(project, monkeypatch, capsys):
    monkeypatch.setattr("mcpfold_lint.gate.report", lambda *_, **__: 1 / 0)
    project.write({"a.html": page()})
    assert commands.run(["check", "a.html"]) == 2
    assert "internal error" in capsys.readouterr().err


@pytest.mark.parametrize("content", ["", png(1), None])
def test_what_is_not_a_page_is_not_a_pass(content, project):
    project.write({} if content is None else {"a.html": content})
    assert project.run("check", "a.html").returncode == 2


def test_build_and_check_import_no_extra(project):
    code = "import sys, mcpfold; mcpfold.check_html(mcpfold.build('.').html); print({'mcp', 'playwright', 'httpx2', 'esbuild_py', 'mcpfold.cli'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=project.write(APP).root, text=True).strip() == "set()"
    )


FRAGMENTS = [b"<script>", b"</script>", b"<style>", b"<img src=", b"<a ", b"<svg><use href=", b"<iframe srcdoc=", b"<base href=", b"<script type=module>", b"<script type=importmap>", b"<link rel=stylesheet href=", b"fetch(", b"import(", b"url(", b"@import ", b"@font-face{src:", b"data:", b"https://", b"//", b"%00", b"\xff", *(bytes([byte]) for byte in b"\"'`\\{}()>;,#a ")]  # fmt: skip
ANY_BYTES = st.binary() | st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=2), max_size=14).map(b"".join)


@settings(max_examples=300)
@given(ANY_BYTES, ANY_BYTES, st.sampled_from([b"{}", b'{"csp": {}}']) | st.binary(max_size=8))
def test_any_bytes_give_a_result_or_an_error_of_ours(project, html, other, meta):
    project.write({"index.html": html, "a": other, "index.meta.json": meta})
    for job in (lambda: mcpfold.check("index.html", cache=False), lambda: project.build(cache=False).report):
        with contextlib.suppress(mcpfold.Error):
            assert str(job())
