"""A file gets into the page only if the page has a load that can ask for it."""

import pytest

import mcpfold
from support import module, page, png, rules, script

SECRET = "/*hunter2*/"
OPEN_FETCH = "window.get = url => fetch(url);"
NEIGHBOURS = dict.fromkeys(("customers.csv", "orders-20240131.csv", "style.css", "chart.png"), SECRET)


def embedded(project, code, files, body="", **options):
    bundle = project.build({"index.html": module(body=body), "main.js": code, **files}, check=False, **options)
    return [file.path for file in bundle.embedded if file.path != "main.js"]


@pytest.mark.parametrize(
    "code",
    [
        "downloadCSV('customers.csv', rows)",
        "host.callServerTool({arguments: {src: 'customers.csv', url: './customers.csv'}})",
        "window.labels = ['orders-20240131.csv']",
        "const loadReport = name => host.send(name); loadReport('customers.csv'); window.again = loadReport",
        "self.webpackChunkapp ||= []; document.body.style.color = 'red'",
        "r.f.miniCss = id => link(id + '.css'); document.body.style.color = 'red'",
        "open(new URL('customers.csv', window.server))",
    ],
)
@pytest.mark.parametrize("other_load", ["", OPEN_FETCH])
def test_a_label_is_not_a_load(code, other_load, project):
    assert embedded(project, other_load + code, NEIGHBOURS) == []


def test_the_name_of_an_image_counts_only_if_some_load_could_be_given_it(project):
    names = "window.names = ['chart.png', 'style.css'];"
    assert embedded(project, names, NEIGHBOURS) == []
    assert embedded(project, names + "window.show = url => new Image().src = url", NEIGHBOURS) == ["chart.png"]


@pytest.mark.parametrize(
    "code",
    ["loadTable('customers.csv')", "m.request({url: 'customers.csv'})", "new Kit.Loader().load('customers.csv')"],
)
def test_data_that_is_given_to_a_remote_librarys_loader_is_embedded(code, project):
    library = "<script src=https://cdn.example/kit.js></script>"
    assert embedded(project, code, NEIGHBOURS, library) == ["customers.csv"]
    assert embedded(project, code, NEIGHBOURS) == []


@pytest.mark.parametrize("code", ["draw({data: {url: 'customers.csv'}})", "x('customers.csv').then(draw)"])
def test_data_that_may_be_loaded_is_left_out_with_a_warning(code, project):
    files = {"index.html": script(OPEN_FETCH + code), **NEIGHBOURS}
    bundle = project.build(files)
    assert "hunter2" not in bundle.html
    assert rules(bundle.report) == ["unserved-url"]
    assert "--include customers.csv" in str(bundle.report)
    assert rules(project.build(include="customers.csv").report) == []


@pytest.mark.parametrize(
    ("code", "name", "glob"),
    [
        ("fetch(`/api/${route}`)", "api/users.csv", "api/*"),
        ("fetch('data/' + box.id + '.json')", "data/box.json", "data/*.json"),
        ("fetch(`/data/${name}.json`)", "public/data/a.json", "public/data/*.json"),
        ("import(`./i18n/${box.id}.json`, {with: {type: 'json'}})", "i18n/en.json", "i18n/*.json"),
        ("document.createElement('script').src = `js/${name}.js`", "js/a.js", "js/*.js"),
    ],
)
def test_data_behind_a_computed_name_takes_an_include(code, name, glob, project):
    with pytest.raises(mcpfold.InputError) as refusal:
        embedded(project, code, {name: "1"})
    assert name in refusal.value.message
    assert f"--include '{glob}'" in refusal.value.hint
    assert refusal.value.place.path == "main.js"
    assert embedded(project, code, {}, include=glob) == [name]
    assert project.build(include=glob).report.ok


def test_included_json_can_be_fetched_and_imported_by_a_computed_name(project, witness):
    code = """window.testResult = [await (await fetch(`data/${box.id}.json`)).json(),
      (await import(`./data/${box.id}.json`, {with: {type: 'json'}})).default]"""
    files = {"index.html": module(body="<p id=box></p>"), "main.js": code, "data/box.json": "[1]"}
    assert witness.sandboxed(project.build(files, include="data/*.json").html).result == [[1], [1]]


