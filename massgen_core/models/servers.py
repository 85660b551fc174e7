"""Asks a model server that the user has named which models it offers."""

import re

import httpx
from pydantic import ValidationError

from massgen_core.config.providers import PROVIDERS
from massgen_core.config.schema import Backend
from massgen_core.errors import InputError
from massgen_core.models.connections import CERTIFICATE_FIX, certificate_fault, trusted_context

_TIMEOUT_S = 5


class KeyRefusedError(InputError):
    """The server needs a key, or did not accept the one that it was given."""


def server_url(address: str) -> str:
    """Completes an address as it was typed, which may leave out `http://` and `/v1`."""
    address = re.sub(r"(/v1(/models|/chat/completions)?|/api)$", "", address.strip().rstrip("/"))
    if "://" not in address:
        address = f"http://{address}"
    return f"{address}/v1"


def list_models(kind: str, address: str, key: str | None = None) -> list[Backend]:
    """A backend of type `kind` for each model at `address`."""
    url = server_url(address)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        server = Backend(type=kind, model="any", base_url=url)
        reply = httpx.get(
            f"{url}/models", headers=headers, timeout=_TIMEOUT_S, trust_env=False, verify=trusted_context()
        )
        reply.raise_for_status()
        names = [str(model["id"]) for model in reply.json()["data"] or [] if str(model["id"]).strip()]
    except (ValidationError, httpx.InvalidURL):
        raise InputError(f"That is not a server's address. Write it like {PROVIDERS[kind].base_url}.") from None
    except httpx.TransportError as error:
        if fault := certificate_fault(error):
            raise InputError(f"The certificate of {url} was not accepted ({fault}). {CERTIFICATE_FIX}") from None
        raise InputError(f"Nothing answered at {url}. Start {PROVIDERS[kind].label}, or check the address.") from None
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        if status in (401, 403):
            cause = "did not accept the key" if key else "needs a key"
            raise KeyRefusedError(f"{url} {cause} (HTTP {status}).") from None
        raise InputError(f"{url} answered HTTP {status}. Check the address.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{url} did not answer with a list of models. Check the address.") from None
    if not names:
        raise InputError(f"{url} has no models yet. Download or load one there first.")
    return [server.model_copy(update={"model": name}) for name in names]
