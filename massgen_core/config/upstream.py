"""What MassGen's own configs can say beyond our schema: other spellings, and capabilities we lack."""

import re
from collections.abc import Mapping
from typing import Any

from massgen_core.config import schema

_CAPABILITIES = {
    "MCP servers": re.compile(r"^mcp|^auto_discover"),
    "Docker containers": re.compile(r"docker"),
    "Shell commands": re.compile(r"command_line|code_based_tools"),
    "Custom tools": re.compile(r"custom_tools|programmatic_flow|tool_search"),
    "Media generation tools": re.compile(r"(image|audio|video|file)_generation|multimodal_(tools|config)"),
    "Workspace files": re.compile(r"^context_paths$|^filesystem$"),
    "Subagents": re.compile(r"subagent"),
    "Skills": re.compile(r"skills"),
    "Memory stores": re.compile(r"^(persistent_)?memory$"),
    "Searches of X": re.compile(r"x_search"),
    "Uploads named in a config": re.compile(r"^upload_files$"),
}
_SERVER_OPTIONS = ("top_k", "min_p", "repetition_penalty", "chat_template_kwargs", "separate_reasoning")
_SENSITIVITIES = ("lenient", "balanced", "strict")


def missing_capability(key: str, value: Any) -> list[tuple[str, str]]:
    """The capabilities that an ignored setting switches on, at any depth, each with the key that asks for it."""
    if not value or (isinstance(value, Mapping) and value.get("enabled") is False):
        return []
    if key == "command_line_execution_mode" and value == "docker":
        return [("Docker containers", key)]
    if name := next((name for name, pattern in _CAPABILITIES.items() if pattern.search(key)), None):
        return [(name, key)]
    inner = value.items() if isinstance(value, Mapping) else ()
    return [found for inner_key, inner_value in inner for found in missing_capability(str(inner_key), inner_value)]


def translate(given: dict[str, Any], kind: type[schema.Section], notes: list[str]) -> dict[str, Any]:
    """Moves MassGen's other spellings to where the schema has them."""
    given = dict(given)
    sensitivity = given.get("voting_sensitivity")
    if isinstance(sensitivity, str) and sensitivity.strip().lower() not in _SENSITIVITIES:
        notes.append(f"voting_sensitivity “{sensitivity}” is not supported here; “balanced” is used instead.")
        given["voting_sensitivity"] = "balanced"
    orchestrator = given.get("orchestrator")
    if kind is schema.Team and isinstance(orchestrator, Mapping) and "timeout" in orchestrator:
        given["orchestrator"] = {key: value for key, value in orchestrator.items() if key != "timeout"}
        given.setdefault("timeout_settings", orchestrator["timeout"])
    if kind is schema.Agent and isinstance(given.get("backend"), Mapping):
        backend = given["backend"] = dict(given["backend"])
        for key in ("system_message", "ballot", "looks_for"):
            if key in backend:
                given.setdefault(key, backend.pop(key))
    if kind is schema.Backend:
        for theirs, ours in (
            ("azure_endpoint", "base_url"),
            ("api_base", "base_url"),
            ("max_output_tokens", "max_tokens"),
            ("max_completion_tokens", "max_tokens"),
        ):
            if theirs in given and ours not in given:
                given[ours] = given.pop(theirs)
        for theirs, section, ours in (("reasoning_effort", "reasoning", "effort"), ("verbosity", "text", "verbosity")):
            if theirs in given and section not in given:
                given[section] = {ours: given.pop(theirs)}
        extra = given.get("extra_body", {})
        if str(given.get("type")).lower() in ("vllm", "sglang", "lmstudio", "local") and isinstance(extra, Mapping):
            given["extra_body"] = {key: given.pop(key) for key in _SERVER_OPTIONS if key in given} | dict(extra)
    return given
