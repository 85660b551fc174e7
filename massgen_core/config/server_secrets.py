"""Tells the secrets in an MCP server's settings from the paths, names and versions beside them.

A secret is hidden when the user is asked to agree, and is left out of a saved team, so either mistake does harm.
"""

import re
from urllib.parse import parse_qsl

_SECRET_NAME = re.compile(
    r"key(?!board|word|space)|token(?!iz)|secret|passw|passphrase|auth(?!or(?!iz))|cookie|credential|session"
    r"|(?:^|[_-])(?:pat|pwd|pass)$",
    re.I,
)
# As in TOKEN_FILE, --auth-type and MAX_TOKENS, which are about a secret, or about something else altogether.
_ABOUT_SOMETHING = re.compile(
    r"(?:^|[_-])(?:path|file|dir|directory|folder|sock|socket|url|uri|host|port|name|type|mode|method|timeout|ttl"
    r"|limit|version|region|zone|timezone|language|locale|format|encoding|transport|profile|toolsets|tools|features)$"
    r"|(?:^|[_-])max[_-]|^(?:accept|user-agent)$",
    re.I,
)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|[01]", re.I)
_NUMBER_OR_VERSION = re.compile(r"\d{1,5}|v?\d{1,4}(?:[.-]\d{1,4})+|v\d{1,3}")
_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:|file://)[/\\]|\\\\|/.*[/.]|[\w./ -]+\.(?:json|ya?ml|toml|pem|txt)$")
_BASE64 = re.compile(r"(?=.*[A-Z])[A-Za-z0-9+/]{30,}=*")
_NAME_ENDING = r"(?:api[_-]?key|access[_-]?key|token|secret|password|passwd|pwd)"
_NAMED_WITHIN = re.compile(
    rf"""(?:(?<![\w./\\-])[\w-]*?{_NAME_ENDING}["']?(?:=|:\s*)|(?<!\S)--[\w-]*?{_NAME_ENDING} +)"""
    r"""(?:"([^"]+)"|'([^']+)'|([^\s"';$-][^\s"';]*))""",
    re.I,
)
_RUNS_A_SCRIPT = re.compile(r"-[a-z]{0,3}c|/[ck]|--eval|-command", re.I)
_LOGIN = re.compile(r"://[^/\s]*:[^/\s]*@|\bBearer \S")
_HEX = re.compile(r"(?<![0-9a-f])(?<!@)(?<!sha256:)(?<!\.git#)[0-9a-f]{32}")
"""Matches a key in hexadecimal, but not a commit or an image's digest, which names a version."""
_LONG_RUN = re.compile(r"[\w-]{20,}")
_CALLS_ITSELF_ONE = re.compile(r"^(?:sk|pk|rk|gh[pousr]|xox\w|glpat)[_-]|(?i:passw|secret|token|api.?key)")
_WORD = re.compile(r"(?!.{16})(?!.*[^aeiouy]{5}).*[aeiouy].*")
"""Matches letters that could be pronounced."""
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_MOST_WORD_CHARS, _FEWEST_RANDOM_CHARS = 15, 8


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_SOMETHING.search(name)


def is_secret(name: str, value: str) -> bool:
    """Says whether a variable's or an option's value is a secret. An argument that stands alone has no `name`."""
    if _LOGIN.search(value):
        return True
    if _SWITCH.fullmatch(value):
        return False
    if _PATH.match(value) and "passw" not in name.lower():
        beside_paths = " ".join(word for word in value.split() if not _PATH.match(word))  # it may be a command line
        return _holds_a_key(beside_paths) or (bool(_BASE64.fullmatch(value)) and _random_chars(value) > len(value) / 2)
    if "://" in value and any(is_secret_name(key) for key, _ in parse_qsl(value.partition("?")[2])):
        return True
    return is_secret_name(name) or _holds_a_key(value)


def secrets_within(text: str) -> list[tuple[int, int]]:
    """Finds where a longer text, such as JSON, a connection string or a command line, has a secret by its name."""
    spans = [found.span(found.lastindex or 0) for found in _NAMED_WITHIN.finditer(text)]
    return [(start, end) for start, end in spans if is_secret("token", text[start:end].rstrip(",}"))]


def is_a_script(before: str, argument: str) -> bool:
    """Says whether an argument is a program's text, as after `sh -c`. Whoever agrees to it must see what it does."""
    return bool(_RUNS_A_SCRIPT.fullmatch(before)) and " " in argument


def secrets_in_a_script(script: str) -> list[tuple[int, int]]:
    """Finds the secrets that have a name, and each other word that is one."""
    spans = secrets_within(script)
    for word in re.finditer(r"""[^\s"';|&()`]+""", script):
        is_found = any(start < word.end() and word.start() < end for start, end in spans)
        if not is_found and (script.endswith("Bearer ", 0, word.start()) or is_secret("", word[0])):
            spans.append(word.span())
    return sorted(span for span in spans if not script.startswith("$", span[0]))


def is_secret_in_a_request(name: str, value: str) -> bool:
    """Says whether a header or a query's parameter is a secret. Most are, so it is one unless it plainly is not."""
    is_plain = _ABOUT_SOMETHING.search(name) or _SWITCH.fullmatch(value) or _NUMBER_OR_VERSION.fullmatch(value)
    return not is_plain or is_secret(name, value)


def is_secret_address(after_host: str) -> bool:
    path, _, query = after_host.partition("?")
    parameters = parse_qsl(query, keep_blank_values=True)
    return _holds_a_key(path) or any(is_secret_in_a_request(name, value) for name, value in parameters)


def _holds_a_key(text: str) -> bool:
    runs = [run for run in _LONG_RUN.findall(text) if all(re.search(kind, run) for kind in (r"\d", "[a-z]", "[A-Z]"))]
    keys = [run for run in runs if _CALLS_ITSELF_ONE.search(run) or _random_chars(run) >= _FEWEST_RANDOM_CHARS]
    return bool(keys or _HEX.search(text))


def _random_chars(text: str) -> int:
    """Counts the characters that are in none of the words, numbers and abbreviations of which names are made."""
    return sum(len(part) for part in re.findall(r"[A-Za-z0-9]+", text) if not _is_words(part))


def _is_words(part: str) -> bool:
    pieces = _PIECE.findall(part)
    if len(pieces) <= 2 and len(part) <= _MOST_WORD_CHARS:
        return True
    letters = [piece for piece in pieces if piece.isalpha()]
    words = [piece for piece in letters if len(piece) >= 3 and piece[1:].islower() and _WORD.fullmatch(piece.lower())]
    return len("".join(words)) >= 0.85 * len("".join(letters)) > 0
