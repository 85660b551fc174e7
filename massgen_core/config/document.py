"""Reads a config's YAML or JSON into plain data, within the size limit, remembering the line of each key."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from massgen_core.config.limits import MAX_CONFIG_BYTES
from massgen_core.errors import ConfigError

KeyPath = tuple[str | int, ...]

_TOO_LARGE = f"larger than the limit of {MAX_CONFIG_BYTES // 1_000_000} MB"
_PASTED = {
    rb"^```": "Remove the ``` lines, which came with the copied text.",
    "\u00a0".encode(): "There is a no-break space here, as in text copied from a web page. Retype the spaces.",
}
_YAML_SLIPS = {**_PASTED, rb"^ *\t": "It is indented with a tab. Use spaces."}
_JSON_SLIPS = {
    **_PASTED,
    rb"^\s*(//|#|/\*)": "JSON has no comments. Remove it, or save the team as .yaml.",
    rb",\s*[]}]": "Remove the comma after the last item.",
    rb"\A\s*\Z": "The file is empty.",
}
# YAML lets a repeated key replace the first, which for these would lose an agent in silence.
_NEVER_TWICE = ("agents", "agent", "id", "backend", "model")


@dataclass(frozen=True)
class ConfigFile:
    """A config's data, and where it came from."""

    data: Any
    source: str
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def describe(self, place: KeyPath) -> str:
        """Names a place for a message, such as `team.yaml, line 7 (agents[2].backend.model)`. Lists count from 1."""
        description = self.source
        if line := self._nearest_line(place):
            description += f", line {line}"
        if path := _dotted(place):
            description += f" ({path})"
        return description

    def _nearest_line(self, place: KeyPath) -> int | None:
        """The line of a setting or, if the setting is missing, of the section that lacks it."""
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines.get(place)


def _dotted(place: KeyPath) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")


def plain_key(key: object) -> str:
    """A key as the schema spells it, however it was typed."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def read_document(content: bytes, source: str) -> ConfigFile:
    """Parses a YAML or JSON file's `content`. `source` is the file's name in messages."""
    if len(content) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{source} is {_TOO_LARGE}. Shorten it.")
    try:
        if source.lower().endswith(".json"):
            return ConfigFile(json.loads(content), source)
        _check_expanded_size(content, source)
        loader = yaml.CSafeLoader(content)
        root = loader.get_single_node()
        if root is None:
            return ConfigFile(None, source)
        lines: dict[KeyPath, int] = {}
        _note_lines(root, (), lines, source)
        return ConfigFile(loader.construct_document(root), source, lines)
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Line up the indentation, close every bracket and quote, and quote text that holds a colon."
        fix = _known_slip(content, line, _YAML_SLIPS) or advice
        raise ConfigError(f"{source}, line {line}: not valid YAML ({error.problem}). {fix}") from None
    except json.JSONDecodeError as error:
        fix = _known_slip(content, error.lineno, _JSON_SLIPS) or "Correct that line."
        raise ConfigError(f"{source}, line {error.lineno}: not valid JSON ({error.msg}). {fix}") from None
    except (yaml.YAMLError, UnicodeDecodeError):
        raise ConfigError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{source} holds a value that cannot be read ({error}). Put it in quotes.") from None


def _known_slip(content: bytes, line: int, slips: dict[bytes, str]) -> str | None:
    """The fix for a common mistake at `line`. The line before is searched too, as a parser can notice one late."""
    nearby = b"\n".join(content.splitlines()[max(0, line - 2) : line])
    return next((fix for pattern, fix in slips.items() if re.search(pattern, nearby, re.MULTILINE)), None)


def _check_expanded_size(content: bytes, source: str) -> None:
    """Refuses YAML whose aliases would expand past the size limit, without expanding them."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_CONFIG_BYTES  # an alias inside its own anchor never ends
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if total > MAX_CONFIG_BYTES:
            raise ConfigError(f"{source} is {_TOO_LARGE} once its aliases are expanded. Use fewer aliases.")


def _note_lines(node: yaml.Node, place: KeyPath, lines: dict[KeyPath, int], source: str) -> None:
    if isinstance(node, yaml.SequenceNode):
        children: list[tuple[str | int, yaml.Node, yaml.Node]] = [(i, item, item) for i, item in enumerate(node.value)]
    elif isinstance(node, yaml.MappingNode):
        children = [(plain_key(key.value), key, value) for key, value in node.value if key.value != "<<"]
    else:
        return
    for part, marked, child in children:
        inner = (*place, part)
        line = marked.start_mark.line + 1
        if inner in lines and part in _NEVER_TWICE:
            raise ConfigError(
                f"{source}, line {line}: “{part}” is already set on line {lines[inner]}. "
                "Remove one, or start a new agent with “- ”."
            )
        lines[inner] = line
        _note_lines(child, inner, lines, source)
