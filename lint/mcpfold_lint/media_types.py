"""File types by extension. Fixed here, since `mimetypes` differs between machines and output must not."""

from .loads import Kind
from .urls import without_query

_EXTENSIONS = {
    "image/png": "png",
    "image/apng": "apng",
    "image/jpeg": "jpg jpeg jfif",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/avif": "avif",
    "image/svg+xml": "svg",
    "image/x-icon": "ico cur",
    "image/bmp": "bmp",
    "font/woff2": "woff2",
    "font/woff": "woff",
    "font/ttf": "ttf",
    "font/otf": "otf",
    "audio/mpeg": "mp3",
    "audio/wav": "wav",
    "audio/ogg": "ogg oga opus",
    "audio/flac": "flac",
    "audio/aac": "aac",
    "audio/mp4": "m4a",
    "video/mp4": "mp4 m4v",
    "video/webm": "webm",
    "video/ogg": "ogv",
    "video/quicktime": "mov",
    "model/gltf-binary": "glb",
    "model/gltf+json": "gltf",
    "text/vtt": "vtt",
    "text/css": "css",
    "text/javascript": "js mjs cjs",
    "text/html": "html htm",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/markdown": "md",
    "text/plain": "txt glsl frag vert wgsl",
    "application/json": "json geojson topojson",
    "application/xml": "xml",
    "application/pdf": "pdf",
    "application/wasm": "wasm",
    "application/octet-stream": "bin",
}
MEDIA_TYPES = {extension: name for name, listed in _EXTENSIONS.items() for extension in listed.split()}
_KINDS = {
    "image": Kind.IMAGE,
    "font": Kind.FONT,
    "audio": Kind.MEDIA,
    "video": Kind.MEDIA,
    "text/vtt": Kind.MEDIA,
    "text/css": Kind.STYLE,
    "text/javascript": Kind.SCRIPT,
}


def extension(url: str) -> str:
    name = without_query(url).rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def media_type(url: str) -> str:
    return MEDIA_TYPES.get(extension(url), "application/octet-stream")


def likely_kind(url: str) -> Kind | None:
    """What a file of this name is usually loaded as."""
    name = url[5:60].partition(";")[0].partition(",")[0] if url.startswith("data:") else media_type(url)
    return _KINDS.get(name) or _KINDS.get(name.partition("/")[0])
