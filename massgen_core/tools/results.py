"""An MCP tool's result as the text that a model is given."""

import json

from mcp import types

from massgen_core.text.formats import parsed_json


def text_of(result: types.CallToolResult) -> str:
    """Gives the content, and after it the structured data, unless the content is only a copy of that."""
    parts = [text for text in map(_text_in, result.content) if text.strip()]
    if result.structured_content is not None and not _is_copied(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "It replied with nothing."


def _text_in(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return f"[{block.type}, which is not passed on]"


def _is_copied(data: object, parts: list[str]) -> bool:
    """Whether the text only repeats the data. SDKs wrap a value in an object, and give each list item a block."""
    values = [parsed_json(part, otherwise=part) for part in parts]
    copies: list[object] = [*values, *parts, values, parts] if parts else []
    if isinstance(data, dict) and len(data) == 1 and next(iter(data.values())) in copies:
        return True
    return data in copies
