"""Keeps Leaflet's default marker.

Leaflet finds the folder of its images by reading back the URL in one rule of its stylesheet, and cutting the file's
name off. A `data:` URL has no such name, so that rule keeps a stand-in, and the helper answers for all three images.
"""

from collections.abc import Iterable, Iterator

from mcpfold_lint import urls
from mcpfold_lint.folded import url_of
from mcpfold_lint.loads import Kind
from mcpfold_lint.scan import css

from ..site.files import File, Site
from .assets import Asset, Placing, stand_in
from .wanted import Wanted

_REASON = "Leaflet's default marker"
_IMAGES = ("marker-icon.png", "marker-icon-2x.png", "marker-shadow.png")


def is_icon_path(reference: css.Reference) -> bool:
    in_its_rule = reference.block is not None and ".leaflet-default-icon-path" in reference.block.prelude
    return in_its_rule and reference.url.endswith(_IMAGES[0])


def lasting_stand_in(file: File) -> bytes:
    """Capitals hide its scheme from all that fills stand-ins. A browser reads it back in lower case."""
    return b'url("%b")' % stand_in(file, "").replace("data:", "DATA:", 1).encode()


def marker_images(site: Site, assets: Iterable[Asset]) -> Iterator[Wanted]:
    for asset in (asset for asset in assets if asset.placing is Placing.READ_BACK):
        for url in (urls.join(name, url_of(asset.file.key)) or "" for name in _IMAGES):
            if not site.is_local(url) or site.find(url):
                yield Wanted(url, Kind.IMAGE, _REASON)
