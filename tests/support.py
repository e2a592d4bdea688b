import json
import os
import random
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest

import mcpfold

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
FONT = (FIXTURES / "conformance/bundle/font-face-several-formats/fonts/blocks.woff2").read_bytes()
"""Its letter A is wider than any fallback font's."""
MCPFOLD = [sys.executable, "-m", "mcpfold"]
EXAMPLE_SERVER = FIXTURES / "server/server.py"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def needs(what):
    """A missing tool skips a test, except in .ci/run, which installs them all."""
    (pytest.fail if os.environ.get("MCPFOLD_TESTS_NEVER_SKIP") else pytest.skip)(f"needs {what}")


def png(width, height=1):
    """Noise, so that its size grows with its area."""
    noise = random.Random(width)
    rows = b"".join(b"\0" + noise.randbytes(width * 3) for _ in range(height))
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)),
        (b"IDAT", zlib.compress(rows)),
        (b"IEND", b""),
    ]
    framed = (
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data)) for name, data in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def page(body="", head=""):
    return f'<!doctype html>\n<html>\n<head><meta charset="utf-8">{head}</head>\n<body>{body}</body>\n</html>\n'


def script(code):
    return page(f"<script>{code}</script>")


def module(name="main.js", body="", head=""):
    return page(f'{body}<script type="module" src="{name}"></script>', head)


def blocked(report):
    return {(finding.directive, finding.blocked) for finding in report.errors}


def rules(report):
    return [finding.rule for finding in report.errors + report.warnings]


def check(html, csp=None, **options):
    return mcpfold.check_html(html, **{"meta": {"ui": {} if csp is None else {"csp": csp}}, **options})


class Project:
    def __init__(self, root):
        self.root = root

    def __truediv__(self, name):
        return self.root / name

    def write(self, files):
        for name, content in files.items():
            content = json.dumps(content, indent=2) if isinstance(content, dict) else content
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def build(self, files=None, entry="index.html", **options):
        return mcpfold.build(self.write(files or {}) / entry, **options)

    def run(self, *arguments, **options):
        settings = {"cwd": self.root, "capture_output": True, "encoding": "utf-8", "timeout": 120, **options}
        return subprocess.run([*MCPFOLD, *map(str, arguments)], **settings)

    def findings(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json").stdout)["findings"]

    def names(self):
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.rglob("*") if not path.is_dir())

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)

    def commit_all(self):
        self.git("init", "-q")
        self.git("add", "-A")
        return self.git("commit", "-qm", "change")


def command(*words):
    """A command line for --stdio."""
    return " ".join(f'"{word}"' for word in words)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def processes_with(marker):
    """The ids of running processes that have this text in their environment. Linux only."""

    def has_marker(entry):
        try:
            return marker.encode() in (entry / "environ").read_bytes()
        except OSError:
            return False

    return [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if has_marker(entry)]
