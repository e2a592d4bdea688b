"""What a build can start from: a script, a string, and output that was made for another address."""

import pytest

import mcpfold
from mcpfold import pipeline
from mcpfold.options import Options
from mcpfold.site.inputs import Inputs
from support import module, page, png


def test_a_script_gets_a_page_and_has_its_metadata_beside_it(project, witness):
    code = """import "./card.css"; const root: HTMLElement = document.getElementById("root")!;
      const image = Object.assign(new Image(), {src: "/flag.png"}); await image.decode();
      window.testResult = [root.id, getComputedStyle(root).marginTop, image.naturalWidth]; window.go = () => fetch("https://a.example/")"""
    files = {
        "package.json": {},
        "public/flag.png": png(3),
        "src/my card.ts": code,
        "src/card.css": "#root { margin: 2px }",
        "src/my card.meta.json": {"connectDomains": ["https://a.example"]},
    }
    assert witness.sandboxed(project.build(files, "src/my card.ts").html).result == ["root", "2px", 3]


def test_a_missing_script_is_named(project):
    with pytest.raises(mcpfold.InputError, match=r"card\.tsx does not exist"):
        project.build(entry="card.tsx")


def test_a_string_is_folded_with_a_root_whatever_encoding_it_names(project):
    project.write({"static/a.js": "window.a = 7"})
    text = "<meta charset=latin1><p>€ é</p><script src=/a.js></script>"
    html = pipeline.build_text(text, Options(root="static"), Inputs()).html
    assert "<p>€ é</p><script>window.a = 7</script>" in html
    with pytest.raises(mcpfold.InputError, match="not a folder"):
        pipeline.build_text(text, Options(root="absent"), Inputs())


@pytest.mark.parametrize("base", ["/harbour/", "/a/b c/", "http://localhost:4444/", "https://cdn.example/v2/"])
def test_output_for_another_address_asks_for_base_and_works_with_it(base, project, witness):
    code = f"""const image = Object.assign(new Image(), {{src: `{base}img/${{box.id}}.png`}}); await image.decode();
      const {{n}} = await import("{base}assets/b.js"), data = await (await fetch("{base}d.json")).json();
      window.testResult = [image.naturalWidth, n, data, getComputedStyle(box).maskImage.slice(0, 10)]"""
    files = {
        "index.html": module(
            f"{base}assets/a.js", "<p id=box></p>", f"<link rel=stylesheet href='{base}assets/a.css'>"
        ),
        "assets/a.js": code,
        "assets/b.js": "export const n = 5",
        "assets/a.css": f"p {{ mask-image: url('{base}img/m.png') }}",
        "img/box.png": png(3),
        "img/m.png": png(1),
        "d.json": "[1]",
    }
    with pytest.raises(mcpfold.Error) as failure:
        project.build(files)
    assert f"--base {base}" in str(failure.value)
    bundle = project.build(base=base.rstrip("/"))
    outcome = witness.sandboxed(bundle.html)
    assert (outcome.result, outcome.blocked) == ([3, 5, [1], 'url("data:'], set())
    assert mcpfold.check_html(bundle.html).ok


def test_base_is_not_suggested_for_files_that_are_not_there(project):
    with pytest.raises(mcpfold.CheckFailed) as failure:
        project.build({"index.html": page("<script src=https://cdn.example/a.js></script>")})
    assert "--base" not in str(failure.value)


@pytest.mark.parametrize(
    "html",
    [
        "<script src=\"{{ url_for('static', filename='a.js') }}\"></script>",
        "<link rel=stylesheet href='{{ static }}/a.css'>",
        "<img src=\"{% static 'a.png' %}\">",
        "{% extends 'base.html' %}",
        "<ul>{%- for row in rows %}<li>{{ row }}{% endfor %}</ul>",
        "<div>{{ chart|safe }}</div>",
    ],
)
def test_an_unrendered_template_is_named_as_one(html, project):
    with pytest.raises(mcpfold.InputError, match=r"index\.html:4:.* template .*Render it first"):
        project.build({"index.html": page(html)})


@pytest.mark.parametrize(
    "html",
    [
        "<p>{{ count }}</p>",
        "<pre><b>{% for a in b %}</b></pre>",
        "<script type=text/x-nunjucks>{% if a %}{% endif %}</script>",
        "<template>{% if a %}<b></b>{% endif %}</template>",
    ],
)
def test_a_template_for_the_browser_or_one_that_is_shown_passes(html, project):
    assert html in project.build({"index.html": page(html)}).html
