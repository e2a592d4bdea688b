"""Tells esbuild where an import leads, if that takes a URL or an import map. It resolves the rest by itself."""

from pathlib import Path
from urllib.parse import unquote

from mcpfold_lint import urls
from mcpfold_lint.errors import InputError
from mcpfold_lint.loads import Kind

from . import lazy_imports
from .job import FILE, INLINE, NARROWED, REMOTE, ROOT_MODULE, Language, LinkJob, ModuleId
from .service import Message

_LEFT_TO_ESBUILD: Message = {}


def filters(job: LinkJob) -> list[Message]:
    """Which imports esbuild asks about."""
    like_a_url = r"^/|^[a-zA-Z][a-zA-Z0-9+.-]*:|%"
    return [
        {"id": 0, "filter": "." if job.import_map else like_a_url, "namespace": ""},
        {"id": 1, "filter": ".", "namespace": REMOTE},
    ]


def resolve(job: LinkJob, question: Message) -> Message:
    specifier, namespace = question["path"], question["namespace"]
    if specifier.startswith(lazy_imports.PREFIX) and namespace == FILE:
        return {"path": f"{specifier}\n{question['resolveDir']}", "namespace": NARROWED}
    if question["kind"] == "entry-point" or (namespace == INLINE and question["importer"].startswith(ROOT_MODULE)):
        if specifier in job.inline:
            return {"path": specifier, "namespace": INLINE}
        return _LEFT_TO_ESBUILD if specifier in job.root_imports else _by_url(job, specifier, Kind.SCRIPT)
    # A data: module may have been written by remote code, so it is trusted no further.
    importer = ModuleId(namespace if namespace in (FILE, INLINE) else REMOTE, question["importer"])
    is_remote, referrer = importer.namespace == REMOTE, job.url_of(importer)
    if url := job.import_map.mapped(specifier, referrer):
        return _by_url(job, url, Kind.SCRIPT) if job.site.serves(url) else _external(url)
    if urls.scheme_of(specifier) == "data":
        return _LEFT_TO_ESBUILD
    if not is_remote and urls.is_relative(specifier) and specifier[0] != "/":
        decoded = Path(question["resolveDir"], unquote(urls.without_query(specifier)))
        kind, real = job.site.inputs.target(decoded) if "%" in specifier else ("", decoded)
        return {"path": str(real)} if kind == "file" else _LEFT_TO_ESBUILD
    if job.import_map.resolve(specifier, referrer) is None:
        raise InputError(f'{referrer} imports "{specifier}", which no import map resolves')
    url = urls.join(specifier, referrer) or specifier
    if is_remote and not urls.is_web(url):
        raise InputError(f"remote code may not import {specifier}, as {referrer} does")
    # The fold embeds the images of a stylesheet, and vendors its remote imports.
    is_left_to_the_fold = job.language is Language.CSS and (
        question["kind"] == "url-token" or not job.site.is_local(url)
    )
    if is_left_to_the_fold or not job.site.serves_to(referrer, url):
        return _external(url)
    return _by_url(job, url, Kind.STYLE if job.language is Language.CSS else Kind.SCRIPT)


def _external(url: str) -> Message:
    return {"path": url, "external": True} if urls.scheme_of(url) in ("http", "https", "data") else _LEFT_TO_ESBUILD


def _by_url(job: LinkJob, url: str, kind: Kind) -> Message:
    file = job.site.open(url, None, kind)
    if file.path is None:
        return {"path": file.url, "namespace": REMOTE}
    suffix = url.removeprefix(urls.without_query(url))
    return {"path": str(file.path), **({"suffix": suffix} if suffix else {})}
