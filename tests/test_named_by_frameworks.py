"""Files that a framework or a library names outside an import."""

import shutil

import pytest

from support import check, module, page, png, script

SECRET = "hunter2"


def embedded(project, files):
    return {file.path for file in project.build(files, check=False).embedded}


def test_next_brings_its_route_data_and_listed_chunks_but_no_legacy_or_stale_script(project):
    chunks = "_next/static/chunks/"
    body = f"""<script src=/{chunks}main.js></script><script nomodule src=/{chunks}legacy.js></script>
      <script>self.__next_f = []; window.all = ["static/chunks/main.js", "static/chunks/legacy.js"]</script>"""
    kept = {
        "index.txt": "1:null",
        "about.txt": f'1:"/{chunks}about.js"',
        "about/__next._tree.txt": "0:{}",
        "_next/data/build/post.json": "{}",
        f"{chunks}main.js": "window.once = 1",
        f"{chunks}about.js": 'load(["static/chunks/lazy.css"])',
        f"{chunks}lazy.css": "p{}",
    }
    left = dict.fromkeys(("notes.txt", "about.json", f"{chunks}legacy.js", f"{chunks}stale.js"), SECRET)
    assert embedded(project, {"index.html": page(body), "about.html": page(), **kept, **left}) == kept.keys()
    assert project.build(check=False).html.count("window.once") == 1


@pytest.mark.parametrize(
    ("sign", "names"),
    [
        ("window.__NUXT__ = {}", {"_payload.json", "a/b/_payload.json", "_nuxt/builds/meta/1-a.json"}),
        ("__sveltekit_1q = {}", {"a/__data.json", "_app/version.json"}),
        ("window.plain = {}", set()),
    ],
)
def test_route_data_counts_only_for_the_framework_that_wrote_the_page(sign, names, project):
    others = ("_payload.json", "a/b/_payload.json", "_nuxt/builds/meta/1-a.json", "a/__data.json", "_app/version.json")
    files = {"index.html": page(f"<script>{sign}</script>"), **dict.fromkeys((*others, "a/rows.json"), "{}")}
    assert embedded(project, files) == names


def test_an_attribute_names_a_module_only_if_the_page_imports_an_unknown_one(project):
    island = "<x-island component-url=/a.js label=b.js></x-island><a href=/b.js></a>"
    files = {"index.html": page(island), "a.js": "export default 1", "b.js": SECRET}
    assert embedded(project, files) == set()
    assert embedded(project, {"index.html": page(f"{island}<script>import(window.url)</script>")}) == {"a.js"}


@pytest.mark.parametrize(
    "start",
    [
        "<script id=entry data-src=/app/main.js>System.import(entry.getAttribute('data-src'))</script>",
        "<script>System.import('./app/main.js')</script>",
        "<script type=systemjs-module src=app/main.js></script>",
        """<script type=systemjs-importmap>{"imports": {"app": "./app/main.js"}}</script><script>System.import("app")</script>""",
    ],
)
def test_a_systemjs_build_works(start, project, npm, witness):
    main = """System.register(["./one.js"], (_, context) => { let one; return {setters: [all => one = all.n],
      execute: () => context.import("./two.js").then(two => window.testResult = [one, two.n])} })"""
    files = {
        "index.html": page(f"<script src=s.js></script>{start}"),
        "s.js": (npm("loaders") / "systemjs/dist/s.min.js").read_bytes(),
        "app/main.js": main,
        "app/one.js": "System.register([], give => ({execute() { give('n', 1) }}))",
        "app/two.js": "System.register([], give => ({execute() { give('n', 2) }}))",
    }
    outcome = witness.sandboxed(project.build(files, check=False).html)
    assert (outcome.result, outcome.blocked) == ([1, 2], set()), outcome.errors


MARKER = """L.marker([0, 0]).addTo(L.map("map").setView([0, 0], 1));
  await Promise.all([...document.images].map(image => image.decode()));
  window.testResult = [...document.images].map(image => image.naturalWidth).sort()"""
MAP = "<div id=map style='height:200px'></div>"


def leaflet_page(folder):
    return module(
        body=f"{MAP}<script src={folder}/leaflet.js></script>", head=f"<link rel=stylesheet href={folder}/leaflet.css>"
    )


def assert_shows_the_marker(witness, bundle):
    outcome = witness.sandboxed(bundle.html)
    assert (outcome.result, outcome.blocked) == ([25, 41], set()), outcome.errors


@pytest.mark.parametrize("package", ["leaflet", "leaflet-1.7"])
def test_prebuilt_leaflet_keeps_its_marker(package, project, npm, witness):
    shutil.copytree(npm("loaders") / package / "dist", project / "lib")
    assert_shows_the_marker(witness, project.build({"index.html": leaflet_page("lib"), "main.js": MARKER}))


def test_vendored_leaflet_keeps_its_marker(project, npm, cdn, witness):
    dist = npm("loaders") / "leaflet/dist"
    cdn.routes |= {f"/l@1/{path.relative_to(dist).as_posix()}": path.read_bytes() for path in dist.rglob("*.*")}
    files = {"index.html": leaflet_page(f"{cdn.origin}/l@1"), "main.js": MARKER, "marker-icon.png": png(1)}
    assert_shows_the_marker(witness, project.build(files, vendor=True))


def test_leaflet_from_source_keeps_its_marker(project, npm, witness):
    shutil.copytree(npm("loaders") / "leaflet", project / "node_modules/leaflet")
    code = f'import L from "leaflet"; import "leaflet/dist/leaflet.css"; {MARKER}'
    assert_shows_the_marker(witness, project.build({"ui/index.html": module(body=MAP), "ui/main.js": code}, "ui"))


def test_a_modules_own_url_is_no_request_for_it(project):
    files = {"index.html": module(), "main.js": "console.log('modulepreload', import.meta.url)"}
    assert project.build(files).html.count("<script") == 1


def test_the_chunk_loader_of_a_next_export_with_no_lazy_chunk_needs_no_run(project):
    loader = """window.load=function(e){let t="/_next/"+e;if(!t.endsWith(".css"))throw Error(`can't infer type of \
chunk from URL ${t}`);let o=document.createElement("link");o.rel="stylesheet",o.href=t,document.head.append(o)};"""
    files = {
        "index.html": page(
            '<script src="/_next/static/chunks/turbopack.js"></script><script>history.pushState(0, "", "/a")</script>'
        ),
        "_next/static/chunks/turbopack.js": "window.a=1,window.b=2;" * 100 + loader,
    }
    findings = project.build(files, strict=True, browser=False).report.findings
    assert [(f.severity, f.package) for f in findings if f.blocked == "self"] == [("note", "turbopack")]
    assert not check(script(files["_next/static/chunks/turbopack.js"]), browser=False).ok
