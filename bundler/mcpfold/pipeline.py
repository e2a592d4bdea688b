"""Builds one app: read, fold, judge."""

import threading
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.source import Source

from .bundle import Bundle
from .discover.slots import read_document
from .errors import InputError
from .fold.page import Job, PageFold
from .link.service import Service
from .options import Options
from .site import pages
from .site.files import File, Site
from .site.inputs import Inputs


def _site(entry: Path, options: Options, inputs: Inputs, stack: ExitStack) -> tuple[Site, str]:
    """The site, and the URL of the entry in it."""
    folder = inputs.target(entry.parent)[1]
    kind, root = inputs.target(Path(options.root or folder))
    if kind != "folder" or not folder.is_relative_to(root):
        raise InputError(f"--root {options.root} is not a folder that holds {files.label(entry)}")
    vendor = None
    if origins := options.vendor:
        from .remote.vendor import Vendor

        lock = Path(options.lock or entry.with_name("mcpfold.lock"))
        limited_to = () if origins is True else origins
        vendor = stack.enter_context(Vendor(lock, inputs, limited_to, options.locked, options.update_lock))
    site = Site(root, inputs, vendor)
    return site, site.url_of(folder / entry.name)


def _import_the_scanner() -> None:
    for name in ("mcpfold.fold.finish", "tree_sitter_javascript", "mcpfold.judge", "jsonschema"):
        import_module(name)


def build_app(given: Path, options: Options, inputs: Inputs, save_lock: bool) -> Bundle:
    entry = pages.page_path(given, inputs)
    data, metadata = inputs.read(entry), pages.metadata_of(options, entry, inputs)
    defines = options.define
    # Importing the scanner takes as long as linking a small app, so the two overlap.
    importer = threading.Thread(target=_import_the_scanner, daemon=True)
    with ExitStack() as stack:
        service = stack.enter_context(Service())
        site, url = _site(entry, options, inputs, stack)
        document = pages.refuse_non_page(read_document(File("", url, data, "text/html", entry), defines))
        first_stage = PageFold(Job(site, service, defines, cache(importer.start)), document, url, options.include)

        from .fold.finish import FoldedPage
        from .judge import judge_build

        fold = FoldedPage(first_stage)
        judgement = judge_build(fold.page, Source(files.label(entry), fold.render()), entry, metadata, options, inputs)
        html, report = judgement.html, judgement.report
        meta = metadata.published()
        if site.vendor and report.ok and save_lock:
            site.vendor.save()
    embedded = tuple(sorted(fold.assets.listing.values()))
    return Bundle(html, meta, report, embedded, tuple(sorted(inputs.paths)))
