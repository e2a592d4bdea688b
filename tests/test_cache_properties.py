"""However a project changes, a cached build and a rebuild in a kept esbuild are what a cold build is."""

import json
import random
import shutil

import pytest

import mcpfold
from mcpfold import api, pipeline
from mcpfold.link.head_start import HeadStart
from mcpfold.link.kept_service import KeptService
from mcpfold.link.service import Service
from mcpfold.live import LiveBuild
from mcpfold.options import Options
from mcpfold.site.inputs import Inputs
from support import module, png, posix_only

IMPORTS = ["./a", "./b.js", "./link/c", "./folder", "@/d", "#e", "pkg", "pkg/sub", "out/f", "./look.css"]
PATHS = [{"compilerOptions": {"paths": {"@/*": targets}}} for targets in (["./x/*", "./y/*"], ["./y/*"], ["../far/*"])]
START = {
    "ui/index.html": module("main.ts", "<img src=logo.png>"),
    "ui/main.ts": "".join(f"import '{name}';" for name in IMPORTS) + "console.log(import.meta.env.VITE_A)",
    "ui/tsconfig.json": '{\n// "extends": "./old.json",\n"extends": "./base.json"}',
    "ui/base.json": PATHS[0],
    "ui/package.json": {"imports": {"#e": "./x/e.js"}},
    "ui/look.css": "@import 'pkg/look.css';",
    "ui/public/logo.png": png(1),
    "node_modules/pkg/package.json": {"module": "esm/index.js", "main": "index.js"},
    "node_modules/pkg/look.css": "p { top: 0 }",
    "node_modules/out/package.json": {"exports": {"./*": "./link/*.js"}},
}
MODULES = ["ui/a.ts", "ui/b.ts", "ui/folder/index.ts", "ui/y/d.ts", "far/d.ts", "ui/x/e.js", "ui/y/e.js"]
MODULES += ["ui/one/c.js", "ui/two/c.js", "node_modules/out/one/f.js", "node_modules/out/two/f.js"]
MODULES += ["node_modules/pkg/index.js", "node_modules/pkg/other.js", "node_modules/pkg/sub/index.js"]
RIVALS = ["ui/a.js", "ui/a.mjs", "ui/b.js", "ui/folder.ts", "ui/folder/index.js", "ui/x/d.ts", "ui/x/d/index.ts"]
RIVALS += ["node_modules/pkg/esm/index.js", "node_modules/pkg/sub.js", "ui/node_modules/pkg/index.js", "ui/one/c.mjs"]
SETTINGS = {
    "ui/base.json": PATHS,
    "ui/tsconfig.json": [START["ui/tsconfig.json"], PATHS[1], {"files": [], "references": [{"path": "./base.json"}]}],
    "ui/package.json": [{"imports": {"#e": f"./{folder}/e.js"}} for folder in "xy"],
    "ui/folder/package.json": [{"main": "../y/e.js"}, {}],
    "node_modules/pkg/package.json": [{"main": "other.js"}, {"browser": {"./index.js": "./other.js"}}, {"sideEffects": False}],
    "node_modules/pkg/sub/package.json": [{"main": "../other.js"}, {}],
    "node_modules/pkg/look.css": ["p { top: 1px }", "p { top: 2px }"],
    "ui/.env": ["VITE_A=1", "VITE_A=2"],
    "ui/vite.config.js": ["export default { resolve: { alias: { pkg: 'x' } } }", "export default {}"],
    "ui/logo.png": [png(2), png(3)],
    "ui/index.meta.json": [{"prefersBorder": True}],
}  # fmt: skip
LINKS = ["ui/link", "node_modules/out/link"]


def code(name, draw):
    return f"console.log({json.dumps(name)}, {draw.randrange(10)});" + draw.choice(["", "alert(1)"])


def lay_out(project, draw):
    project.write(START | {name: code(name, draw) for name in MODULES})
    for link in LINKS:
        (project / link).symlink_to("one")


def mutate(project, draw):
    name = draw.choice([*RIVALS, *RIVALS, *SETTINGS, *SETTINGS, *LINKS, *LINKS, *MODULES[::2]])
    path = project / name
    if name in LINKS:
        other = "two" if path.readlink().name == "one" else "one"
        path.unlink()
        path.symlink_to(other)
    elif path.exists() and name not in (*START, *MODULES) and draw.random() < 0.6:
        path.unlink()
    else:
        project.write({name: draw.choice(SETTINGS[name]) if name in SETTINGS else code(name, draw)})
    return name


def outcome(build):
    try:
        return build()
    except mcpfold.Error as error:
        return str(error)


@posix_only
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.large) for seed in range(1, 12))])
def test_a_cached_build_is_the_cold_one(seed, project, monkeypatch):
    draw, history, links, build = random.Random(seed), [], [], Service.build
    monkeypatch.setattr(Service, "build", lambda *given: links.append(1) or build(*given))
    lay_out(project, draw)
    assert project.build(entry="ui").report.ok
    for _ in range(25):
        history.append(mutate(project, draw))
        cold = outcome(lambda: project.build(entry="ui", cache=False))
        assert outcome(lambda: project.build(entry="ui")) == cold, history
        # The comparison would prove nothing if the cache were not in use.
        links.clear()
        assert outcome(lambda: project.build(entry="ui")) == cold
        assert isinstance(cold, str) or not links, history


