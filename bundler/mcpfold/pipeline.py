"""Builds one app: read, fold, judge."""

import threading
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path

from mcpfold_lint import files
from mcpfold_lint.findings import Report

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


def _import_the_scanner(validates: bool) -> None:
    for name in ("mcpfold.fold.finish", "tree_sitter_javascript", "mcpfold.judge", *["jsonschema"] * validates):
        import_module(name)


def build_app(given: Path, options: Options, inputs: Inputs, save_lock: bool) -> Bundle:
    entry = pages.page_path(given, inputs)
    data, metadata = inputs.read(entry), pages.metadata_of(options, entry, inputs)
    defines = options.define
    # Importing the scanner takes as long as linking a small app, so the two overlap.
    importer = threading.Thread(target=_import_the_scanner, args=(not metadata.is_plain,), daemon=True)
    with ExitStack() as stack:
        service = stack.enter_context(Service())
        site, url = _site(entry, options, inputs, stack)
        document = pages.refuse_non_page(read_document(File("", url, data, "text/html", entry), defines))
        first_stage = PageFold(Job(site, service, defines, cache(importer.start)), document, url, options.include)

        from mcpfold_lint import gate

        from . import judge
        from .fold.finish import FoldedPage

        settings, fold = judge.settings_of(options, inputs), FoldedPage(first_stage)
        html, report = fold.render(), Report([])
        if options.check:
            fold.page.size = len(html)
            has_comments = any(map(gate.has_ignore_mark, inputs.contents.values()))
            report, silenced = judge.judge(fold.page, metadata, settings, options.online, has_comments)
            # Minifying takes the comments out, so the page carries what they silenced.
            html = fold.render(silenced) if silenced else html
        meta = metadata.published()
        if site.vendor and report.ok and save_lock:
            site.vendor.save()
    embedded = tuple(sorted(fold.assets.listing.values()))
    return Bundle(html, meta, report, embedded, tuple(sorted(inputs.paths)))
