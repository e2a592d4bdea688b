"""Each recipe, run from the text of the docs."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from installing import SERVER, SOURCE, environment, recipe, uv, versions, wheel
from support import command, module, needs, png, posix_only

API = {"connectDomains": ["https://api.example"]}
HANDSHAKE = 'parent.postMessage({ method: "ui/initialize" }, "*");'


@pytest.fixture
def app(project):
    code = f"{HANDSHAKE} fetch('https://api.example/')"
    return project.write({"ui/index.html": module(), "ui/main.js": code, "ui/index.meta.json": API})


def test_pytest_shows_the_findings_and_passes_once_they_are_mended(project):
    def run_pytest(code):
        project.write({"server.py": code, "test_view.py": recipe("test_view.py")})
        return subprocess.run([sys.executable, "-B", "-m", "pytest", "-q"], capture_output=True, text=True)

    code = SERVER.replace("IMPORT", "from mcp.server import MCPServer as Server")
    failed = run_pytest(code)
    assert (failed.returncode, "server.py:5:" in failed.stdout, "api.example" in failed.stdout) == (1, True, True)
    assert run_pytest(code.replace("fetch(", "String(")).returncode == 0


@pytest.mark.parametrize(("name", "program"), [("server.py", sys.executable), ("server.mjs", "node")])
def test_a_server_publishes_the_built_page(name, program, app, packages):
    program = shutil.which(program) or needs("Node")
    app.write({name: recipe(name)}).run("build", "ui", "-o", "dist/app.html")
    (app / "node_modules").symlink_to(packages, target_is_directory=True)
    checked = app.run("check", "--stdio", command(program, name), "--strict", "--host", "vscode", "--timeout", "100")
    assert (checked.returncode, checked.stdout) == (0, ""), checked.stderr


@pytest.mark.large
@posix_only
def test_hatch_folds_the_page_into_a_wheel_that_serves_it_with_no_mcpfold(app, repository):
    app.write({name: recipe(name) for name in ("hatch_build.py", "tides/__main__.py")})
    app.write({"pyproject.toml": recipe("pyproject.toml").replace(SOURCE, wheel(repository).as_uri())})
    uv("build", "--out-dir", "wheels")
    python = environment(".venv", *app.root.glob("wheels/*.whl"))
    assert "mcpfold" not in versions(python)
    checked = app.run("check", "--stdio", command(python, "-I", "-m", "tides"), "--strict", "--timeout", "100")
    assert (checked.returncode, checked.stdout) == (0, ""), checked.stderr
    (app / "ui/index.meta.json").unlink()
    with pytest.raises(subprocess.CalledProcessError):
        uv("build", "--out-dir", "wheels")


@pytest.mark.large
@posix_only
def test_vite_with_one_line_in_package_json(project, repository, npm, witness, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(find_uv_bin()), prepend=os.pathsep)
    lazy = "import './lazy.css'; export const shown = async () => [getComputedStyle(document.body).color, await (await fetch('/rows.json')).json(), document.images[0].naturalWidth]"
    project.write(
        {
            "package.json": recipe("vite/package.json").replace(SOURCE, str(wheel(repository))),
            "index.html": module("/src/main.ts", '<img src="/logo.png">'),
            "src/main.ts": "addEventListener('load', async () => { window.testResult = await (await import('./lazy.js')).shown() }); window.later = () => fetch('https://api.example/')",
            "src/lazy.js": lazy,
            "src/lazy.css": "body { color: rgb(1, 2, 3) }",
            "public/logo.png": png(7),
            "public/rows.json": "[1]",
        }
    )
    (project / "node_modules").symlink_to(npm("recipes"))
    refused = subprocess.run(["npm", "run", "build"], capture_output=True, text=True)
    assert (refused.returncode, "undeclared-origin" in refused.stdout + refused.stderr) == (1, True), refused.stderr
    project.write({"public/index.meta.json": API})
    subprocess.run(["npm", "run", "build"], check=True)
    outcome = witness.sandboxed((project / "dist/app.html").read_text("utf-8"), API)
    assert (outcome.result, outcome.blocked) == (["rgb(1, 2, 3)", [1], 7], set())
    assert json.loads((project / "dist/app.meta.json").read_text())["ui"]["csp"] == API


@pytest.mark.large
@posix_only
def test_nexts_static_export(project, npm, witness, monkeypatch):
    monkeypatch.setenv("NEXT_TELEMETRY_DISABLED", "1")
    effect = '"use client"; import { useEffect } from "react"; import Link from "next/link"; export default function Page() { useEffect(() => { CODE }, []); return MARKUP }'
    project.write({name: recipe(f"next/{name}") for name in ("next.config.mjs", "mcpfold.toml")})
    project.write(
        {
            "package.json": {"private": True},
            "app/layout.jsx": "export default function Layout({ children }) { return <html><body>{children}</body></html> }",
            "app/page.jsx": effect.replace("CODE", "setTimeout(() => document.querySelector('a').click())").replace("MARKUP", '<Link href="/cart">Cart</Link>'),
            "app/cart/page.jsx": effect.replace("CODE", "window.testResult = document.querySelector('h1').textContent").replace("MARKUP", "<h1>Your cart</h1>"),
        }
    )  # fmt: skip
    # Turbopack does not follow a link out of the project.
    shutil.copytree(npm("recipes"), "node_modules", symlinks=True)
    built = project.run("build", timeout=900)
    assert built.returncode == 0, built.stdout + built.stderr
    outcome = witness.sandboxed((project / "dist/shop.html").read_text("utf-8"), wait=20_000)
    assert (outcome.result, outcome.blocked) == ("Your cart", set())


def test_many_widgets(project, packages, witness):
    widget = 'import { createRoot } from "react-dom/client"; createRoot(document.getElementById("root")!).render(<p ref={(p) => { window.testResult = p?.textContent }}>NAME</p>);'
    project.write({f"src/{name}/index.tsx": widget.replace("NAME", name) for name in ("card", "map")})
    project.write({"mcpfold.toml": recipe("widgets/mcpfold.toml"), "src/map/index.meta.json": API})
    for name in ("react", "react-dom", "scheduler"):
        shutil.copytree(packages / name, project / "node_modules" / name)
    built = project.run("build")
    assert built.returncode == 0, built.stdout + built.stderr
    for name, csp in {"card": None, "map": API}.items():
        assert witness.sandboxed((project / f"dist/{name}.html").read_text("utf-8")).result == name
        assert json.loads((project / f"dist/{name}.meta.json").read_text())["ui"].get("csp", {}) == (csp or {})
