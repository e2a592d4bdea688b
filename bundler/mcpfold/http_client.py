"""Makes the HTTP client, for servers and for remote files alike."""

from typing import Any

import httpx2

from .errors import RemoteError


def http_client(**settings: Any) -> httpx2.Client:
    """Proxies and certificates come from the usual environment variables."""
    try:
        return httpx2.Client(**settings)
    except ImportError:
        raise RemoteError(
            "a proxy variable, such as ALL_PROXY, names a SOCKS proxy, which needs the socksio package",
            hint="Install socksio beside mcpfold, or unset the variable.",
        ) from None
    except (ValueError, httpx2.InvalidURL):
        # The library's message quotes the proxy's address, which may hold a password.
        raise RemoteError(
            "a proxy variable, such as HTTPS_PROXY or ALL_PROXY, holds an address that cannot be used",
            hint="Write it as http://HOST:PORT, or for a SOCKS proxy as socks5://HOST:PORT, or unset it.",
        ) from None