@posix_only
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.large) for seed in range(1, 4))])
def test_a_rebuild_is_the_cold_build_and_no_change_is_missed(seed, project):
    draw, history, inputs = random.Random(seed), [], Inputs()
    lay_out(project, draw)
    with KeptService() as service:
        before = outcome(lambda: rebuild(project, inputs, service))
        for _ in range(25):
            assert not inputs.has_changed()
            history.append(mutate(project, draw))
            cold = outcome(lambda: project.build(entry="ui", cache=False))
            assert cold == before or inputs.has_changed(), history
            inputs = Inputs()
            before = outcome(lambda inputs=inputs: rebuild(project, inputs, service))
            assert before == cold, history


def rebuild(project, inputs, service):
    return pipeline.build(project / "ui", Options(), inputs, esbuild=service)


def test_a_failed_build_knows_the_file_that_it_waits_for(project):
    project.write({"ui/index.html": module(), "ui/main.js": "import './util/new.js'; import 'pkg'"})
    for awaited in ("ui/util/new.js", "node_modules/pkg/index.js"):
        inputs = Inputs()
        with Service() as service, pytest.raises(mcpfold.InputError):
            rebuild(project, inputs, service)
        assert {str(project / "ui"), str(project.root)} <= inputs.folders_to_watch()
        project.write({"ui/notes.txt": awaited, "ui/unused.js": awaited})
        assert not inputs.has_changed()
        project.write({awaited: ""})
        assert inputs.has_changed()


def test_a_kept_esbuild_that_died_is_started_again(project):
    project.write({"ui/index.html": module("main.ts"), "ui/main.ts": "console.log(1)"})
    with KeptService() as service:
        first = rebuild(project, Inputs(), service)
        service.start().kill()
        service.start().wait()
        assert rebuild(project, Inputs(), service) == first


def test_an_import_that_cannot_be_recorded_is_not_cached(project):
    files = {"index.html": module(), "main.js": "import { load } from 'pkg'; window.load = load"}
    files |= {"node_modules/pkg/index.js": "export const load = name => require(`./words/${name}.js`)"}
    project.build(files | {"node_modules/pkg/words/en.js": "exports.a = 'first'"})
    shutil.copy(project / "node_modules/pkg/words/en.js", project / "node_modules/pkg/words/fresh.js")
    assert "fresh" in project.build().html


@pytest.fixture
def head_starts_used(monkeypatch):
    used, finish = [], HeadStart.finish
    monkeypatch.setattr(HeadStart, "finish", lambda *given: used.append(finish(*given)) or used[-1])
    return used


def edit_own_code(project, draw):
    name = draw.choice(["ui/a.ts", "ui/b.ts", "ui/folder/index.ts"])
    endings = ["", "", "", "import 'pkg/sub'", "import '../far/d'", "fetch('https://a.example')", "if ("]
    project.write({name: code(name, draw) + ";" + draw.choice(endings)})
    return name


@posix_only
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.large) for seed in range(1, 6))])
def test_a_link_that_was_begun_ahead_is_the_cold_one(seed, project, head_starts_used):
    draw, history = random.Random(seed), []
    lay_out(project, draw)
    with KeptService() as esbuild:
        live = LiveBuild(project / "ui", Options(), esbuild)
        for _ in range(40):
            cold = outcome(lambda: api.fold(project / "ui", Options(cache=False)))
            assert outcome(lambda: live.current().bundle) == cold, history
            esbuild.get_ready()
            # This build gives the other esbuild the time to read the folders as they are before the change.
            outcome(lambda: api.fold(project / "ui", Options(cache=False)))
            history += [draw.choice([edit_own_code, edit_own_code, mutate])(project, draw) for _ in range(draw.choice([1, 1, 2]))]  # fmt: skip
    assert head_starts_used


@pytest.mark.parametrize(
    ("change", "is_used"),
    [
        ({}, True),
        ({"a.ts": "console.log('rival')"}, False),
        ({"node_modules/pkg/index.js": "export const greet = () => console.log('updated')"}, False),
        ({"node_modules/pkg/package.json": {"type": "module", "main": "other.js"}}, False),
        ({"tsconfig.json": {"compilerOptions": {"useDefineForClassFields": False}}}, False),
        ({"main.ts": "import './a'; import './late'"}, False),
    ],
)
def test_a_head_start_is_used_only_after_an_edit_of_the_apps_own_code(change, is_used, project, head_starts_used):
    main = "import { greet } from 'pkg'; import './a'; greet(new (class { field = 1 })(), %d)"
    package = {"package.json": {"type": "module"}, "index.js": "export const greet = console.log", "other.js": "export const greet = console.info"}  # fmt: skip
    project.write({f"node_modules/pkg/{name}": content for name, content in package.items()})
    project.write({"index.html": module("main.ts"), "main.ts": main % 1, "a/index.js": "console.log('a')"})
    project.write({"tsconfig.json": {}, "late.ts": "console.log('late')"})
    with KeptService() as esbuild:
        live = LiveBuild(project.root, Options(), esbuild)
        first = live.current().bundle
        esbuild.get_ready()
        assert first == project.build(cache=False)
        project.write({"main.ts": main % 2} | change)
        assert (live.current().bundle, bool(head_starts_used)) == (project.build(cache=False), is_used)
