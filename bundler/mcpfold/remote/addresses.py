"""Keeps what a public server says from leading into the builder's own network."""

import ipaddress
import socket

from mcpfold_lint import urls
from mcpfold_lint.source import shorten

from ..errors import RemoteError


def _is_private_address(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    return not (getattr(parsed, "ipv4_mapped", None) or parsed).is_global


def resolve(host: str) -> list[str]:
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        # Behind a proxy, only the proxy can resolve public names.
        return []


class Addresses:
    """A name that is once found to be public stays so for the job, whatever DNS answers later."""

    def __init__(self) -> None:
        self._is_private: dict[str, bool] = {}

    def _is_private_host(self, host: str) -> bool:
        if host not in self._is_private:
            target = urls.Target("", host)
            addresses = [host.strip("[]")] if target.is_address else [] if target.is_loopback else resolve(host)
            self._is_private.setdefault(host, target.is_loopback or any(map(_is_private_address, addresses)))
        return self._is_private[host]

    def is_private(self, url: str) -> bool:
        target = urls.target(url)
        return target is not None and self._is_private_host(target.host)

    def guard(self, source: str, destination: str) -> None:
        if not urls.is_web(destination):
            raise RemoteError(f"{shorten(source)} leads to {shorten(destination)}, which is not a web address")
        if self.is_private(destination) and not self.is_private(source):
            raise RemoteError(
                f"{shorten(source)} is public, and may not lead to the private address {shorten(destination)}"
            )

    def guard_connection(self, host: str, peer: str) -> None:
        """Connecting looks a name up again, so where it ended counts for more than the first answer."""
        name = f"[{host}]" if ":" in host else host
        if not _is_private_address(peer):
            self._is_private[name] = False
        elif not self._is_private_host(name):
            raise RemoteError(f"{host} was taken for public, but now leads to the private address {peer}")
