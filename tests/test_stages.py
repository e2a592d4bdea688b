"""Each stage of the fold, run alone on the value that the one before it gives."""

import dataclasses

import pytest

from mcpfold.discover import chains, survey
from mcpfold.discover.assets import Placing
from mcpfold.discover.cargo import Cargo, Way, carry
from mcpfold.discover.job import Job
from mcpfold.discover.markup import discover
from mcpfold.discover.modules import Modules, link_modules
from mcpfold.discover.survey import Survey
from mcpfold.discover.wanted import Wanted
from mcpfold.emit import markup
from mcpfold.emit.page import emit
from mcpfold.emit.plan import make_plan
from mcpfold.emit.tags import state_edits
from mcpfold.link.service import Service
from mcpfold.site.files import Site
from mcpfold.site.inputs import Inputs
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan.document import Document
from mcpfold_lint.scan.page import scan_page
from mcpfold_lint.source import Source
from mcpfold_lint.urls import OWN_ORIGIN
from support import png


@pytest.fixture
def job(project):
    with Service() as esbuild:
        yield Job(Site(project.root.resolve(), Inputs()), esbuild)


@pytest.fixture
def graph_of(project, job):
    def graph_of(html, **files):
        project.write({name.replace("_", "."): data for name, data in files.items()})
        return discover(job, Document(Source("index.html", html.encode())), OWN_ORIGIN + "/index.html")

    return graph_of


def draft_of(graph, cargo=None):
    return state_edits(graph, {}, Modules(), cargo or Cargo())


def wanted(name, kind):
    return Wanted(f"{OWN_ORIGIN}/{name}", kind, "a test")


def test_discover_lists_what_the_markup_names_and_changes_no_element(graph_of):
    html = "<link rel=icon href=a.png><link rel=stylesheet href=a.css><script defer src=a.js></script>"
    graph = graph_of(html, a_css="@import 'b.css';", b_css="p{mask:url(a.png)}", a_png=png(1), a_js="1")
    placings = {asset.file.key: asset.placing for asset in graph.assets}
    assert placings == dict.fromkeys(("/a.js", "/a.css", "/b.css"), Placing.INLINE) | {"/a.png": Placing.STAND_IN}
    assert [(tag.code.data, tag.is_deferred) for tag in graph.classics] == [(b"1", True)]
    assert [element.get("rel") for element in graph.dropped] == ["icon"]
    assert graph.classics[0].element.attributes == {"defer": "", "src": "a.js"}
    with pytest.raises(dataclasses.FrozenInstanceError):
        graph.dropped[0].tag = "b"


@pytest.mark.parametrize(("second", "is_shared"), [("console.log(2)", False), ("import './s.js'", True)])
def test_modules_get_a_registry_only_when_they_share_one(second, is_shared, graph_of, job):
    html = "<script type=module src=a.js></script><script type=module src=b.js></script>"
    modules = link_modules(job, graph_of(html, a_js="import './s.js'", b_js=second, s_js="window.shared = 1"), ())
    assert (modules.registry is not None) is is_shared
    assert sum(program.code.data.count(b"window.shared") for program in modules.programs) == 1


def test_each_file_is_carried_in_the_form_that_its_use_needs(graph_of, job):
    files = {"a_css": "p{}", "b_css": "b{}", "c_js": "1", "m_js": "export {}", "w_js": "2", "d_json": "3"}
    graph = graph_of("<link rel=stylesheet href=a.css>", **files)
    requests = [
        *(wanted(name, None) for name in ("a.css", "b.css", "c.js", "m.js", "d.json")),
        wanted("w.js", Kind.WORKER),
    ]
    empty = Cargo()
    cargo = carry(job, graph, Modules(), empty, requests)
    ways = [Way.ALREADY_THERE, Way.STYLE, Way.SCRIPT, Way.MODULE, Way.AS_IT_IS, Way.WORKER]
    assert [item.way for item in cargo.items.values()] == ways
    assert (cargo.lacking(requests), empty.lacking(requests)) == ([], requests)


