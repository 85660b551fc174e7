"""Which calls go through a proxy, and which certificates are trusted."""

import os
import ssl
import sys
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import truststore

from massgen_core.models.internals import causes

CERTIFICATE_FIX = (
    "If your company has its own authority, add it to the system's trust store or name it in SSL_CERT_FILE."
)

_NEARBY_DOMAINS = (".localhost", ".local", ".docker.internal")


def reach_directly(url: str) -> None:
    """Keeps any proxy out of calls to `url`, if that is on this computer or its own network.

    The host is added to `no_proxy`, which is the one setting that every HTTP client under LiteLLM reads.
    """
    host = urlsplit(url).hostname or ""
    if not _is_nearby(host) or not proxy_for(url):
        return
    proxies = getproxies()
    exceptions = ",".join(filter(None, [proxies.pop("no", ""), host]))
    # On macOS and Windows, any such variable hides the system's own proxies, so those become variables too.
    for scheme, proxy in proxies.items():
        os.environ.setdefault(f"{scheme}_proxy", proxy)
    os.environ.update(no_proxy=exceptions, NO_PROXY=exceptions)


def proxy_for(url: str) -> str | None:
    """The host and port of the proxy that calls to `url` go through, without any password."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.hostname or ""):
        return None
    return proxy.rpartition("://")[2].rpartition("@")[2].rstrip("/")


def _is_nearby(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_NEARBY_DOMAINS))


def new_trusted_context(cafile: str | None) -> ssl.SSLContext:
    """A TLS context that trusts the system's store, where a company puts its authority, and also `cafile`."""
    context: ssl.SSLContext
    if sys.platform in ("darwin", "win32"):
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        # Here the store is OpenSSL's own, which truststore would read again for each connection, in 50 ms.
        context = ssl.create_default_context()
    if cafile:
        context.load_verify_locations(cafile)
    return context


def certificate_fault(error: BaseException) -> str:
    """Why a certificate was not accepted, if that is what caused `error`."""
    for cause in reversed(causes(error)):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return getattr(cause, "verify_message", "it is not trusted")
    return ""


@cache
def trusted_context() -> ssl.SSLContext:
    """The TLS context for our own requests, which do not go through LiteLLM."""
    named = os.environ.get("SSL_CERT_FILE", "")
    return new_trusted_context(named if Path(named).is_file() else None)
