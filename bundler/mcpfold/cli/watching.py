"""mcpfold build --watch"""

import gc
import time
from collections.abc import Sequence
from contextlib import suppress

from .. import own_sources
from ..config.apps import App
from ..config.file import Config
from ..errors import Error, InputError
from ..link.kept_service import KeptService
from ..live import LiveBuild
from ..options import metadata_beside
from ..own_sources import OwnSources
from ..watch import wait_for_change
from . import console
from .console import Display
from .outcome import publish


def sources_of(apps: Sequence[App], started_ns: int) -> list[OwnSources]:
    """Of the apps' own builds, which have run once since `started_ns`."""
    outputs = [path for app in apps if app.output for path in (app.output, metadata_beside(app.output))]
    builds = dict.fromkeys(app.own_build for app in apps if app.own_build)
    return [own_sources.after_first_run(build, started_ns, outputs) for build in builds]


def keep_building(config: Config, display: Display, apps: Sequence[App], started_ns: int) -> int:
    """Until Ctrl-C. A failure is shown, and leaves the last good pages in place."""
    if not all(app.output for app in apps):
        raise InputError("--watch needs a file to write", hint="Name one with -o.")
    sources = sources_of(apps, started_ns)
    with KeptService() as esbuild, suppress(KeyboardInterrupt):
        builds = [LiveBuild(app.entry, app.options, esbuild) for app in apps]
        while True:
            start = time.perf_counter()
            try:
                for each in sources:
                    each.refresh()
                bundles = [build.current().bundle for build in builds]
                publish(config, display, list(zip(apps, bundles, strict=True)), start)
            except Error as error:
                console.failure(error)
            esbuild.get_ready()
            # Garbage is collected while nobody waits, and not in the middle of the next build.
            gc.collect()
            # After a failure, the builds that were not reached are still out of date, which is no news.
            wait_for_change([*sources, *(build for build in builds if build.is_up_to_date)])
    return 0
