"""How time grows with the input: each shape at one size, and at ten times that."""

import json
import multiprocessing
import shutil
import time
from functools import partial

import mcpfold
from measure import medians, table
from workspace import MCPFOLD, WORK

PIXEL = b"GIF89a\x01\0\x01\0\0\0\0;"


def project(name, files):
    folder = WORK / "growth" / name
    shutil.rmtree(folder, ignore_errors=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def building(folder):
    return partial(mcpfold.build, folder, cache=False, browser=False)


def checking(code, **options):
    return lambda: str(mcpfold.check_html(f"<script>{code}</script>", browser=False, **options))


def copies_of_large(count):
    entry = next((WORK / "large/dist/assets").glob("index-*.js")).name
    tags = "".join(f"<script type=module src={number}/assets/{entry}></script>" for number in range(count))
    folder = project("copies", {"index.html": tags})
    for subfolder in ("", *map(str, range(count))):
        shutil.copytree(WORK / "large/dist/assets", folder / subfolder / "assets")
    return building(folder)


def inline_scripts(count):
    scripts = (
        f"<script>var v{n} = {n}; document.title = v{n}; onclick = () => fetch(event.detail + v{n})</script>"
        for n in range(count)
    )
    return building(project("inline", {"index.html": "".join(scripts)}))


def chain_of_scripts(count):
    link = "document.head.append(Object.assign(document.createElement('script'), {src: '%d.js'}))"
    scripts = {f"{number}.js": link % (number + 1) for number in range(count)}
    return building(project("chain", {"index.html": "<script src=0.js></script>", **scripts, f"{count}.js": "0"}))


def images_named_in_json(count):
    page = "<img id=a><script>fetch('all.json').then(r => r.json()).then(all => a.src = all[0])</script>"
    names = json.dumps([f"img/{number}.gif" for number in range(count)])
    return building(project("images", {"index.html": page, "all.json": names, "img/0.gif": PIXEL}))


def loads(count, are_declared):
    origins = [f"https://h{number}.example" for number in range(count)]
    meta = {"connectDomains": origins if are_declared else []}
    return checking("".join(f"fetch('{origin}');" for origin in origins), meta=meta)


# Each shape's smaller size, and the function that makes the work for a size.
SHAPES = {
    "copies of `large`": (1, copies_of_large),
    "inline scripts": (200, inline_scripts),
    "scripts that each load the next": (20, chain_of_scripts),
    "images named in a JSON file": (20_000, images_named_in_json),
    "declared origins, each loaded": (200, partial(loads, are_declared=True)),
    "findings on one line": (1000, partial(loads, are_declared=False)),
    "terms concatenated": (10_000, lambda count: checking("fetch('https://a.example/'" + "+'a'" * count + ")")),
    "nested functions": (190, lambda count: checking("(()=>{" * count + "fetch('https://a.example')" + "})()" * count)),
}


def best_seconds(work, rounds):
    """Each round is in a fork, since a process remembers its last scans."""
    forks = multiprocessing.get_context("fork")

    def time_it(result):
        start = time.perf_counter()
        work()
        result.value = time.perf_counter() - start

    def seconds():
        result = forks.Value("d")
        process = forks.Process(target=time_it, args=(result,))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit("the work failed")
        return result.value

    return min(seconds() for _ in range(min(rounds, 3)))


def growth(rounds):
    """Through the API, once it is imported, so that start-up does not hide a curve."""
    inline_scripts(1)()
    loads(1, are_declared=True)()
    rows = {}
    for name, (size, make) in SHAPES.items():
        small, large = (best_seconds(make(count), rounds) for count in (size, 10 * size))
        rows[f"{size:,} and {10 * size:,} {name}"] = [f"{large / small:.1f}", f"{large:.2f}"]
    table("Input", ["Larger / smaller", "Seconds for the larger"], rows)


def many_at_once(rounds):
    pages = {
        f"pages/{n}.html": f"<h1>{n}</h1><script>onclick = () => fetch(event.detail + '{n}')</script>"
        for n in range(100)
    }
    widgets = {f"src/{n}.ts": f"import {{ show }} from './shared/show'; show('{n}' as string)" for n in range(50)}
    widgets["src/shared/show.ts"] = "export const show = (text: string) => document.body.append(text)"
    config = '[apps.widgets]\nentry = "src/*.ts"\noutput = "dist/{name}.html"\n'
    folder = project("many", {**pages, **widgets, "mcpfold.toml": config})
    check, build = [MCPFOLD, "check", "--no-cache"], [MCPFOLD, "build", "--no-cache"]
    pairs = {
        "100 small pages in one `check`": ([*check, "pages/0.html"], [*check, "pages"]),
        "50 widgets in one `build`": ([*build, "--app", "0"], build),
    }
    rows = {}
    for name, commands in pairs.items():
        one, many = medians(dict(enumerate(commands)), folder, rounds).values()
        rows[name] = [f"{many.seconds / one.seconds:.1f}"]
    table("Many at once", ["Against one of them"], rows)