def test_the_scanner_reads_through_the_stated_edits(graph_of):
    graph = graph_of("<script src=a.js></script>", a_js="fetch('https://a.example/')")
    assert [load.url for load in scan_page(graph.document).requested] == ["a.js"]
    assert "https://a.example/" in [load.url for load in scan_page(draft_of(graph).document).requested]


def test_a_survey_finds_files_and_only_new_code_needs_another(graph_of, job):
    graph = graph_of("<script>fetch('d.json')</script>", d_json='{"a": 1}', c_js="1")
    draft = draft_of(graph)
    survey = Survey(job, graph, draft.modules, frozenset(), draft.document, draft.embedded)
    missing = survey.missing_after_scan(draft.cargo)
    assert [each.url for each in missing] == [OWN_ORIGIN + "/d.json"]
    with_data = carry(job, graph, draft.modules, draft.cargo, missing)
    with_code = carry(job, graph, draft.modules, with_data, [wanted("c.js", Kind.SCRIPT)])
    assert survey.missing_after_scan(with_data) == []
    assert state_edits(graph, {}, draft.modules, with_data).code == draft.code
    assert state_edits(graph, {}, draft.modules, with_code).code != draft.code


@pytest.mark.parametrize(("width", "is_shared"), [(2, False), (2000, True)])
def test_the_plan_shares_a_file_whose_repeats_outweigh_the_helper(width, is_shared, graph_of):
    draft = draft_of(graph_of("<img src=a.png><img src=a.png>", a_png=png(width)))
    plan = make_plan(draft, scan_page(draft.document, draft.embedded))
    assert ("/a.png" in plan.table, bool(plan.embedded.helpers)) == (is_shared, is_shared)


def test_an_offset_in_the_emitted_page_traces_to_its_source(graph_of, job):
    draft = draft_of(graph_of("<p>a</p><script src=a.js></script>", a_js="'</script>';\n  marked()"))
    html = emit(job, make_plan(draft, scan_page(draft.document, draft.embedded)))
    at = html.data.index(b"marked")
    assert str(html.span(at, at + 6).place()) == "a.js:2:3"


def test_patches_keep_their_order_where_they_meet():
    document = Document(Source("a.html", b"<meta name=a><img src=a>"))
    meta, image = (element for element in document.elements if element.attributes)
    page = markup.patched(document, {image: [b"4", b"5"], meta: [b"2"]}, [b"1"], [b"3"], [b"6"])
    assert page.data == b"<head>123456"


def chain(length, guard=""):
    link = "document.head.append(Object.assign(document.createElement('script'), {src: '%d.js'}))"
    scripts = {f"{number}.js": f"{guard * (number == 8)}{link % (number + 1)}" for number in range(length)}
    first = "<script>const isDebug = false</script><script src=0.js></script>"
    return {"index.html": first, **scripts, f"{length}.js": "fetch('last.json')", "last.json": "{}"}


@pytest.mark.parametrize(("guard", "last"), [("", "last.json"), ("if (isDebug) ", "8.js")])
def test_a_chain_of_scripts_gives_what_a_scan_for_each_link_gives(guard, last, project, monkeypatch):
    bundle = project.build(chain(12, guard), cache=False)
    monkeypatch.setattr(chains, "ROUNDS_THAT_SHOW_ONE", 99)
    assert bundle[:4] == project.build(cache=False)[:4]
    names = [file.path for file in bundle.embedded]
    assert (last in names, "9.js" in names) == (True, not guard)


def test_a_longer_chain_takes_no_more_scans_of_the_page(project, monkeypatch):
    scans, scan = [], survey.scan_page
    monkeypatch.setattr(survey, "scan_page", lambda *given: scans.append(1) or scan(*given))
    counts = []
    for length in (10, 30):
        scans.clear()
        project.build(chain(length), cache=False)
        counts.append(len(scans))
    assert 0 < counts[0] == counts[1]
