"""Looking for many named files at once finds what looking for each would."""

import random

import pytest

from mcpfold.discover.file_names import existing, names_in
from mcpfold.site.files import Site
from mcpfold.site.inputs import Inputs
from mcpfold_lint import urls
from mcpfold_lint.folded import key_of

BASE = urls.OWN_ORIGIN + "/a/index.html"


@pytest.mark.parametrize("seed", range(5))
def test_going_by_folder_finds_what_looking_for_each_name_finds(seed, project):
    choose = random.Random(seed).choice
    leaves = [f"{number}.png" for number in range(90)]
    project.write({choose(["", "a/", "a/b c/", "public/a/"]) + choose(leaves): "x" for _ in range(120)})
    starts = ["", "./", "../", "/", "/a/", "b c/", "b%20c/", "../a/", "x/../", "//a.example/", urls.OWN_ORIGIN + "/a/"]
    names = [choose(starts) + choose(leaves) for _ in range(2000)]
    site = Site(project.root.resolve(), Inputs())
    keys = {name: key_of(urls.join(name, BASE)) for name in names}
    expected = {name: key for name, key in keys.items() if key.startswith("/") and site.locate(key)}
    assert len(expected) > 100
    assert existing(site, names, [BASE]) == expected


def test_a_name_starts_after_its_quote_or_its_url_function():
    text = rb"""["a (1).png", "img\/b.png", 'url(c.png)', `${x}/d.png`]"""
    assert [name for name, _, _ in names_in(text)] == ["a (1).png", "img/b.png", "c.png", "/d.png"]
