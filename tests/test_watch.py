"""build --watch, and the page that is served from its current source."""

import asyncio
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import mcpfold
from mcpfold.link.kept_service import KeptService
from mcpfold.live import LiveBuild
from mcpfold.options import Options
from mcpfold.watch import wait_for_change
from support import MCPFOLD, command, module, page, posix_only, wait_until

pytestmark = posix_only


@contextmanager
def watching(project, *arguments):
    """Gives a function that reads what the command has said so far."""
    log = project / ".log"
    with log.open("w") as stream, subprocess.Popen([*MCPFOLD, "build", "--watch", *arguments], stdout=stream, stderr=stream) as process:  # fmt: skip
        try:
            yield log.read_text
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, "Traceback" in log.read_text()) == (0, False), log.read_text()


def wait_for(project, text, name="out.html"):
    wait_until(lambda: (project / name).exists() and text in (project / name).read_text(), 60)


def test_it_follows_edits_and_keeps_the_last_good_page(project):
    project.write({"ui/index.html": module(), "ui/main.js": "document.title = 'first'"})
    with watching(project, "ui", "-o", "out.html") as said:
        wait_for(project, "first")
        project.write({"ui/main.js": "fetch('https://a.example/second')"})
        wait_until(lambda: "nothing written" in said())
        assert "first" in (project / "out.html").read_text()
        project.write({"ui/index.meta.json": {"connectDomains": ["https://a.example"]}})
        wait_for(project, "second")
    assert mcpfold.load("out.html").html == mcpfold.build("ui", cache=False).html


def test_it_sees_the_file_that_an_import_waits_for_in_a_new_folder(project):
    project.write({"ui/index.html": module(), "ui/main.js": "import './util/deep/new'"})
    with watching(project, "ui", "-o", "out.html") as said:
        wait_until(lambda: "util/deep/new" in said())
        project.write({"ui/util/deep/new.ts": "document.title = 'marker'"})
        wait_for(project, "marker")


def test_one_broken_app_is_reported_once_and_holds_back_all(project):
    config = '[apps.all]\nentry = "*.html"\noutput = "dist/{name}.html"'
    project.write({"mcpfold.toml": config, "a.html": module("gone.js"), "b.html": page("second")})
    with watching(project) as said:
        wait_until(lambda: "gone.js" in said())
        assert not (project / "dist").exists()
        project.write({"gone.js": "1"})
        wait_for(project, "second", "dist/b.html")
        assert said().count("error:") == 1


def test_the_projects_own_build_runs_again_for_its_sources_only(project):
    make = "import os, time; os.makedirs('made', exist_ok=True); open('made/index.html', 'w').write(open('src.txt').read()); open('log.txt', 'a').write('x')"
    project.write({"make.py": make, "src.txt": page("first")})
    with watching(project, "made", "-o", "out.html", "--run", command(sys.executable, "make.py")):
        for word in ("first", "second", "third"):
            project.write({"src.txt": page(word)} if word != "first" else {})
            wait_for(project, word)
    assert (project / "log.txt").read_text() == "xxx"


def test_a_file_that_is_no_input_is_no_change(project):
    project.write({"index.html": module(), "main.js": "import './a.js'", "a.js": "window.a = 1"})
    with KeptService() as esbuild:
        build = LiveBuild(project / "index.html", Options(), esbuild)
        first = build.current()
        assert str(project.root) in build.folders_to_watch()
        project.write({"notes.txt": "", "other.js": "1", "a.js": "window.a = 1"})
        stop = threading.Event()
        threading.Timer(0.5, stop.set).start()
        assert (wait_for_change([build], stop), build.current() is first) == (False, True)
        project.write({"a.js": "window.a = 2"})
        assert (wait_for_change([build]), "a=2" in build.current().bundle.html) == (True, True)


def test_it_needs_an_output(project):
    result = project.write({"a.html": page()}).run("build", "a.html", "--watch")
    assert (result.returncode, "--watch needs a file" in result.stderr) == (2, True)


def test_a_page_registered_by_its_source_is_built_on_each_read(project):
    from mcp.server import MCPServer

    server = MCPServer("tides")
    project.write({"index.html": module(), "main.js": "document.title = 'first'"})
    mcpfold.register(server, "ui://tides/app.html", "index.html")

    def read():
        (item,) = asyncio.run(server.read_resource("ui://tides/app.html"))
        return item

    assert "first" in read().content
    project.write({"main.js": "fetch('https://a.example/second')"})
    with pytest.raises(Exception, match=r"ui://tides/app\.html"):
        read()
    project.write({"index.meta.json": {"connectDomains": ["https://a.example"]}})
    assert ("second" in read().content, read().meta["ui"]["csp"]) == (True, {"connectDomains": ["https://a.example"]})
