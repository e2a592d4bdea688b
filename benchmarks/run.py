"""Runs mcpfold beside its peers, and prints ratios. Needs Linux or macOS. Usage: run.py [PART...] [--rounds N]"""

import argparse

from browser_runs import browser_runs
from edit_loop import edit_loop
from growth import growth, many_at_once
from peers import compare_with_peers
from workspace import prepare

PARTS = {
    "peers": compare_with_peers,
    "edit": edit_loop,
    "browser": browser_runs,
    "many": many_at_once,
    "growth": growth,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    prepare()
    for part in given.parts or PARTS:
        PARTS[part](given.rounds)