@pytest.mark.parametrize(
    ("code", "body"),
    [
        ("window.all = ['en', 'de', 'fr']", ""),
        ("window.all = {en: 'English', 'de': 'Deutsch'}", ""),
        ("window.all = [{id: 'en', name: 'English'}, {id: 'de', name: 'Deutsch'}]", ""),
        ("window.all = [['en', 'English'], ['de', 'Deutsch']]", ""),
        ("", "<select><option value=en>English<option>de</select>"),
    ],
)
def test_names_in_a_list_of_choices_are_known(code, body, project):
    files = dict.fromkeys(("i18n/en.json", "i18n/de.json", "i18n/draft.json"), "{}")
    code += ";window.words = ['draft', 'sent', 'read']; window.go = name => fetch(`i18n/${name}.json`)"
    assert embedded(project, code, files, body) == ["i18n/de.json", "i18n/en.json"]


def test_a_computed_name_reaches_one_folder_level_and_any_image_in_it(project):
    files = dict.fromkeys(("icons/server.png", "icons/private-key.png", "icons/.a.png", "icons/old/a.png"), png(1))
    assert embedded(project, "new Image().src = `icons/${kind}.png`", files) == [
        "icons/private-key.png",
        "icons/server.png",
    ]
    assert embedded(project, "new Image().src = `icons/${set}/${kind}.png`", {}) == ["icons/old/a.png"]


def test_a_hashed_name_counts_only_in_build_output(project):
    code = OPEN_FETCH + "window.rows = '/assets/rows-Bq3x_9Zk.csv';"
    files = {"index.html": page("<script src=assets/a.js></script>"), "assets/rows-Bq3x_9Zk.csv": SECRET}
    assert "hunter2" not in project.build(files | {"assets/a.js": code}).html
    assert "hunter2" in project.build({"assets/a.js": code + "console.log(1);" * 50}).html


def test_a_url_template_counts_as_a_computed_name(project):
    files = dict.fromkeys(("l/en/main.json", "l/de/main.json", "l/draft/main.json"), "{}") | {"t/1/2.png": png(1)}
    code = OPEN_FETCH + "start({loadPath: '/l/{{lng}}/{{ns}}.json', tiles: 't/{x}/{y}.png'});"
    with pytest.raises(mcpfold.InputError, match=r"--include 'l/\*/\*\.json'"):
        embedded(project, code, files)
    assert embedded(project, code + "start(['en', 'de'])", {}) == ["l/de/main.json", "l/en/main.json", "t/1/2.png"]


def test_a_gallery_gets_the_image_that_a_link_leads_to_but_a_download_gets_nothing(project):
    links = "<a href=chart.png></a><a href=customers.csv download></a>"
    assert embedded(project, "1", NEIGHBOURS, links) == []
    assert embedded(project, "onclick = event => new Image().src = event.url", {}, links) == ["chart.png"]


def test_a_path_given_to_an_unknown_client_is_embedded_only_from_what_is_published(project):
    code = OPEN_FETCH + "x('/data/a.json'); downloadCSV('customers.csv');"
    assert embedded(project, code, {"data/a.json": "1", **NEIGHBOURS}) == []
    assert embedded(project, code + "console.log(1);" * 50, {}) == ["data/a.json"]
    assert embedded(project, code.replace("a.json", "b.json"), {"public/data/b.json": "1"}) == ["public/data/b.json"]


@pytest.mark.parametrize(
    "code",
    [
        "fetch('users.json', {method: 'PUT', body: '[]'})",
        "const request = new XMLHttpRequest(); request.open('post', 'users.json')",
        "navigator.sendBeacon('users.json', '[]')",
        "new EventSource('users.json')",
    ],
)
def test_a_request_that_only_a_server_can_answer_embeds_no_file(code, project):
    assert embedded(project, code, {"users.json": "[]"}) == []
    with pytest.raises(mcpfold.CheckFailed, match="unserved-url"):
        project.build()
    assert embedded(project, "fetch('users.json', {method: 'GET'})", {}) == ["users.json"]
