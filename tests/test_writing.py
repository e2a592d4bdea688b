"""Nothing that a person wrote is lost, and a page is never paired with another's metadata."""

import json
import shutil

import pytest

import mcpfold
from support import FIXTURES, page

A, B = "https://a.example", "https://b.example"
CAMERA = {"ui": {"permissions": {"camera": {}}}}


def built(project, text="one", origins=(A,)):
    return project.build({"index.html": page(text)}, meta={"connectDomains": list(origins)})


@pytest.mark.parametrize(
    "written",
    [
        CAMERA,
        {"prefersBorder": True},
        {"ui": {"csp": {"connectDomains": [B]}}, "openai/widgetCSP": {"connect_domains": [B]}},
        '{"ui": {"csp": {}},} // a slip of the hand',
        json.dumps(CAMERA).encode("utf-16"),
    ],
)
def test_hand_written_metadata_is_never_replaced(written, project):
    before = (project.write({"out.meta.json": written}) / "out.meta.json").read_bytes()
    with pytest.raises(mcpfold.OutputError, match="by hand"):
        built(project).write("out.html")
    assert ((project / "out.meta.json").read_bytes(), (project / "out.html").exists()) == (before, False)


def test_our_own_metadata_is_replaced_until_someone_adds_to_it(project):
    built(project, origins=[B]).write("out.html")
    built(project).write("out.html")
    edited = json.loads((project / "out.meta.json").read_text())
    assert edited["ui"]["csp"] == {"connectDomains": [A]}
    edited["ui"]["csp"]["connectDomains"].append(B)
    project.write({"out.meta.json": edited})
    with pytest.raises(mcpfold.OutputError, match="by hand"):
        built(project).write("out.html")
    built(project, "two", origins=[A, B]).write("out.html")
    assert "two" in mcpfold.load("out.html").html


def test_load_refuses_a_page_with_the_metadata_of_another(project):
    built(project, "one").write("one.html")
    built(project, "two").write("two.html")
    shutil.copy("two.meta.json", "one.meta.json")
    with pytest.raises(mcpfold.InputError, match=r"one\.meta\.json was not written for this one\.html"):
        mcpfold.load("one.html")


def test_load_opens_a_pair_that_was_checked_out_with_crlf(project):
    bundle = built(project)
    bundle.write("out.html")
    for name in ("out.html", "out.meta.json"):
        project.write({name: (project / name).read_bytes().replace(b"\n", b"\r\n")})
    loaded = mcpfold.load("out.html")
    assert (loaded.html, loaded.meta) == (bundle.html, bundle.meta)


@pytest.mark.parametrize("name", ["card", "dashboard"])
def test_a_pair_from_release_0_1_opens_and_can_be_rebuilt(name, project):
    shutil.copytree(FIXTURES / "released", project / "dist")
    loaded = mcpfold.load(f"dist/{name}.html")
    assert loaded.data == (project / f"dist/{name}.html").read_bytes()
    assert loaded.meta == json.loads((project / f"dist/{name}.meta.json").read_text())
    assert mcpfold.check(f"dist/{name}.html").errors == []
    built(project).write(f"dist/{name}.html")
    assert mcpfold.load(f"dist/{name}.html").meta["ui"]["csp"] == {"connectDomains": [A]}
