"""Our policy matcher against Chromium's, on generated declarations and URLs."""

import random

import pytest

from mcpfold_lint import urls
from mcpfold_lint.policy.csp import Policy
from mcpfold_lint.policy.host import BUILT_IN, built_in
from witness import ORIGIN

HOSTS = ["example.test", "a.example.test", "b.a.example.test", "aexample.test", "a.example.test.", "a_b.example.test", "192.0.2.1", "xn--bcher-kva.example"]  # fmt: skip
PATHS = ["", "/", "/lib", "/lib/", "/lib/a.js", "/l%69b/a.js", "/LIB/", "/lib/a.js?x"]
PORTS = ["", "", "", ":443", ":80", ":8443"]
DECLARATIONS, URLS_EACH = 50, 42
ASK = """async urls => {
  const blocked = new Set;
  addEventListener("securitypolicyviolation", e => blocked.add(e.blockedURI));
  for (const url of urls) url.startsWith("ws") ? new WebSocket(url) : fetch(url).catch(() => {});
  await fetch("ftp://last.test/").catch(() => {});
  while (![...blocked].some(url => url.startsWith("ftp"))) await new Promise(go => setTimeout(go, 5));
  await new Promise(go => setTimeout(go, 20));
  return [...blocked];
}"""


def entry(draw):
    if draw.random() < 0.06:
        return draw.choice(["*", "https:", "http:", "ws:", "wss:", "https://*", "data:", "*:*"])
    scheme = draw.choice(["https://", "https://", "http://", "wss://", "ws://", "", "HTTPS://"])
    host = draw.choice(["", "", "*."]) + draw.choice([*HOSTS[:2], *HOSTS, "A.Example.Test", "test"])
    return scheme + host + draw.choice([*PORTS, ":*"]) + draw.choice(["", "", *PATHS])


def address(draw, index):
    scheme, path = draw.choice(["https", "https", "wss"]), draw.choice(PATHS).partition("?")[0]
    return f"{scheme}://{draw.choice([*HOSTS[:3], *HOSTS])}{draw.choice(PORTS)}{path or '/'}?{index}"


@pytest.mark.large
@pytest.mark.parametrize("name", BUILT_IN)
def test_the_matcher_equals_chromium(name, browser):
    draw, host, policy = random.Random(name), built_in(name), {}
    wrong, allowed_count = [], 0
    with browser.new_context() as context:
        context.route(f"{ORIGIN}/", lambda route: route.fulfill(body="", content_type="text/html", headers=policy))
        tab = context.new_page()
        for _ in range(DECLARATIONS):
            entries = [entry(draw) for _ in range(3)]
            addresses = [address(draw, index) for index in range(URLS_EACH)]
            headers = host.headers({"connectDomains": entries})
            policy["content-security-policy"] = ", ".join(headers)
            tab.goto(f"{ORIGIN}/")
            refused = {url.rpartition("?")[2] for url in tab.evaluate(ASK, addresses)}
            for index, url in enumerate(addresses):
                ours = all(Policy(header).allows("connect-src", urls.target(url)) for header in headers)
                allowed_count += ours
                if ours == (str(index) in refused):
                    wrong.append((entries, url, ours))
    assert wrong == []
    assert 50 < allowed_count < DECLARATIONS * URLS_EACH - 50


@pytest.mark.parametrize(
    ("source", "url", "allowed"),
    [
        ("https://*.tiles.example", "https://\uf8f0.tiles.example/a", True),
        ("https://a.tiles.example", "https://\uf8f0.tiles.example/a", None),
        ("https://other.example", "https://\uf8f0.tiles.example/a", False),
        ("https://a.example/v1/", "https://a.example/v1/\uf8f0", True),
        ("https://a.example/v1/", "https://a.example/\uf8f0", None),
        ("https://a.example/v1/", "https://a.example/v2/\uf8f0", False),
        ("https://a.example", "https://a.example\uf8f0", True),
        ("https://a.example", "https://a.example:\uf8f0/x", None),
        ("https://a.example:*", "https://a.example:\uf8f0/x", True),
    ],
)
def test_a_url_known_only_in_part(source, url, allowed):
    assert Policy(f"connect-src {source}").allows("connect-src", urls.target(url)) is allowed
