"""Rewrites a tool's JSON Schema in the part of that language which every provider takes.

Nothing is made stricter, and the tool's own server still checks its arguments against the original.
"""

import json
import re
from typing import Any

from massgen_core.text.formats import parsed_json

_LONGEST_NAME_CHARS = 64
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.-]")
_COMBINERS = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_COMBINERS, "not", "enum", "const", "$ref")
_HOLD_SCHEMAS = (*_COMBINERS, "items", "prefixItems", "additionalProperties", "not", "if", "then", "else")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")

Schema = dict[str, Any]


def portable(schema: Schema) -> Schema:
    """Gives the schema as one object with plainly named properties, in which every array has `items`."""
    top = _with_items(_as_one_object(schema, schema, set()))
    sent_as = _new_names(top["properties"])
    top["properties"] = {
        sent_as.get(name, name): _described(each, f"Stands for {name}.") if name in sent_as else each
        for name, each in top["properties"].items()
    }
    if "required" in top:
        top["required"] = [sent_as.get(name, name) for name in top["required"]]
    return dict(top)


def with_own_names(arguments: str, schema: Schema) -> str:
    """Gives a model's arguments for `portable(schema)` under the names that the tool knows."""
    own = {new: name for name, new in _new_names(_as_one_object(schema, schema, set())["properties"]).items()}
    if own and isinstance(values := parsed_json(arguments), dict):
        return json.dumps({own.get(name, name): value for name, value in values.items()})
    return arguments


def _as_one_object(schema: Schema, root: Schema, followed: set[str]) -> Schema:
    """Gives an object with the properties of all the schema's alternatives, which requires what all of them do.

    Each reference is `followed` only once, so that this ends.
    """
    properties = dict(_dict(schema.get("properties")))
    required = [name for name in _list(schema.get("required")) if isinstance(name, str)]
    merged = {word: value for word, value in schema.items() if word not in (*_NOT_AT_THE_TOP, "required")}
    for combiner in _COMBINERS:
        listed = _list(schema.get(combiner))
        if combiner == "allOf" and isinstance(reference := schema.get("$ref"), str) and reference not in followed:
            followed.add(reference)
            listed = [*listed, _referred_to(reference, root)]
        branches = [_as_one_object(_dict(each), root, followed) for each in listed]
        for name in dict.fromkeys(name for branch in branches for name in branch["properties"]):
            forms = [branch["properties"][name] for branch in branches if name in branch["properties"]]
            properties.setdefault(name, forms[0] if all(form == forms[0] for form in forms) else {"anyOf": forms})
        needs = [branch.get("required", []) for branch in branches]
        required += [name for names in needs for name in names if combiner == "allOf" or all(name in n for n in needs)]
        if combiner != "allOf" and any(needs):
            choices = "; or ".join(", ".join(names) or "none of these" for names in needs)
            merged = _described(merged, f"Give {choices}.")
    merged |= {"type": "object", "properties": properties}
    return merged | ({"required": list(dict.fromkeys(required))} if required else {})


def _referred_to(reference: str, root: Schema) -> Schema:
    found = root
    for step in reference.split("/")[1:]:
        found = _dict(found.get(step))
    return found


def _with_items(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_items(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    mended = dict(schema)
    for word, value in schema.items():
        if word in _HOLD_SCHEMAS:
            mended[word] = _with_items(value)
        elif word in _HOLD_NAMED_SCHEMAS:
            mended[word] = {name: _with_items(each) for name, each in _dict(value).items()}
    if "array" in (schema.get("type"), *_list(schema.get("type"))) and not isinstance(mended.get("items"), dict):
        in_order = _list(mended.get("items")) or _list(mended.get("prefixItems"))  # a tuple's, if it is one
        mended["items"] = {"anyOf": in_order} if in_order else {}
    return mended


def _new_names(properties: Schema) -> dict[str, str]:
    """Gives a new name to each property whose name Anthropic or Google would refuse."""
    renamed: dict[str, str] = {}
    for name in properties:
        new = stem = _NOT_IN_A_NAME.sub("_", name)[:_LONGEST_NAME_CHARS] or "_"
        if new != name:
            number = 1
            while new in properties or new in renamed.values():
                number += 1
                new = f"{stem[: _LONGEST_NAME_CHARS - 6]}_{number}"
            renamed[name] = new
    return renamed


def _described(schema: object, sentence: str) -> Schema:
    fields = _dict(schema)
    return fields | {"description": f"{fields.get('description', '')} {sentence}".strip()}


def _dict(value: object) -> Schema:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
