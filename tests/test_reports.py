"""A report is a plain value, and gives no secret away."""

import copy
import json
import pickle

import pytest

from mcpfold import Report
from mcpfold_lint.formats import FORMATS, render
from support import check, module, page, script

A = "https://a.example"


def test_a_report_is_true_when_the_page_passes():
    assert check(page())
    assert check(script("alert(1)"))
    assert not check(script("alert(1)"), strict=True)
    assert not (report := check(script("eval(x)")))
    assert "<html>:4:15: error[blocked-eval]" in repr(report)


def test_a_report_survives_pickle_json_and_a_change_to_the_source(project):
    report = project.build({"index.html": module(), "main.js": "\n\nwindow.a = url => fetch(url)"}).report
    project.write({"main.js": ""})
    assert pickle.loads(pickle.dumps(report)).notes[0].line == 3
    failing = check(script(f"fetch('{A}/1');\nfetch('{A}/2')"))
    assert Report.from_record(json.loads(json.dumps(failing.as_record()))) == failing == copy.deepcopy(failing)


def test_findings_come_worst_first_and_then_by_place():
    report = check(script(f"alert(1)\neval(x)\nfetch('{A}')\nWebAssembly.compile(x)"))
    assert [finding.line for finding in report.findings] == [5, 6, 7, 4]
    parts = [Report([finding]) for finding in reversed(report.findings)]
    assert Report.combine(parts).findings == report.findings


NAMES = "access_token id_token appid APPID app_id app_code apiKey api-key client_secret AWSAccessKeyId X-Amz-Signature"


@pytest.mark.parametrize("name", [*NAMES.split(), "sessionid", "code", "ak"])
@pytest.mark.parametrize("before", ["?", "#", "?a=1&amp;", "#a=1&"])
def test_secrets_in_urls_are_masked(before, name):
    report = check(page(f'<img src="{A}/x{before}{name}=hunter2"><img src="x{before}{name}=hunter2">'))
    assert all("hunter2" not in render(report, form) for form in FORMATS)


@pytest.mark.parametrize("name", ["keyword", "author", "zipcode", "id", "design"])
def test_other_parameters_are_shown(name):
    assert f"{name}=plain" in str(check(page(f'<img src="{A}/x?{name}=plain">')))


def test_a_url_whose_scheme_is_partly_unknown_is_not_judged():
    report = check(script("new Image().src = `file${kind}:${path}`"))
    assert [finding.rule for finding in report.findings] == ["unknown-url"]
