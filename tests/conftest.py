import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from support import FIXTURES, Project, needs
from web import Web
from witness import Witness

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has its own working folder and cache, and finds this environment's programs first."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCPFOLD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def chromium_path():
    programs = (os.environ.get("MCPFOLD_BROWSER", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, programs)), None) or needs("Chromium or Chrome on PATH")


@pytest.fixture(scope="module")
def browser(chromium_path):
    """Playwright judges the pages, so that the judge shares no code with mcpfold's own driver."""
    from playwright.sync_api import sync_playwright

    quiet = ("background-networking", "component-update", "quic", "sync")
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server"]
    flags += [f"--disable-{feature}" for feature in quiet]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium_path, args=flags)


@pytest.fixture
def witness(browser):
    return Witness(browser)


@pytest.fixture(scope="session")
def packages():
    """The folder of the npm packages that `make test` installs from tests/package.json."""
    folder = Path(__file__).with_name("node_modules")
    if not folder.is_dir():
        needs("the npm packages of tests/package.json, which `make test` installs")
    return folder


@pytest.fixture(scope="session")
def npm():
    """Installs tests/packages/NAME/package.json on first use, and gives its node_modules folder."""

    def installed(name, *flags):
        folder = Path(__file__).with_name("packages") / name
        wanted, done = (folder / "package.json").read_bytes(), folder / "node_modules/.installed"
        done.parent.mkdir(exist_ok=True)
        with FileLock(done.with_name(".lock")):
            if not done.exists() or done.read_bytes() != wanted:
                install = [shutil.which("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund", "--silent"]
                subprocess.run([*install, *(flags or ["--ignore-scripts"])], cwd=folder, check=True)
                done.write_bytes(wanted)
        return done.parent

    return installed


@pytest.fixture
def start_web():
    started = []

    def start():
        started.append(Web())
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def cdn(start_web):
    return start_web()


@pytest.fixture
def dice(project, cdn, packages):
    """The dice fixture, with the real SDK on the stand-in CDN."""
    html = (FIXTURES / "dice/index.html").read_text()
    path = "/@modelcontextprotocol/ext-apps@2.2.0/dist/src/app-with-deps.js"
    cdn.routes[path] = (packages / "@modelcontextprotocol/ext-apps/dist/src/app-with-deps.js").read_bytes()
    css, result = (FIXTURES / "dice/dice.css").read_text(), {"structuredContent": {"rolls": [3, 6, 1, 4, 5]}}
    return project.write(
        {"index.html": html.replace("https://unpkg.com", cdn.origin), "dice.css": css, "result.json": result}
    )


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree, as a user would clone it."""
    source, clone = Path(__file__).parents[1], tmp_path_factory.mktemp("repository")
    listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=source).decode()
    for name in filter(None, listed.split("\0")):
        if (source / name).is_file() and not name.startswith("fixtures/"):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, clone / name)
    Project(clone).commit_all()
    return clone
