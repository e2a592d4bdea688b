"""From source, mcpfold does what Vite does unasked, and refuses by name what needs the project's own build."""

import json

import pytest

import mcpfold
from support import module

SECRET = "PRIVATE-VALUE"
APP = {"index.html": module("main.ts", "<p id=out class='a b e t'>text</p>"), "main.ts": "import './a.css'"}
COLOUR = "window.testResult = getComputedStyle(out).color"
POSTCSS = {"postcss.config.js": "export default { plugins: { 'postcss-preset-env': {} } }"}
REACT = {"node_modules/react/jsx-runtime.js": "export const jsx = () => 'react'", "node_modules/react/index.js": ""}


def vite(settings, *plugins):
    imports = "".join(f"import p{index} from '{name}';\n" for index, name in enumerate(plugins))
    return {"vite.config.ts": f"{imports}export default defineConfig(({{ mode }}: ConfigEnv) => ({settings}));"}


def css(text, name="a.css"):
    return {name: text, "main.ts": f"import './{name}'"}


REFUSED = {
    "@apply": css("p { @apply p-4; }"),
    "@reference": css('@reference "../app.css";'),
    "@tailwind": css("/* base */ @tailwind utilities;"),
    "Tailwind": css("@import 'tailwindcss';"),
    "theme": css("p { color: theme('colors.red.500') }"),
    "@custom-media": css("@custom-media --narrow (width < 30em);") | POSTCSS,
    "&__title": css(".card { &__title { color: red } }") | POSTCSS,
    "Sass": css("", "a.scss"),
    "@value": css("@value gap: 4px;", "a.module.css"),
    ":export": css(":export { gap: 4px }", "a.module.css"),
    "postcss-pxtorem": css("p { top: 1px }")
    | {"postcss.config.js": "export default { plugins: { 'postcss-pxtorem': {} } }"},
    "?react": {"main.ts": "import Icon from './a.svg?react'; Icon()", "a.svg": "<svg/>"},
    "?init": {"main.ts": "import init from './a.wasm?init'; init()", "a.wasm": ""},
    "ReactComponent": {"main.ts": "import { ReactComponent } from './a.svg'; ReactComponent()", "a.svg": "<svg/>"},
    "a.yaml": {"main.ts": "import data from './a.yaml'; alert(data)", "a.yaml": ""},
    "@angular/core": {"main.ts": "import { Component } from '@angular/core'; Component()"},
    "JSX": {"main.ts": "import './a'", "a.js": "alert(<p/>)"},
    "this @tailwind": {"main.ts": "import 'wind/base.css'", "node_modules/wind/base.css": "@tailwind base;"},
    "Vue": {"main.ts": "import './App.vue'", "App.vue": ""},
    "Svelte": {"main.ts": "import './store.svelte.ts'", "store.svelte.ts": "export const a = $state(0)"},
    "import.meta.glob": {"main.ts": "alert(import.meta.glob<string>('./*.md'))"},
    "__VERSION__": {"main.ts": "alert(__VERSION__)"} | vite("{ define: { ...made('__VERSION__') } }"),
    "process.env.API": {"main.ts": "alert(process.env.API)"} | vite("{ define: { 'process.env.API': mode } }"),
    '"@/a" is an alias': {"main.ts": "import '@/a'"} | vite("{ resolve: { alias: { '@': '/src' } } }"),
    '"react" an alias': {"main.ts": "import 'react'", **REACT} | vite("{ resolve: { alias: { react: 'preact' } } }"),
    "virtual:uno.css": {"main.ts": "import 'virtual:uno.css'"} | vite("{}"),
    "unplugin-auto-import": {"main.ts": "alert(ref(1))"} | vite("{}", "unplugin-auto-import/vite"),
    "jsxFactory": {"main.ts": ""} | vite("{ esbuild: { jsxFactory: 'h' } }"),
    "Preact": {"main.ts": "import './a'", "a.jsx": "alert(<p/>)", **REACT} | vite("{}", "@preact/preset-vite"),
    "solid-js": {
        "main.ts": "import './a'",
        "a.jsx": "import { render } from 'solid-js/web'; render(<p/>)",
        "node_modules/solid-js/web.js": "export const render = alert",
        **REACT,
    },
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_needs_the_projects_own_build_is_refused_by_name(cause, project):
    with pytest.raises(mcpfold.InputError) as caught:
        project.build(APP | REFUSED[cause])
    assert cause in caught.value.message
    assert 'mcpfold build dist/index.html --run "npm run build"' in caught.value.hint


@pytest.mark.parametrize(
    "files",
    [
        css("/* @apply p-4; */ p::after { content: '@tailwind $x'; } [href$=pdf] { @apply --polymer; }"),
        css("p { top: 0 }")
        | {"postcss.config.js": "export default { plugins: { tailwindcss: {}, autoprefixer: {} } }"},
        css("p { color: $slip }"),
        {"main.ts": "// import.meta.glob('x')\nconsole.log('import.meta.glob(')"},
        {"main.ts": "import url from './a.svg?v=2'; console.log(url)", "a.svg": "<svg/>"},
        {"main.ts": "const __VERSION__ = 1; console.log(__VERSION__)"} | vite("{ define: { __VERSION__: '2' } }"),
        {"main.ts": "import 'lib'", "node_modules/lib/index.js": "window.a = typeof global == 'object' && global"}
        | vite("{ define: { global: 'globalThis' } }"),
        {
            "main.ts": "import '@/a'",
            "src/a.ts": "",
            "tsconfig.json": {"compilerOptions": {"paths": {"@/*": ["./src/*"]}}},
        }
        | vite("{ resolve: { alias: { '@': '/src' } } }", "@vitejs/plugin-react", "vite-plugin-singlefile"),
    ],
)
def test_a_near_miss_builds_clean(files, project):
    assert project.build(APP | files, strict=True).report.ok


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"pnpm-lock.yaml": ""}, 'web/dist/index.html --run "cd web && pnpm run build"'),
        ({"web/package.json": {"packageManager": "yarn@4.1.0"}}, '--run "cd web && yarn run build"'),
        ({"web/package.json": {"devDependencies": {"vite": "8"}}}, '--run "cd web && npx vite build"'),
        ({"web/package.json": {"dependencies": {"next": "16"}}}, "web/out/index.html --run"),
    ],
)
def test_the_run_line_fits_the_project(files, line, project):
    app = {"web/index.html": module("App.vue"), "web/App.vue": "", "web/package.json": {"scripts": {"build": "x"}}}
    with pytest.raises(mcpfold.InputError) as caught:
        project.build(app | files, entry="web")
    assert line in caught.value.hint


