"""`build --vendor` and `check --online`, against servers on loopback."""

import errno
import functools
import json
import shutil
import socket

import httpx2
import pytest

import mcpfold
from mcpfold import cache
from mcpfold.remote import addresses, client
from support import FIXTURES, FONT, blocked, check, page, png, script
from web import redirect


def importing(url):
    return page(f'<script type="module">import value from "{url}"; window.testResult = value</script>')


def test_dice_vendors_connects_offline_and_builds_again_with_the_server_stopped(dice, cdn, chromium_path):
    assert dice.run("build", ".", "-o", "out/app.html").returncode == 1
    assert dice.run("build", ".", "-o", "out/app.html", "--vendor").returncode == 0
    assert dice.findings("verify", "out/app.html", "--offline", "--tool-result", "result.json") == []
    cdn.stop()
    assert dice.run("build", ".", "-o", "out/again.html", "--vendor", "--locked").returncode == 0
    assert (dice / "out/again.html").read_bytes() == (dice / "out/app.html").read_bytes()


def test_graphs_styles_fonts_and_images_are_folded_and_apis_and_frames_are_not(project, cdn, witness):
    cdn.routes |= {
        "/lib": redirect("/lib@1/index.js"),
        "/lib@1/index.js": "import a from './a.js'; import b from '/b.js'; import c from 'mapped'; export default [a, b, c]",
        "/lib@1/a.js": "export default 1",
        "/b.js": "export default 2",
        "/c.js": "export default 3",
        "/classic.js": "var classic = 4",
        "/css/a.css": "@import 'b.css'; @font-face{font-family:F;src:url(../f.woff2)}",
        "/css/b.css": "p{background:url(/a.png)}",
        "/f.woff2": FONT,
        "/a.png": png(5),
        "/late.png": png(6),
    }
    code = f"""import lib from "{cdn.origin}/lib"; const late = new Image; late.src = "{cdn.origin}/late.png"; await late.decode();
      window.api = () => fetch("{cdn.origin}/api"); window.testResult = [lib, classic, i.naturalWidth, late.naturalWidth, document.fonts.size]"""
    head = f'<script type=importmap>{{"imports":{{"mapped":"{cdn.origin}/c.js"}}}}</script><link rel=stylesheet href={cdn.origin}/css/a.css>'
    body = f"<p><img id=i src={cdn.origin}/a.png></p><script src={cdn.origin}/classic.js></script><script type=module>{code}</script>"
    bundle = project.build({"index.html": page(body, head)}, vendor=True, meta={"connectDomains": [cdn.origin]})
    outcome = witness.sandboxed(bundle.html)
    assert (outcome.result, outcome.blocked) == ([[1, 2, 3], 4, 5, 6, 1], set())
    assert sorted(path for _, path in cdn.requests) == sorted(cdn.routes)
    lock = json.loads((project / "mcpfold.lock").read_text())
    assert (lock["version"], lock["files"][f"{cdn.origin}/lib"]["resolved"]) == (1, f"{cdn.origin}/lib@1/index.js")
    cdn.stop()
    assert project.build(vendor=True, meta={"connectDomains": [cdn.origin]}).html == bundle.html


def test_vendoring_can_be_limited_to_named_origins(project, cdn, start_web):
    other = start_web()
    cdn.routes["/a.js"] = f"export {{default}} from '{other.origin}/b.js'"
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"index.html": importing(f"{cdn.origin}/a.js")}, vendor=cdn.origin)
    assert (blocked(failure.value.report), other.requests, project.names()) == (
        {("script-src", other.origin)},
        [],
        ["index.html"],
    )


def test_the_lock_refuses_new_and_changed_files_until_told(project, cdn):
    cdn.routes["/a.js"] = "export default 1"
    project.write({"index.html": importing(f"{cdn.origin}/a.js")})
    with pytest.raises(mcpfold.RemoteError, match=r"is not in mcpfold\.lock"):
        project.build(vendor=True, locked=True)
    project.build(vendor=True)
    shutil.rmtree(cache.folder())
    cdn.routes["/a.js"] = "export default 'changed'"
    result = project.run("build", ".", "--vendor", "-o", "out.html")
    assert (result.returncode, project.names()) == (2, ["index.html", "mcpfold.lock"])
    assert f"{cdn.origin}/a.js has changed" in result.stderr and "--update-lock" in result.stderr
    assert "changed" in project.build(vendor=True, update_lock=True).html
    project.write({"mcpfold.lock": {"version": 2}})
    with pytest.raises(mcpfold.InputError, match="Upgrade mcpfold"):
        project.build(vendor=True)


