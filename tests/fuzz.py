"""A coverage-guided fuzzer for the scanners and the escaping. See docs/development.md."""

import contextlib
import re
import sys

import atheris

with atheris.instrument_imports(include=["mcpfold", "mcpfold_lint"]):
    import mcpfold
    from mcpfold.emit import escape
    from mcpfold_lint.scan.js import tree
    from mcpfold_lint.source import Source

WRAPPERS = ("{}", "<script>{}</script>", "<script type=module>{}</script>", "<style>{}</style>")


def test_one(data):
    mode, text = (data or b"\0")[0], data[1:].decode(errors="replace")
    # Small inputs would otherwise never reach the outline.
    tree.PARSED_WHOLE_BELOW = 0 if mode & 8 else 20_000
    with contextlib.suppress(mcpfold.Error):
        if mode % 8 < 4:
            report = mcpfold.check_html(WRAPPERS[mode % 4].format(text), browser=False)
            assert all(finding.line >= 1 for finding in report.findings)
            assert "\x1b" not in str(report)
        else:
            escaped = escape.script(tree.Script(Source("code", text.encode()))).data
            assert not re.search(rb"(?is)</script|<!--.*<script|\0", escaped)


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one)
    atheris.Fuzz()