def test_a_plugin_that_is_not_known_is_a_warning(project):
    [finding] = project.build(APP | {"main.ts": ""} | vite("{}", "vite-plugin-tides")).report.warnings
    assert (finding.path, finding.place.marked) == ("vite.config.ts", "vite-plugin-tides")


def test_only_the_public_env_values_that_are_read_arrive(project, witness, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    files = {
        ".env": f"\ufeffVITE_A=first\r\nVITE_B=b\nHOST=x\nVITE_C=${{HOST}}/c\nVITE_D=$TOKEN\nVITE_E={SECRET}\nKEY={SECRET}",
        ".env.production": "export VITE_A='second' # wins",
        "main.ts": "const { VITE_C } = import.meta.env;\n"
        "window.testResult = [import.meta.env.VITE_A, import.meta.env.VITE_B, VITE_C, typeof import.meta.env.VITE_D]",
    }
    bundle = project.build(APP | files, define={"VITE_B": "given"})
    assert witness.sandboxed(bundle.html).result == ["second", "given", "x/c", "undefined"]
    assert SECRET not in bundle.html
    assert [(finding.line, "VITE_D" in finding.message) for finding in bundle.report.warnings] == [(2, True)]


DONE_UNASKED = {
    "standard decorators": (
        {"main.ts": "const twice = f => () => 2 * f(); class A { @twice n() { return 2 } accessor m = 1 }\n"
         "window.testResult = new A().n() + new A().m"},
        5,
    ),
    "process.env": ({"main.ts": "window.testResult = [typeof process.env.X, process.env.NODE_ENV]"}, ["undefined", "production"]),
    "the order of extensions": (
        {"main.ts": "import a from './a'; import b from './b'; window.testResult = a + b"}
        | {name: f"export default '{name}'" for name in ("a.mjs", "a.js", "b.js", "b.ts")},
        "a.mjsb.js",
    ),
    "a referenced tsconfig": (
        {
            "main.ts": "import a from '~/a'; window.testResult = a",
            "lib/a.ts": "export default 1",
            "tsconfig.json": '{ "files": [], // none\n"references": [{ "path": "./node.json" }, { "path": "./web.json" },] }',
            "node.json": {"include": ["vite.config.ts"]},
            "web.json": {"include": ["**/*.ts"], "compilerOptions": {"paths": {"~/*": ["./lib/*"]}}},
        },
        1,
    ),
    **{
        f"a package's style {field}": (
            {
                "main.ts": f"import './a.css'; {COLOUR}",
                "a.css": "@import 'look';",
                "node_modules/look/package.json": {"main": "index.js", field: value},
                "node_modules/look/index.js": "",
                "node_modules/look/look.css": "p { color: red }",
            },
            "rgb(255, 0, 0)",
        )
        for field, value in {"style": "look.css", "exports": {"style": "./look.css", "default": "./index.js"}}.items()
    },
}  # fmt: skip


@pytest.mark.parametrize("what", DONE_UNASKED)
def test_what_vite_does_unasked_is_done(what, project, witness):
    files, expected = DONE_UNASKED[what]
    assert witness.sandboxed(project.build(APP | files).html).result == expected


def test_css_module_classes_collide_with_nothing(project, witness):
    files = {
        "x/s.module.css": ".title { color: red } .is-wide { composes: title; composes: box from '../y/s.module.css' }",
        "y/s.module.css": ".title { color: blue } .box { composes: plain from global; top: 3px } :global(.e) { left: 2px }",
        "main.ts": """import x from './x/s.module.css'; import { title } from './y/s.module.css';
            const look = () => (({ color, top, left }) => [color, top, left])(getComputedStyle(out));
            window.testResult = [out.className, x['is-wide'], title].map(name => (out.className = name, look()));
            window.testResult.push(x['is-wide'].split(' ').includes('plain'))""",
    }
    assert witness.sandboxed(project.build(APP | files).html).result == [
        ["rgb(0, 0, 0)", "auto", "2px"],
        ["rgb(255, 0, 0)", "3px", "auto"],
        ["rgb(0, 0, 255)", "auto", "auto"],
        True,
    ]


def test_a_missing_css_image_is_not_blamed_on_a_package(project):
    with pytest.raises(mcpfold.InputError, match=r"img/bg\.png") as caught:
        project.build(APP | css("p { background: url(img/bg.png) }"))
    assert (caught.value.place.path, "package" in caught.value.hint) == ("a.css", False)


def test_a_page_that_a_browser_can_run_keeps_its_own_process(project, witness):
    code = f"window.process = {json.dumps({'env': {'X': 1}})};\nwindow.testResult = process.env.X"
    assert witness.sandboxed(project.build({"index.html": module(), "main.js": code}).html).result == 1


@pytest.mark.parametrize("node_only", ["exports.name = 'node'", "require('./deeper.js')"])
def test_what_a_browser_field_switches_off_is_empty(node_only, project, witness):
    names = ["./no-extension", "./whole-name.js", "other", "fs"]
    manifest = {"browser": dict.fromkeys(["./no-extension.js", *names[1:]], False)}
    # A file with a map comment is one whose text goes through the plugin.
    code = f"{node_only};\n//# sourceMappingURL=index.js.map"
    package = {"package.json": manifest, "no-extension.js": code, "whole-name.js": code, "deeper.js": "require('net')"}
    package["index.js"] = f"module.exports = [{', '.join(f'require({name!r})' for name in names)}]"
    project.write({f"node_modules/pkg/{name}": content for name, content in package.items()})
    project.write({"node_modules/other/index.js": code, "node_modules/other/deeper.js": "require('net')"})
    bundle = project.build({"index.html": module("main.ts"), "main.ts": "import all from 'pkg'; window.testResult = all"})  # fmt: skip
    assert witness.sandboxed(bundle.html).result == [{}] * 4
