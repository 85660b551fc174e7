"""Which files of a shared folder hold keys, and so are kept from the agents."""

import os
import re
from pathlib import Path

from massgen_core.config.keys import looks_random

PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-\d")

_SETTINGS = r"json|ya?ml|toml|ini|cfg|conf|properties"
_ALWAYS = re.compile(
    r"\..*|.*\.(env|pem|key|p8|p12|pfx|jks|keystore|kdbx|ppk|gpg|tfstate|tfvars)|id_(rsa|dsa|ecdsa|ed25519).*"
    rf"|(credentials?|secrets?)(\.({_SETTINGS}|txt))?|(.*[_.-])?(credentials?|secrets?)\.({_SETTINGS})"
    rf"|(.*[_.-])?((api|access|private)[_-]?keys?|service[_-]?account)(\.({_SETTINGS}|txt|csv))?",
    re.IGNORECASE,
)
_WORDS = r"secret|credential|password|passwd|token|key"
_PERHAPS = re.compile(rf"(?=.*({_WORDS}))([^.]*|.*\.({_SETTINGS}|txt|csv|xml))", re.IGNORECASE)
# "Key" is part of many innocent names, such as key-dates and turkey.
_LIKELY = re.compile(r"secret|credential|passw|token|(^|[^a-z]|api|ssh)keys?(\.\w+)?$|api.?key", re.IGNORECASE)
_SETTING = re.compile(rf"""({_WORDS})\w{{0,20}}("\s*:\s*"|[ \t]*=|:[ \t]*\S*\d\S*\s*$)""", re.I | re.MULTILINE)
_PASSWORD_LINE = re.compile(r"(?=.*\d)(?=.*[a-z])[^\s,;/]{6,}", re.IGNORECASE)
"""Matches one word with a digit in it, such as `admin:hunter2`. A heading such as `2024-Q3` matches too."""
_HEAD_BYTES = 8000


def is_kept_out(path: Path) -> bool:
    """Whether a file is hidden or holds keys. For a name such as trade-secrets.txt, its content decides."""
    if _ALWAYS.fullmatch(path.name):
        return True
    if not (_PERHAPS.fullmatch(path.name) and os.path.isfile(path)):  # noqa: PTH113  (Path's raises on a long name)
        return False
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).decode(errors="replace")
    except OSError:
        return False  # reading it will say why it cannot be read
    if looks_random(re.sub(r"https?://\S+", "", head)):
        return True
    lines = [bool(_PASSWORD_LINE.fullmatch(line.strip())) for line in head.splitlines() if line.strip()]
    fewest = 1 if re.search("passw|credential", path.name, re.IGNORECASE) else max(1, len(lines) / 2)
    return bool(_LIKELY.search(path.name) and (_SETTING.search(head) or sum(lines) >= fewest))
