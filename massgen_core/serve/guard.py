"""Decides who may use the endpoint. Any page can address localhost, or rebind its own name to it."""

import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from massgen_core.serve.refusals import RefusalError

KEY_VARIABLE = "MASSGEN_SERVE_KEY"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def admit(headers: Headers, key: str) -> None:
    """Raises `RefusalError` if the request may not come in. We serve no page, so any page is another site's."""
    origin = headers.get("origin", "")
    if origin == "null" or origin.lower().startswith("http"):
        raise RefusalError(403, "forbidden", "Web pages may not use this endpoint.")
    if key:
        given = headers.get("authorization", "").partition(" ")[2].strip()
        if not secrets.compare_digest(given.encode(), key.encode()):
            raise RefusalError(401, "invalid_api_key", f"The key is wrong or missing. Send the one in {KEY_VARIABLE}.")
    elif not is_loopback(_host_in(headers)):
        raise RefusalError(403, "forbidden", f"Use the address localhost, or set {KEY_VARIABLE} for any other.")


def _host_in(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
