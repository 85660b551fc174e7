"""The dashboard's secret links. They are made at each start and kept only in memory."""

import json
import os
from dataclasses import dataclass, field
from secrets import compare_digest, token_urlsafe
from typing import Literal

from massgen_core.system.accounts import can_tell_accounts_apart

Role = Literal["presenter", "viewer"]


def _new_secrets() -> dict[Role, str]:
    return {"presenter": token_urlsafe(24), "viewer": token_urlsafe(12)}


@dataclass(frozen=True)
class Sharing:
    """The links that let a presenter and viewers in."""

    hosts: list[str]
    """The addresses that are served. The links name the first."""
    secrets: dict[Role, str] = field(default_factory=_new_secrets, repr=False)
    browsers_secret: str = field(default_factory=token_urlsafe, repr=False)
    """This secret works only from the owner's account, since others can read the command that starts a browser."""

    def link(self, role: Role, port: int) -> str:
        path = "/watch" if role == "viewer" else "/"
        return f"{self._origin(port)}{path}?link={self.secrets[role]}"

    def link_for_own_browser(self, port: int) -> str:
        if can_tell_accounts_apart():
            return f"{self._origin(port)}/?link={self.browsers_secret}"
        return self.link("presenter", port)

    def _origin(self, port: int) -> str:
        host = self.hosts[0]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_same_secret(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())


def announcement(port: int) -> str:
    """Returns what the terminal says at the start."""
    link = LINKS.link("presenter", port)
    if SHARING:
        return (
            "MassGen Dashboard is shared. Press Ctrl-C to stop it, which ends both links.\n"
            f"Presenter (keep it private): {link}\n"
            f"Watch-only (for the room):   {SHARING.link('viewer', port)}"
        )
    if can_tell_accounts_apart():
        return (
            f"MassGen Dashboard is at http://localhost:{port}. Press Ctrl-C to stop it.\n"
            f"From outside this account or container, use this private link: {link}"
        )
    return f"MassGen Dashboard is at this private link. Press Ctrl-C to stop it.\n{link}"


_SHARED_HOSTS: list[str] = json.loads(os.environ.get("MASSGEN_SHARE", "[]"))
LINKS = Sharing(_SHARED_HOSTS or ["localhost"])
SHARING = LINKS if _SHARED_HOSTS else None
"""The links, if the dashboard was started with `--share`."""
