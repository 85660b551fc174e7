"""Decides who may use the endpoint. Any account or page can address localhost, and a page can rebind its name to it."""

import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request

from massgen_core.serve.refusals import RefusalError
from massgen_core.system.accounts import is_from_own_account

KEY_VARIABLE = "MASSGEN_SERVE_KEY"

_SET_A_KEY = f"Start the endpoint with one in {KEY_VARIABLE}, and send that."


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def admit(request: Request, key: str) -> None:
    """Refuses a request unless it has the key or, where there is none, comes from the owner's program."""
    headers = request.headers
    if key:
        given = headers.get("authorization", "").partition(" ")[2].strip()
        if not secrets.compare_digest(given.encode(), key.encode()):
            raise RefusalError(401, "invalid_api_key", f"The key is wrong or missing. Send the one in {KEY_VARIABLE}.")
        return
    origin = headers.get("origin", "")
    if origin == "null" or origin.lower().startswith("http"):  # we serve no page, so any page is another site's
        raise RefusalError(403, "forbidden", f"Web pages may not use this endpoint without a key. {_SET_A_KEY}")
    if not is_loopback(_host_in(headers)):
        raise RefusalError(403, "forbidden", f"Use the address localhost, or set {KEY_VARIABLE} for any other.")
    if not is_from_own_account(request.scope):
        raise RefusalError(403, "forbidden", f"Another account, or a container, needs a key. {_SET_A_KEY}")


def _host_in(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
