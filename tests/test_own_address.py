"""A folded page has the address and the history that a web server would have given it, in every mount."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcpfold
from mcpfold.emit import address
from mcpfold_lint.scan.js.tree import Script
from mcpfold_lint.source import Source
from support import blocked, module, page, rules, script
from witness import MOUNTS

TOOLS = """
const pause = () => new Promise((go) => setTimeout(go, 50));
const next = (type) => new Promise((go) => addEventListener(type, go, { once: true }));
const here = () => location.href.slice(location.origin.length);
if (document.readyState !== "complete") await next("load");
await pause();
"""


def app(code, body="", head="", **files):
    return {"index.html": module(body=body, head=head), "main.js": f"(async () => {{ {TOOLS} {code} }})()", **files}


IN_EVERY_MOUNT = {
    "paths-queries-and-state": app("""
        const seen = [here(), history.state];
        history.pushState({ n: 1 }, "", "/ports/oban?tide=high#now");
        seen.push(location.pathname, location.search, location.hash, history.state, document.URL === location.href);
        history.replaceState({ n: 2 }, "", "../mull");
        seen.push(here(), new URL("x", document.baseURI).pathname, `${location}` === location.href);
        history.back();
        seen.push(here(), (await next("popstate")).state, here());
        history.forward();
        seen.push((await next("popstate")).state, here());
        try { history.pushState(null, "", "https://other.test/"); } catch (error) { seen.push(error.name); }
        window.testResult = seen;
    """),
    "fragments": app("""
        const seen = [];
        addEventListener("popstate", () => seen.push(["popstate", here()]));
        addEventListener("hashchange", (event) => seen.push([new URL(event.oldURL).hash, new URL(event.newURL).hash]));
        const steps = [
          () => (location.hash = "a"), () => (location.hash = "a"), () => link.click(), () => (window.location = "#c"),
          () => location.replace("#d"), () => location.assign("/#a"), () => history.go(-2), () => (location.hash = ""),
        ];
        for (const step of steps) {
          const count = seen.length;
          step();
          for (let tries = 0; tries < 6 && seen.length < count + 2; tries++) await pause();
          seen.push(here(), document.querySelector(":target")?.id);
        }
        window.testResult = seen;
    """, "<a id=link href=#b>b</a><p id=a></p><p id=b></p>"),
    "parts-of-links": app("""
        history.pushState(null, "", "/docs/intro");
        const made = Object.assign(document.createElement("a"), { href: "next" });
        made.search = "?a=1";
        const { pathname, search, hash, origin } = link;
        window.testResult = [pathname, search, hash, origin === location.origin, made.href.slice(origin.length)];
    """, "<a id=link href='setup?os=linux#top' target=_blank>setup</a>"),
}  # fmt: skip

CASES = {
    "aliases": app("""
        history.pushState(null, "", "/here");
        const view = document.defaultView, owner = { view }, { location: renamed } = window;
        const byDefault = ({ location } = globalThis) => location;
        let assigned; ({ location: assigned } = document);
        const all = [view.location, owner.view.location, owner?.view["location"], (() => self)().location, renamed,
                     byDefault(), assigned, document.body.ownerDocument.location, { location }.location];
        window.testResult = [all.map((each) => each.pathname), new Set(all).size, location instanceof Location];
    """),
    "patterns-with-no-value-beside-them": app("""
        history.pushState(null, "", "/here?q");
        const path = ({ location }) => location.pathname, query = ({ view: { location: at = null } }) => at?.search;
        const seen = [path(window), path({ location: { pathname: "data" } }), query({ view: document })];
        for (const { location } of [window]) location.hash = "x";
        window.testResult = [...seen, here()];
    """),
    "data-with-a-location-key": app("""
        const event = { location: { href: "a", search: () => 1 } }, bare = Object.assign(Object.create(null), event);
        const reads = [], watched = new Proxy(event, { get: (target, name) => (reads.push(name), target[name]) });
        const local = (location) => { location = location + "!"; return { location }; };
        class Place { location = "c"; where() { return this.location; } static location() { return this.name.length > 0; } }
        const nothing = JSON.parse("null"), { location: taken, ...rest } = { location: 1, other: 2 };
        const moved = { location: "x" }; moved.location = "y"; moved.location += "z";
        window.testResult = [location.pathname, event.location.href, event.location.search(), bare.location.href,
          watched.location.href, reads, local("b"), new Place().where(), Place.location(), nothing?.a.location.href,
          nothing?.a["location"], taken, rest, moved, delete moved.location, "location.href", /location/.source];
    """),
    "only-an-alias-navigates": {"index.html": script("const w = window; onload = () => { w.location = '#x'; window.testResult = [history.state, document.querySelector(':target').id, w.location + ''].map(String).map(t => t.slice(-3)) }") + "<p id=x>"},
    "only-a-link-is-read": {"index.html": page("<iframe src='sub/child.html'></iframe><script>onmessage = e => window.testResult = e.data</script>"), "sub/child.html": page("<a id=link href=next.html target=_blank></a><script>parent.postMessage(link.pathname, '*')</script>")},
    "no-semicolons": {"index.html": script("var a = 1\nlocation.hash = 'x'\nif (!a) a = 2\nelse window.location.hash = 'y'\nwindow.testResult = [a, location.pathname, location.hash]")},
    "handlers-and-run-time-scripts": {
        "index.html": page("<button id=go onclick=\"location.href = '#x'; return false\"></button><script>go.click(); document.head.append(Object.assign(document.createElement('script'), {src: 'late.js'}))</script>"),
        "late.js": "window.testResult = [location.pathname, location.hash]",
    },
    "base-tag": {
        "index.html": page("<script src=a.js></script>", "<base href='/static/'>"),
        "static/a.js": "history.pushState(null, '', 'x/y'); const base = document.querySelector('base'); window.testResult = [location.pathname, new URL(document.baseURI).pathname, base.getAttribute('href'), base.href === document.baseURI]",
    },
    "relative-request-follows-the-address": app("""
        const get = async (url) => (await fetch(url)).json();
        const seen = [await get("d.json"), await get("/sub/d.json")];
        history.pushState(null, "", "/sub/");
        window.testResult = [...seen, await get("d.json"), new URL((await fetch("d.json?v=1")).url).search];
    """, **{"d.json": "1", "sub/d.json": "2"}),
    "message-to-itself": app("""
        postMessage(1, "*");
        window.testResult = [(await next("message")).origin === location.origin];
    """),
    "frame-keeps-its-query": {
        "index.html": page("<iframe src='sub/child.html?n=3'></iframe><script>onmessage = e => window.testResult = e.data</script>"),
        "sub/child.html": script("parent.postMessage(location.pathname + location.search, '*')"),
    },
    "router-that-listens-last": app("""
        addEventListener("click", (event) => { if (!event.defaultPrevented) { event.preventDefault(); history.pushState(null, "", event.target.href); } });
        link.click();
        window.testResult = here();
    """, "<a id=link href=/about>about</a>"),
}  # fmt: skip


def assert_same(project, witness, files, mounts):
    bundle = project.build(files)
    expected = witness.served(project.root).result
    assert expected is not None
    for mount in mounts:
        got = witness.sandboxed(bundle.html, mount=mount)
        assert (got.result, got.blocked) == (expected, set()), (mount, got.errors)
    assert blocked(mcpfold.check_html(bundle.html, meta=bundle.meta)) == set()


@pytest.mark.parametrize("name", IN_EVERY_MOUNT)
def test_every_mount(name, project, witness):
    assert_same(project, witness, IN_EVERY_MOUNT[name], MOUNTS)


@pytest.mark.parametrize("name", CASES)
def test_case(name, project, witness):
    assert_same(project, witness, CASES[name], ["srcdoc"])


@pytest.mark.parametrize("mount", MOUNTS)
def test_what_would_end_the_view_is_stopped(mount, project, witness):
    body = """<a id=a href=about.html>a</a><a id=b href=https://other.test/ onclick="event.stopPropagation()">b</a>
        <form action=/search><button id=c></button></form><a id=d href=notes.html onclick="return false">d</a>"""
    code = """
        for (const id of "abcd") document.getElementById(id).click();
        location.href = "/login"; location.search = "?page=2"; history.back();
        Object.assign(document.createElement("a"), { href: "/detached" }).click();
        document.forms[0].submit(); open("/opened", "_self");
        await pause(); await pause();
        window.testResult = here();
    """
    got = witness.sandboxed(project.build(app(code, body), check=False).html, mount=mount, host="chatgpt")
    stopped = [text.split()[5].rstrip(",").removeprefix("https://app.mcpfold.invalid") for text in got.warnings if "mcpfold:" in text]  # fmt: skip
    assert got.result == "/"
    assert " ".join(stopped) == "/about.html https://other.test/ /search /login /?page=2 /detached /search /opened"


@pytest.mark.parametrize("mount", MOUNTS)
def test_a_script_that_was_not_rewritten_keeps_its_hash_routing(mount, project, witness):
    """A computed name hides `location` from the rewriting, as a CDN does."""
    code = """
        const real = window[["loc", "ation"].join("")];
        history.pushState(null, "", real.href.split("#")[0] + "#/a");
        const seen = [real.hash];
        real.hash = "#/b";
        await next("hashchange");
        seen.push(here());
        history.back();
        await next("hashchange");
        window.testResult = [...seen, real.hash];
    """
    assert witness.sandboxed(project.build(app(code)).html, mount=mount).result == ["#/a", "/#/b", "#/a"]


@pytest.mark.parametrize(
    ("code", "severities"),
    [
        ("import { BrowserRouter } from 'router'; show(BrowserRouter)", ["error"]),
        ("import { createBrowserRouter as make } from 'router'; make([{ path: '*' }])", ["warning"]),
        ("import { BrowserRouter, HashRouter } from 'router'; show(HashRouter)", []),
        ("import { Link } from 'router'; show(Link) // not BrowserRouter", []),
        ("import 'https://cdn.example/other.js'; class BrowserRouter {}", []),
    ],
)
def test_a_remote_router_that_routes_by_path_is_reported(code, severities, project):
    imports = '<script type="importmap">{"imports": {"router": "https://cdn.example/react-router@7"}}</script>'
    bundle = project.build({"index.html": f"{imports}<script type=module>{code}</script>"}, check=False)
    meta = {"ui": {"csp": {"resourceDomains": ["https://cdn.example"]}}}
    findings = mcpfold.check_html(bundle.html, meta=meta).findings
    assert [finding.severity for finding in findings if finding.rule == "remote-router"] == severities


@pytest.mark.parametrize("mount", ["srcdoc", "write", "url"])
def test_messages_of_a_host_of_the_same_origin_come_from_the_host(mount, project, witness):
    code = """
        const host = Object.assign(parent.document.createElement("script"), { text: "frames[0].postMessage(1, '*')" });
        parent.document.body.append(host);
        window.testResult = [here(), (await next("message")).source === parent];
    """
    assert witness.sandboxed(project.build(app(code), check=False).html, mount=mount).result == ["/", True]


def test_a_function_sent_to_a_worker_still_runs(project, witness):
    code = """
        const work = () => postMessage(self.location.protocol);
        new Worker(URL.createObjectURL(new Blob([`(${work})()`]))).onmessage = (event) => (window.testResult = event.data);
    """
    assert witness.sandboxed(project.build(app(code), hosts=["claude"]).html, host="claude").result == "blob:"


def test_the_built_page_is_judged_as_its_source_was(project):
    code = """
        if (location.hostname === "localhost") fetch("http://localhost:8000/debug");
        const { location: { origin } } = window;
        fetch(window.location.protocol + "//api.example.test/tides");
        fetch(location.origin + "/api/ports");
        document.location.href = "/login";
    """
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"index.html": script(code)})
    again = mcpfold.check_html(project.build(check=False).html, meta={"ui": {}})
    assert (rules(again), blocked(again)) == (rules(failure.value.report), blocked(failure.value.report))
    assert ("connect-src", "https://api.example.test") in blocked(again)


@pytest.mark.parametrize(
    "code",
    [
        "const show = (event) => event.location; show({ location: 'Oban' })",
        "function f(location) { return location.href }",
        "frame.contentWindow.location.href; typeof location",
        "place.location.city; attribute.location >= 0; text.search(/x/)",
        "// location.href\nconsole.log('window.location.href')",
    ],
)
def test_a_page_that_has_no_use_for_an_address_is_left_alone(code, project):
    assert project.build({"index.html": script(code)}).html == script(code)


STATEMENTS = st.sampled_from(
    [
        "location.hash = a", "a = { location }", "b = a?.b.location.href", "f(location => location.href)",
        "var { location: c = 1 } = a", "a = `${self.location}`", "/* location.href */", "a = 'location'",
        "new a.location.href", "if (a) a.location = b", "a = b['location']",
        "f(({ location: c }) => c.hash)", "f(function ({ location } = a) { location.href = b })",
    ]
)  # fmt: skip


@settings(max_examples=40)
@given(st.lists(st.tuples(STATEMENTS, st.sampled_from([";", "\n"]), st.booleans()), min_size=1, max_size=8))
def test_a_large_script_is_rewritten_as_a_small_one_is(parts):
    filler = "g(1, 2, 3);" * 10
    code = "".join(f"function h() {{ {filler} {text}{end} }}" if nested else text + end for text, end, nested in parts)
    small, large = (Script(Source("a.js", (code + ";" + filler * count).encode())) for count in (0, 400))
    edits = address.edits(small)
    assert address.edits(large) == edits
    assert Script(small.source.edited(edits)).syntax_error() is None
