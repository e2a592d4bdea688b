"""What a run in the browser costs: one that settles a suspect, and `verify` on one host and on all."""

from measure import medians, table
from workspace import MCPFOLD, WORK

FILES = {
    "index.html": '<!doctype html><p id="out">view</p><script type="module" src="main.js"></script>',
    "main.js": 'import { draw } from "charts"; draw(out, JSON.parse(atob("eyJ2YWx1ZSI6NH0=")));',
    "node_modules/charts/index.js": "export const draw = (to, { formula, value }) =>"
    ' to.append(formula ? new Function("return " + formula)() : value);',
}
BUILD = [MCPFOLD, "build", ".", "-o", "out.html", "--no-cache"]
COMMANDS = {
    "`build`, with the suspect ignored": [*BUILD, "--ignore", "charts"],
    "`build`, with a run to settle it": BUILD,
    "`verify`": [MCPFOLD, "verify", "out.html", "--offline"],
    "`verify --host all`": [MCPFOLD, "verify", "out.html", "--offline", "--host", "all", "--ignore", "no-handshake"],
}


def browser_runs(rounds):
    folder = WORK / "suspect"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    figures = medians(COMMANDS, folder, rounds)
    least = next(iter(figures.values())).seconds
    rows = {name: [f"{each.seconds * 1000:.0f}", f"{each.seconds / least:.1f}"] for name, each in figures.items()}
    table("A small page with one suspect", ["Milliseconds", "Against no run"], rows)
