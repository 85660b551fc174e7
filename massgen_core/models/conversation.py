"""The messages of one call as LiteLLM takes them: the prompt, its files, and the turn's earlier replies."""

import base64
from functools import cache
from io import BytesIO
from typing import Any

from massgen_core.models import pauses, tool_calls
from massgen_core.models.exchange import File, Request
from massgen_core.models.optional import IMAGES, SYSTEM_ROLE, Part

_IMAGE_NAMES = ("image", "vision", "multimodal")
_ROLE = Part(
    SYSTEM_ROLE,
    "the system role",
    ("role", "system message", "system prompt", "system instruction", "developer instruction"),
    warning="its model has no system role, so its role was put into the user's message.",
)
_TEST_IMAGE_SIDE_PX = 224

Messages = list[dict[str, Any]]


def conversation(request: Request, has_tools: bool) -> tuple[Messages, list[Part]]:
    """The messages, and the optional parts that they hold."""
    messages = [message.model_dump() for message in request.messages]
    files, parts = _files(request)
    if messages[0]["role"] == "system":
        if SYSTEM_ROLE in request.left_out:
            role = messages.pop(0)["content"]
            messages[0]["content"] = f"{role}\n\n{messages[0]['content']}"
        else:
            parts.append(_ROLE)
    if files:
        messages[-1]["content"] = [*map(_content, files), {"type": "text", "text": messages[-1]["content"]}]
    for reply in request.earlier_replies:
        if not reply.tool_requests:
            messages += pauses.assistant_messages([reply])
        elif not has_tools:
            messages += tool_calls.exchange_in_words(reply, request.tool_results)
        else:
            asking, *results = tool_calls.exchange_of(reply, request.tool_results)
            for part in map(_sent_back, sorted(asking.keys() - {"role", "content", "tool_calls"})):
                if part.key in request.left_out:
                    del asking[part.label]
                else:
                    parts.append(part)
            messages += [asking, *results]
    return messages, parts


def _sent_back(field: str) -> Part:
    warning = f"{field} was not sent back with its calls of tools: the provider rejected it."
    return Part(f"{field} sent back", field, (field, field.partition("_")[0]), is_new=True, warning=warning)


def _files(request: Request) -> tuple[list[File], list[Part]]:
    images = [file for file in request.files if file.is_image]
    kind = IMAGES if len({image.key for image in images}) > 1 else ""
    files = [file for file in request.files if not request.leaves_out(file)]
    parts = []
    for file in files:
        if file.is_image:
            parts.append(Part(file.key, file.name, (file.name,), kind, _IMAGE_NAMES, is_content=True))
        else:
            warning = f"the provider rejected {file.name}, so any text in it was sent in its place."
            label = f"the PDF form of {file.name}"
            parts.append(Part(file.key, label, (file.name, "file", "pdf"), is_content=True, warning=warning))
    if kind and request.is_trial and IMAGES not in request.left_out and not any(file.is_image for file in files):
        files.append(_test_image())
        parts.append(Part(IMAGES, IMAGES, _IMAGE_NAMES, is_content=True))
    return files, parts


@cache
def _test_image() -> File:
    """A blank image, which tells a model that has no vision from a fault in the user's own images."""
    from PIL import Image  # slow to import

    content = BytesIO()
    Image.new("RGB", (_TEST_IMAGE_SIDE_PX, _TEST_IMAGE_SIDE_PX), "white").save(content, "PNG")
    return File("blank.png", "image/png", content.getvalue())


def _content(file: File) -> dict[str, Any]:
    data = f"data:{file.media_type};base64,{base64.b64encode(file.content).decode()}"
    if file.is_image:
        return {"type": "image_url", "image_url": {"url": data}}
    return {"type": "file", "file": {"filename": file.name, "file_data": data}}
