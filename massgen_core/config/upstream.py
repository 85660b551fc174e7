"""What MassGen's own configs can say beyond our schema: other spellings, and capabilities we lack."""

import re
from collections.abc import Mapping
from typing import Any

from massgen_core.config import schema
from massgen_core.config.sections import Section
from massgen_core.config.tools import servers_in

_CAPABILITIES = {
    "Tools that are discovered automatically": re.compile(r"^auto_discover"),
    "Docker containers": re.compile(r"docker"),
    "Shell commands": re.compile(r"command_line|code_based_tools"),
    "Custom tools": re.compile(r"custom_tools|programmatic_flow|tool_search"),
    "Media generation tools": re.compile(r"(image|audio|video|file)_generation|multimodal_(tools|config)"),
    "Writable workspaces": re.compile(r"^filesystem$|^cwd$"),
    "Subagents": re.compile(r"subagent"),
    "Skills": re.compile(r"skills"),
    "Memory stores": re.compile(r"^(persistent_)?memory$"),
    "Searches of X": re.compile(r"x_search"),
    "Uploads named in a config": re.compile(r"^upload_files$"),
}
_SERVER_OPTIONS = ("top_k", "min_p", "repetition_penalty", "chat_template_kwargs", "separate_reasoning")
_SERVERS_WITH_OPTIONS = ("vllm", "sglang", "lmstudio", "local")
_SENSITIVITIES = ("lenient", "balanced", "strict")
_BACKEND_SPELLINGS = {
    "azure_endpoint": "base_url",
    "api_base": "base_url",
    "max_output_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
}
_BACKEND_SHORTHANDS = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}


def missing_capability(key: str, value: Any) -> list[tuple[str, str]]:
    """The capabilities that an ignored setting switches on, at any depth, each with the key that asks for it."""
    if not value or (isinstance(value, Mapping) and value.get("enabled") is False):
        return []
    if key == "command_line_execution_mode" and value == "docker":
        return [("Docker containers", key)]
    for name, pattern in _CAPABILITIES.items():
        if pattern.search(key):
            return [(name, key)]
    found = []
    if isinstance(value, Mapping):
        for inner_key, inner_value in value.items():
            found += missing_capability(str(inner_key), inner_value)
    return found


def translate(given: dict[str, Any], kind: type[Section], notes: list[str]) -> dict[str, Any]:
    """Moves MassGen's other spellings to where the schema has them."""
    given = dict(given)
    sensitivity = given.get("voting_sensitivity")
    if isinstance(sensitivity, str) and sensitivity.strip().lower() not in _SENSITIVITIES:
        notes.append(f"voting_sensitivity “{sensitivity}” is not supported here; “balanced” is used instead.")
        given["voting_sensitivity"] = "balanced"
    if kind is schema.Team:
        _translate_team(given)
    elif kind is schema.Agent:
        _translate_agent(given)
    elif kind is schema.Backend:
        _translate_backend(given)
        _translate_tools(given, notes)
    elif kind is schema.Orchestrator:
        _translate_context_paths(given, notes)
    return given


def _translate_team(team: dict[str, Any]) -> None:
    orchestrator = team.get("orchestrator")
    if isinstance(orchestrator, Mapping) and "timeout" in orchestrator:
        team["orchestrator"] = {key: value for key, value in orchestrator.items() if key != "timeout"}
        team.setdefault("timeout_settings", orchestrator["timeout"])


def _translate_agent(agent: dict[str, Any]) -> None:
    if not isinstance(agent.get("backend"), Mapping):
        return
    backend = dict(agent["backend"])
    for key in ("system_message", "ballot", "looks_for"):
        if key in backend:
            agent.setdefault(key, backend.pop(key))
    agent["backend"] = backend


def _translate_backend(backend: dict[str, Any]) -> None:
    for theirs, ours in _BACKEND_SPELLINGS.items():
        if theirs in backend and ours not in backend:
            backend[ours] = backend.pop(theirs)
    for theirs, (section, ours) in _BACKEND_SHORTHANDS.items():
        if theirs in backend and section not in backend:
            backend[section] = {ours: backend.pop(theirs)}
    extra_body = backend.get("extra_body", {})
    if str(backend.get("type")).lower() in _SERVERS_WITH_OPTIONS and isinstance(extra_body, Mapping):
        options = {key: backend.pop(key) for key in _SERVER_OPTIONS if key in backend}
        backend["extra_body"] = options | dict(extra_body)


def _translate_tools(backend: dict[str, Any], notes: list[str]) -> None:
    for key in ("tools", "allowed_tools", "exclude_tools"):
        if isinstance(backend.get(key), str):
            backend[key] = [backend[key]]
    if isinstance(given := backend.get("tools"), list | tuple):
        backend["tools"] = [name for name in given if str(name).strip().lower() == "python"]
        if len(backend["tools"]) < len(given):
            notes.append("Of the names under “tools”, only “python” is known here. The others are ignored.")
    if "mcp_servers" in backend:
        backend["mcp_servers"] = servers_in(backend["mcp_servers"], notes)


def _translate_context_paths(orchestrator: dict[str, Any], notes: list[str]) -> None:
    given = orchestrator.get("context_paths")
    if given is None:
        return
    if not isinstance(given, list | tuple):
        given = [given]
    paths = [{"path": each} if isinstance(each, str) else each for each in given]
    if any(isinstance(each, Mapping) and str(each.get("permission")).lower() == "write" for each in paths):
        notes.append("“permission: write” is not supported here, so the agents can only read those context_paths.")
    orchestrator["context_paths"] = paths