def endless(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(client.MOST_BYTES >> 19):
        handler.wfile.write(b" " * (1 << 20))


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ((404, {}), "HTTP 404"),
        ((503, {}), "HTTP 503"),
        (redirect("/a.js"), "redirect loop"),
        ("<!DOCTYPE html><h1>Oops</h1>", "HTML page in place of the script"),
        (endless, "over the limit"),
        (redirect("file:///a.js"), "not a web address"),
    ],
)
@pytest.mark.parametrize("form", [importing, lambda url: page(f"<script src={url}></script>")])
def test_a_bad_answer_is_a_clear_error_and_writes_nothing(route, message, form, project, cdn):
    cdn.routes["/a.js"] = route
    result = project.write({"index.html": form(f"{cdn.origin}/a.js")}).run("build", ".", "--vendor", "-o", "out.html")
    assert (result.returncode, project.names()) == (2, ["index.html"])
    assert message in result.stderr and "index.html:4:" in result.stderr
    assert len(cdn.requests) <= client.MOST_REDIRECTS


def test_integrity_is_enforced(project, cdn):
    cdn.routes["/a.js"] = "1"
    with pytest.raises(mcpfold.InputError, match="integrity"):
        project.build(
            {"index.html": page(f"<script src={cdn.origin}/a.js integrity=sha384-AAAA></script>")}, vendor=True
        )


def test_the_lock_holds_no_credentials(project, cdn):
    cdn.routes["/a.js?token=hunter2"] = "export default 1"
    project.build({"index.html": importing(f"{cdn.origin}/a.js?token=hunter2")}, vendor=True)
    assert "hunter2" not in (project / "mcpfold.lock").read_text()
    cdn.stop()
    assert project.build(vendor=True, locked=True).report.ok


@pytest.mark.parametrize(
    "code",
    [
        "import 'file://{root}/private.js'",
        "import '{root}/private.js'",
        "import 'https://app.mcpfold.invalid/private.js'",
        "import 'data:text/javascript,import \"/private.js\"'",
        "import 'lib/../private.js'",
        "fetch('private.js'); new Image().src = 'private.png'; import('https://app.mcpfold.invalid/private' + '.js')",
    ],
)
def test_remote_code_cannot_pull_in_a_local_file(code, project, cdn):
    cdn.routes["/a.js"] = code.format(root=project.root.as_posix()) + "; export default 1"
    mapped = '<script type=importmap>{"imports":{"lib/":"./lib/"}}</script>'
    files = {
        "index.html": mapped + importing(f"{cdn.origin}/a.js"),
        "private.js": "window.hunter2 = 1",
        "private.png": "hunter2",
    }
    try:
        published = project.build(files, vendor=True, check=False).html
    except mcpfold.Error as error:
        published = str(error)
    assert "hunter2" not in published


@pytest.fixture
def public_web(monkeypatch):
    """Reserved names answered in-process, so that the address guard is tried without any connection."""
    routes, asked = {}, []

    def answer(request):
        asked.append(str(request.url))
        return routes.get(str(request.url)) or httpx2.Response(404)

    monkeypatch.setattr(addresses, "resolve", lambda host: ["10.0.0.5"] if host.startswith("intranet") else [])
    monkeypatch.setattr(client, "Client", functools.partial(client.Client, transport=httpx2.MockTransport(answer)))
    return routes, asked


@pytest.mark.parametrize("private", ["http://127.0.0.1/x.js", "http://[::ffff:10.0.0.1]/x.js", "http://0x7f.1/x.js", "https://intranet.example/x.js"])  # fmt: skip
@pytest.mark.parametrize("way", ["redirect", "import"])
def test_a_public_url_cannot_lead_to_a_private_address(private, way, project, public_web):
    routes, asked = public_web
    start = "https://cdn.example/a.js"
    answers = {"redirect": httpx2.Response(302, headers={"location": private}), "import": httpx2.Response(200, text=f"export {{default}} from '{private}'")}  # fmt: skip
    routes[start] = answers[way]
    with pytest.raises(mcpfold.RemoteError, match="private address"):
        project.build({"index.html": importing(start)}, vendor=True)
    assert asked == [start]


