"""Each cure in packages.json: the real package fails with that advice, and passes once it is followed."""

import re
import shutil
import subprocess

import pytest

import mcpfold
from mcpfold_lint import packages
from support import check, module

pytestmark = pytest.mark.large
BODY = '<div id="root" style="width: 400px; height: 300px"></div><p x-data="{ n: 1 }" x-text="n"></p>'
VEGA = """import embed from "vega-embed";
await embed(root, { data: { values: [{ v: 1 }] }, mark: "bar", encoding: { y: { field: "v", type: "quantitative" } } }, %s);"""
PIXI = """%s import { Application, Graphics } from "pixi.js";
const app = new Application();
await app.init({ preference: "webgl", autoStart: false });
app.stage.addChild(new Graphics().rect(0, 0, 9, 9).fill(0));
app.render();"""
GRID = """import { AllCommunityModule, ModuleRegistry, createGrid } from "ag-grid-community";
ModuleRegistry.registerModules([AllCommunityModule]);
createGrid(root, { columnDefs: [{ valueGetter: %s }], rowData: [{ a: 1 }] });"""
ACE = """import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-json";
ace.edit(root, { %s mode: "ace/mode/json", value: "{}" });"""
MAP = """import { Map } from "maplibre-gl";
const point = { type: "geojson", data: { type: "Point", coordinates: [0, 0] } };
new Map({ container: root, style: { version: 8, sources: { point }, layers: [{ id: "p", type: "circle", source: "point" }] } });"""
MONACO = """import { editor } from "monaco-editor/editor/editor.api.js";
const diff = editor.createDiffEditor(root);
diff.setModel({ original: editor.createModel("a"), modified: editor.createModel("b") });"""
# The app that fails, and the app that follows the cure.
APPS = {
    "vega": (VEGA % "{}", VEGA % "{ ast: true }"),
    "pixi.js": (PIXI % "", PIXI % 'import "pixi.js/unsafe-eval";'),
    "alpinejs": tuple(f'import Alpine from "{name}"; Alpine.start();' for name in ("alpinejs", "@alpinejs/csp")),
    "handlebars": (
        'import Handlebars from "handlebars"; root.innerHTML = Handlebars.compile("{{a}}")({ a: 1 });',
        'import Handlebars from "handlebars/runtime"; import spec from "./made.js"; root.innerHTML = Handlebars.template(spec)({ a: 1 });',
    ),
    "ajv": (
        'import Ajv from "ajv"; root.textContent = new Ajv().compile({ type: "number" })(1);',
        'import validate from "./made.js"; root.textContent = validate(1);',
    ),
    "vue": (
        'import { createApp } from "vue/dist/vue.esm-bundler.js"; createApp({ template: "<b>{{ 1 }}</b>" }).mount(root);',
        'import { createApp, h } from "vue"; createApp({ render: () => h("b", 1) }).mount(root);',
    ),
    "shiki": (
        """import { createHighlighterCore } from "shiki/core"; import { createOnigurumaEngine } from "shiki/engine/oniguruma";
        await createHighlighterCore({ themes: [], langs: [], engine: createOnigurumaEngine(import("shiki/wasm")) });""",
        """import { createHighlighterCore } from "shiki/core"; import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
        await createHighlighterCore({ themes: [], langs: [], engine: createJavaScriptRegexEngine() });""",
    ),
    "maplibre-gl": (MAP, MAP),
    "monaco-editor": (MONACO, 'self.MonacoEnvironment = { getWorker: () => new Worker(new URL("./worker.js", import.meta.url)) };' + MONACO),
    "lodash": tuple(f'import _ from "lodash"; root.textContent = {text};' for text in ('_.template("<%= a %>")({ a: 1 })', "`${_.sum([1])}`")),
    "d3-dsv": tuple(f'import {{ {name} }} from "d3-dsv"; root.textContent = {name}("a\\n1").length;' for name in ("csvParse", "csvParseRows")),
    "ag-grid-community": (GRID % '"data.a + 1"', GRID % "({ data }) => data.a + 1"),
    "canvas-confetti": tuple(f'import confetti from "canvas-confetti"; {fire}();' for fire in ("confetti", "confetti.create(null, { resize: true, useWorker: false })")),
    "papaparse": tuple(f'import Papa from "papaparse"; Papa.parse("a,b", {{ {option} complete() {{}} }});' for option in ("worker: true,", "")),
    "ace-builds": (ACE % "", ACE % "useWorker: false,"),
}  # fmt: skip
NEED_WORKERS = ("maplibre-gl", "monaco-editor")
"""For these, the cure includes choosing the hosts that the fix names."""
PRECOMPILERS = {
    "handlebars": '"export default " + require("handlebars").precompile("{{a}}")',
    "ajv": """(ajv => require("ajv/dist/standalone").default(ajv, ajv.compile({ type: "number" })))(
        new (require("ajv"))({ code: { source: true, esm: true } }))""",
}


@pytest.mark.parametrize("entry", [entry for entry in packages.entries() if entry.cure], ids=lambda e: e.packages[0])
def test_the_cure_is_named_and_works(entry, project, npm, chromium_path):
    name = entry.packages[0]
    broken, cured = APPS[name]
    (project / "node_modules").symlink_to(npm("cures"), target_is_directory=True)
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"index.html": module(body=BODY), "main.js": broken})
    error = next(error for error in failure.value.report.errors if entry.cure in error.fix)
    assert error.package in entry.packages
    assert "the browser refused it" in error.why or error.rule == "policy-violation"
    # Minified, with nothing to say where the code came from, it is still known by its shape.
    assert any(entry.cure in other.fix for other in check(project.build(check=False).html).errors)
    if name in PRECOMPILERS:
        made = subprocess.check_output([shutil.which("node"), "-p", PRECOMPILERS[name]], cwd=project.root)
        project.write({"made.js": made})
    hosts = re.findall(r"--host (\w+)", error.fix) if name in NEED_WORKERS else []
    files = {"main.js": cured, "worker.js": 'import "monaco-editor/editor/editor.worker.js";'}
    assert project.build(files, hosts=hosts).report.ok
