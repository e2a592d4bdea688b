"""A cached result is used only when a fresh one would be the same."""

import os

import pytest

import mcpfold
import mcpfold.pipeline
from mcpfold import cache
from mcpfold.site.inputs import Inputs
from support import module, png, script

APP = {
    "ui/index.html": module("main.ts", "<img src=logo.png>"),
    "ui/main.ts": "import a from './a'; import p from 'pkg'; import t from '@/t'; console.log(a, p, t); new Image().src = `img/${name}.png`; fetch(name); alert(1)",
    "ui/a.js": "export default 'first'",
    "ui/tsconfig.json": {"compilerOptions": {"paths": {"@/*": ["./x/*", "./y/*"]}}},
    "ui/x/other.ts": "",
    "ui/y/t.ts": "export default 'first'",
    "ui/img/a.png": png(1),
    "ui/public/logo.png": png(2),
    "node_modules/pkg/package.json": {"main": "index.js"},
    "node_modules/pkg/index.js": "export default 'first'",
    "node_modules/pkg/other.js": "export default 'other'",
}
CHANGES = {
    "same size and time": {"ui/a.js": "export default 'FIRST'"},
    "a file that was absent": {"ui/index.meta.json": {"prefersBorder": True}},
    "a file that now shadows another": {"ui/logo.png": png(3)},
    "a new match of a pattern": {"ui/img/b.png": png(4)},
    "a preferred extension": {"ui/a.mjs": "export default 'second'"},
    "an earlier alias": {"ui/x/t.ts": "export default 'second'"},
    "a package's code": {"node_modules/pkg/index.js": "export default 'FIRST'"},
    "a package's manifest": {"node_modules/pkg/package.json": {"main": "other.js"}},
    "a nearer package": {"ui/node_modules/pkg/index.js": "export default 'nearer'"},
}


@pytest.fixture
def builds(monkeypatch):
    """Counts the builds that were really done."""
    done, real = [], mcpfold.pipeline.build_entry
    monkeypatch.setattr(mcpfold.pipeline, "build_entry", lambda *given: done.append(1) or real(*given))
    return done


@pytest.fixture
def warm(project, builds):
    project.write(APP)
    return project.build(entry="ui")


def test_an_unchanged_app_is_not_built_again(warm, project, builds):
    again = project.build(entry="ui")
    assert (again, str(again.report), len(builds)) == (warm, str(warm.report), 1)
    assert [finding.place for finding in again.report.findings] == [finding.place for finding in warm.report.findings]


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_seen(change, warm, project):
    times = {name: (project / name).stat().st_mtime_ns for name in CHANGES[change] if (project / name).exists()}
    project.write(CHANGES[change])
    for name, modified in times.items():
        os.utime(project / name, ns=(modified, modified))
    assert project.build(entry="ui") == project.build(entry="ui", cache=False) != warm


def test_options_are_part_of_the_key(warm, project):
    with pytest.raises(mcpfold.CheckFailed):
        project.build(entry="ui", strict=True)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-5], lambda data: data.replace(b"first", b"FIRST"), lambda data: b""]
)
def test_a_damaged_entry_is_ignored(damage, warm, project):
    (entry,) = (cache.folder() / "results").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert project.build(entry="ui") == warm


def test_the_cache_is_bounded_and_outside_the_project(project, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", 3)
    for number in range(6):
        mcpfold.check(project.write({f"{number}.html": script("1")}) / f"{number}.html")
    assert len(list((cache.folder() / "results").iterdir())) == 3
    assert len(project.names()) == 6


def test_a_cache_that_cannot_be_written_says_so_once(project, monkeypatch, caplog):
    monkeypatch.setenv("MCPFOLD_CACHE_DIR", str(project.write({"a.html": script("1")}) / "a.html"))
    assert [mcpfold.check("a.html").ok for _ in range(2)] == [True, True]
    assert ["MCPFOLD_CACHE_DIR" in message for message in caplog.messages] == [True]


def test_a_variable_that_was_read_is_an_input(monkeypatch):
    inputs = Inputs()
    assert (inputs.variable("MCPFOLD_EXAMPLE"), inputs.has_changed(), inputs.folders_to_watch()) == ("", False, set())
    monkeypatch.setenv("MCPFOLD_EXAMPLE", "set")
    assert inputs.has_changed()