@pytest.mark.parametrize(("scheme", "options"), [("http", {"vendor": True}), ("https", {"online": True})])
def test_a_name_that_turns_private_after_its_lookup_is_sent_nothing(scheme, options, project, cdn, monkeypatch):
    cdn.routes["/a.js"] = "export default 'hunter2'"
    origin, look_up = f"{scheme}://cdn.example:{cdn.server_port}", socket.getaddrinfo
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(addresses, "resolve", lambda host: [])
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: look_up("127.0.0.1", *rest))
    meta = {"ui": {"csp": {"resourceDomains": [origin]}}}
    with pytest.raises(mcpfold.RemoteError, match=r"cdn\.example .* private address 127\.0\.0\.1"):
        project.build({"index.html": importing(f"{origin}/a.js")}, meta=meta, **options)
    assert cdn.requests == []


def test_a_name_with_both_kinds_of_address_is_public_once_it_answers_in_public(monkeypatch):
    public, private = "1.2.3.4", "10.0.0.5"
    monkeypatch.setattr(addresses, "resolve", lambda host: [public, private])
    known = addresses.Addresses()
    known.guard("https://cdn.example/a.js", f"http://{private}/")
    known.guard_connection("cdn.example", public)
    known.guard("https://cdn.example/a.js", "https://cdn.example/b.js")
    with pytest.raises(mcpfold.RemoteError, match="private address"):
        known.guard("https://cdn.example/a.js", f"http://{private}/")
    with pytest.raises(mcpfold.RemoteError, match="private address"):
        known.guard_connection("cdn.example", private)


def test_a_connection_that_is_reset_at_once_is_a_remote_error(project, cdn, monkeypatch):
    def reset(self):
        raise OSError(errno.ENOTCONN, "not connected")

    monkeypatch.setattr(socket.socket, "getpeername", reset)
    with pytest.raises(mcpfold.RemoteError, match=r"cannot fetch .* not connected"):
        project.build({"index.html": importing(f"{cdn.origin}/a.js")}, vendor=True)


def test_a_proxy_on_a_private_address_may_fetch_public_urls(project, cdn, monkeypatch):
    cdn.routes["http://cdn.example/a.js"] = "export default 'through the proxy'"
    monkeypatch.setenv("http_proxy", cdn.origin)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr(addresses, "resolve", lambda host: [])
    assert "through the proxy" in project.build({"index.html": importing("http://cdn.example/a.js")}, vendor=True).html


def test_online_shows_the_chain_to_an_undeclared_mirror(cdn, start_web):
    mirror = start_web()
    cdn.routes["/covers/1.png"] = redirect(f"{mirror.origin}/m/1.png")
    html = page(f"<img src={cdn.origin}/covers/1.png>")
    mirror.routes["/m/1.png"] = png(1)
    assert check(html, {"resourceDomains": [cdn.origin]}).ok
    (error,) = check(html, {"resourceDomains": [cdn.origin]}, online=True).errors
    assert f"{cdn.origin}/covers/1.png -> {mirror.origin}/m/1.png" in error.why
    # After a redirect, a browser no longer compares paths.
    assert check(html, {"resourceDomains": [cdn.origin, f"{mirror.origin}/other/"]}, online=True).ok


def test_online_follows_stylesheets_and_modules_and_only_peeks_at_apis(cdn):
    cdn.routes |= {"/a.css": "@import 'b.css';", "/b.css": "@font-face{src:url(https://fonts.example/f.woff2)}", "/a.js": "import './b.js'", "/b.js": "import 'https://esm.example/c.js'"}  # fmt: skip
    html = page(
        f"<link rel=stylesheet href={cdn.origin}/a.css><script type=module src={cdn.origin}/a.js></script><img src={cdn.origin}/gone.png>"
    )
    report = check(
        html + script(f"fetch('{cdn.origin}/api')"),
        {"resourceDomains": [cdn.origin], "connectDomains": [cdn.origin]},
        online=True,
    )
    assert blocked(report) == {
        ("font-src", "https://fonts.example"),
        ("script-src", "https://esm.example"),
        (None, None),
    }
    assert ("HEAD", "/api") in cdn.requests


def test_without_the_flags_no_connection_is_opened(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    assert mcpfold.build(FIXTURES / "card").report.ok
    assert mcpfold.check(FIXTURES / "card/index.html").ok
