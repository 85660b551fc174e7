"""Turns a request into LiteLLM's arguments. A setting that the model is known to reject is left out, with a note."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from massgen_core.config.local_models import KNOWN
from massgen_core.models import caching, internals, pauses, schemas
from massgen_core.models.connections import reach_directly
from massgen_core.models.conversation import conversation
from massgen_core.models.exchange import Function, Request
from massgen_core.models.library import litellm
from massgen_core.models.optional import ADDED_PATH, TOOLS, Part

# Unguided, a small model replies to "why" with a label, an essay, or the answer over again. A limit on its length
# here would force it to garble a word.
_REASON_GRAMMAR = r'root ::= "It " ("uses" | "gives" | "shows" | "explains" | "highlights") " " [^\n<>.,]{8,} "."'
_LOCAL_REASON_TOKENS = 80
_LOCAL_POSITION_TOKENS = 120
_CODE_TOOLS: dict[str, dict[str, Any]] = {
    "openai": {"type": "code_interpreter", "container": {"type": "auto"}},
    "xai": {"type": "code_interpreter"},
    "anthropic": {"type": "code_execution_20250825", "name": "code_execution"},
    "gemini": {"codeExecution": {}},
}
# Other routes take the option `web_search_options` in place of a tool.
_SEARCH_TOOLS = {"openai": "web_search", "xai": "web_search", "openrouter": "openrouter:web_search"}
# These routes pass that option on, but what is behind them would not search.
_NEVER_SEARCH = ("hosted_vllm", "ollama_chat", "azure")
# What a setting is called in the providers' formats, if not by its own name.
_NAMES = {
    "max_tokens": ("max_tokens", "max_output_tokens", "max_completion_tokens"),
    "reasoning effort": ("reasoning_effort", "effort", "thinking"),
    "reasoning summary": ("summary", "summaries"),
    "reply schema": ("response_format", "schema", "format", "structured output", "grammar"),
    "web search": ("search",),
    "code execution": ("code_execution", "code_interpreter"),
}
_NO_MORE_TOOLS = Part("tool_choice", "tool_choice", ("tool_choice",), is_new=True)
_TOOL_NAMES = ("tool", "function")
_TEST_TOOL = Function("stand_in", "Do not call this.", {"properties": {"text": {"type": "string"}}})
"""A tool that any tool-calling model accepts. It tells a model with no tools from a fault in the user's tools."""
_PLAIN_SCORES = " Its scores are a plain yes or no, and ties go to the answer it was shown first."
_NO_KEY = "none"
_LEAST_CLAUDE_BUDGET, _LEAST_GEMINI_BUDGET = 1024, 128


@dataclass
class CallPlan:
    """The arguments for one call."""

    request: Request
    arguments: dict[str, Any] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    """The tools that the provider runs itself, such as its web search."""
    sent: dict[str, Part] = field(default_factory=dict)
    """The optional parts that made it in, by key."""
    notes: list[str] = field(default_factory=list)
    functions: list[dict[str, Any]] = field(default_factory=list)
    """The tools that we run."""

    def include(self, part: Part) -> bool:
        """Records that `part` is sent and returns true, unless the request leaves it out."""
        if part.key in self.request.left_out:
            return False
        self.sent[part.key] = part
        return True

    def offer(self, setting: str, value: object, *, unless: str | None = None, **arguments: Any) -> bool:
        """Adds a setting if it is set and the model takes it. `unless` is a reason to leave it out in any case."""
        if value is None or value is False:
            return False
        label = setting if value is True else f"{setting} {value}"
        outcome = _PLAIN_SCORES if setting == "logprobs" else ""
        if not unless and arguments and not self.accepts(arguments):
            unless = f"{self.request.route.model} does not accept it"
        if unless:
            self.notes.append(f"{label} was left out: {unless}.{outcome}")
            return False
        warning = f"{label} was left out: the provider rejected it.{outcome}"
        if not self.include(Part(setting, label, _NAMES.get(setting, (setting,)), warning=warning)):
            return False
        self.arguments |= arguments
        return True

    def accepts(self, arguments: dict[str, Any]) -> bool:
        return self.as_sent(arguments) is not None

    def as_sent(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """The settings so far and `arguments`, in the provider's own terms."""
        route = self.request.route
        return internals.settings_as_sent(litellm, route.prefix, route.model, self.arguments | arguments)

    @property
    def is_claude(self) -> bool:
        """Whether the model is a Claude, whether from Anthropic, Bedrock or Vertex."""
        route = self.request.route
        return route.prefix == "anthropic" or (
            route.prefix in ("bedrock", "vertex_ai") and "claude" in route.facts.name
        )

    @property
    def mixes_geminis_tools(self) -> bool:
        """Whether a search or code of Gemini's own would be beside our tools."""
        route = self.request.route
        is_gemini = route.prefix == "gemini" or (route.prefix == "vertex_ai" and "gemini" in route.model)
        return is_gemini and bool(self.functions)


def plan_call(request: Request) -> CallPlan:
    route = request.route
    if route.prefix == "ollama_chat":
        internals.prevent_model_lookup(litellm, route.model)
    if route.prefix == "hosted_vllm" and not route.facts.cost_usd(1, 1):
        _prevent_model_search(route.model)
    plan = CallPlan(request)
    _add_base_model(plan)
    # The order matters: whether a model accepts a setting can depend on those already in.
    plan.offer("max_tokens", request.backend.max_tokens, max_tokens=request.backend.max_tokens)
    _add_effort(plan)
    plan.offer("verbosity", request.backend.text.verbosity, verbosity=request.backend.text.verbosity)
    _add_sampling(plan)
    if request.purpose == "score":
        plan.offer("logprobs", True, logprobs=True, top_logprobs=10)
    if request.purpose in ("answer", "revise", "present"):
        _add_functions(plan)
        _add_web_search(plan)
        _add_code_execution(plan)
        _add_tool_options(plan)
    _add_reply_schema(plan)
    _add_reasoning_summary(plan)
    _add_own_server_options(plan)
    _add_destination(plan)
    _add_conversation(plan)
    return plan


@cache
def _prevent_model_search(model: str) -> None:
    """Registers an unlisted model, which LiteLLM would search for on each call. Its price of 0 is never reported."""
    free = {"litellm_provider": "hosted_vllm", "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
    free |= {"cache_read_input_token_cost": 0, "cache_creation_input_token_cost": 0}  # LiteLLM warns without them
    litellm.register_model({f"hosted_vllm/{model}": free})


def _add_base_model(plan: CallPlan) -> None:
    route, base_model = plan.request.route, plan.request.backend.base_model
    if not base_model:
        return
    if route.prefix != "hosted_vllm":
        plan.arguments["base_model"] = base_model
    if plan.request.cost_usd(1, 1) is None:
        plan.notes.append(f"no price is listed for its base_model, {base_model}. Check the spelling.")


def _add_effort(plan: CallPlan) -> None:
    prefix = plan.request.route.prefix
    effort = plan.request.backend.reasoning.effort
    obstacle = None
    # LiteLLM would turn the levels that Ollama lacks into "do not think".
    if prefix == "ollama_chat" and effort in ("minimal", "xhigh", "max"):
        obstacle = "Ollama takes none, low, medium or high"
    arguments: dict[str, Any] = {"reasoning_effort": effort}
    note = ""
    max_tokens = plan.arguments.get("max_tokens")
    budget = _thinking_budget(plan.as_sent(arguments)) if effort and max_tokens else 0
    if max_tokens and budget >= max_tokens:
        # Thinking counts toward max_tokens, so half is left for the answer.
        least = _LEAST_CLAUDE_BUDGET if plan.is_claude else _LEAST_GEMINI_BUDGET
        fitted = max(max_tokens // 2, least)
        arguments = {"thinking": {"type": "enabled", "budget_tokens": fitted}}
        note = f"its thinking budget was lowered from {budget:,} to {fitted:,} tokens to fit max_tokens {max_tokens}."
        if fitted >= max_tokens:
            obstacle = f"thinking needs max_tokens above {least:,}"
    added = plan.offer("reasoning effort", effort, unless=obstacle, **arguments)
    if added and note:
        plan.notes.append(note)
    if added and prefix == "anthropic" and effort == "minimal":
        plan.notes.append("reasoning effort minimal was sent as Claude's lowest, since it has none by that name.")


def _thinking_budget(sent: dict[str, Any] | None) -> int:
    """The number of tokens that an older model is sent in place of an effort, or 0 for other models."""
    match sent:
        case {"thinking": {"budget_tokens": int(tokens)}} | {"thinkingConfig": {"thinkingBudget": int(tokens)}}:
            return tokens
    return 0


def _add_sampling(plan: CallPlan) -> None:
    backend = plan.request.backend
    is_claude = plan.is_claude
    thinks = "reasoning effort" in plan.sent and backend.reasoning.effort != "none"
    obstacle = None
    if is_claude and thinks:
        obstacle = "Claude does not accept it while thinking"
    has_temperature = plan.offer("temperature", backend.temperature, unless=obstacle, temperature=backend.temperature)
    if is_claude and has_temperature:
        obstacle = "Claude accepts temperature or top_p, not both"
    plan.offer("top_p", backend.top_p, unless=obstacle, top_p=backend.top_p)


def _add_web_search(plan: CallPlan) -> None:
    prefix = plan.request.route.prefix
    if not plan.request.backend.enable_web_search:
        return
    obstacle = _obstacle_to_tool(plan, supported=prefix not in _NEVER_SEARCH)
    if prefix not in _SEARCH_TOOLS:
        plan.offer("web search", True, unless=obstacle, web_search_options={})
    elif plan.offer("web search", True, unless=obstacle):
        plan.tools.append({"type": _SEARCH_TOOLS[prefix]})


def _add_code_execution(plan: CallPlan) -> None:
    prefix, backend = plan.request.route.prefix, plan.request.backend
    if not (backend.enable_code_interpreter or backend.enable_code_execution):
        return
    if plan.offer("code execution", True, unless=_obstacle_to_tool(plan, supported=prefix in _CODE_TOOLS)):
        plan.tools.append(_CODE_TOOLS[prefix])


def _add_functions(plan: CallPlan) -> None:
    request = plan.request
    kind = TOOLS if len(request.functions) > 1 else ""
    held = request.functions_sent
    for place, function in enumerate(held):
        name = function.name
        names = (name, f"tools.{place}.custom", f"function_declarations[{place}]")  # as Anthropic and Google say
        warning = f"its tool {name} was left out: the provider rejected it."
        if not kind:
            warning = f"tools were left out: the provider rejected its only one, {name}."
        plan.include(Part(function.key, name, names, kind, _TOOL_NAMES, is_content=True, warning=warning))
    if kind and request.is_trial and not held and plan.include(Part(TOOLS, TOOLS, _TOOL_NAMES, is_content=True)):
        held = [_TEST_TOOL]
    for function in held:
        described = {"name": function.name, "description": function.description}
        parameters = schemas.portable(function.parameters)
        plan.functions.append({"type": "function", "function": described | {"parameters": parameters}})


def _add_tool_options(plan: CallPlan) -> None:
    if plan.mixes_geminis_tools and plan.sent.keys() & {"web search", "code execution"}:
        plan.arguments["include_server_side_tool_invocations"] = True
    must_answer = plan.functions and plan.request.must_answer
    if must_answer and plan.accepts({"tools": plan.functions, "tool_choice": "none"}) and plan.include(_NO_MORE_TOOLS):
        plan.arguments["tool_choice"] = "none"


def _obstacle_to_tool(plan: CallPlan, supported: bool) -> str | None:
    request, route = plan.request, plan.request.route
    if not supported:
        return f"it is not supported here for {route.label}"
    if plan.mixes_geminis_tools and not internals.takes_own_tools_beside_ours(litellm, route.prefix, route.model):
        return f"{route.model} does not take it beside other tools"
    if route.prefix == "openai" and request.backend.reasoning.effort == "minimal":
        return "OpenAI does not offer it at minimal effort"
    return None


def _add_reply_schema(plan: CallPlan) -> None:
    if schema := plan.request.reply_schema:
        held = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        plan.offer("reply schema", True, response_format=held)


def _add_reasoning_summary(plan: CallPlan) -> None:
    route = plan.request.route
    summary = plan.request.backend.reasoning.summary
    if route.prefix != "openai" or not summary:
        return
    obstacle = None
    if not plan.accepts({"reasoning_effort": "high"}):
        obstacle = f"{route.model} does not accept it"
    if plan.offer("reasoning summary", summary, unless=obstacle):
        reasoning = {"summary": summary}
        if "reasoning_effort" in plan.arguments:
            reasoning["effort"] = plan.arguments["reasoning_effort"]
        plan.arguments["reasoning_effort"] = reasoning


def _add_own_server_options(plan: CallPlan) -> None:
    request = plan.request
    body: dict[str, Any] = {
        name: value
        for name, value in request.backend.extra_body.items()
        if plan.include(Part(f"extra_body.{name}", f"extra_body.{name}", (name,)))
    }
    if request.route.prefix == "ollama_chat":
        body = {"truncate": False, "shift": False} | body  # an error or a marked end, in place of a silent cut
        if request.route.window_tokens:
            plan.arguments["num_ctx"] = request.route.window_tokens
    if request.backend.type == "local":
        plan.arguments["seed"] = request.seed
        known = KNOWN.get(request.backend.model)
        if known and known.thinks_unasked:
            body = {"chat_template_kwargs": {"enable_thinking": False}} | body
        if request.reply_schema:
            plan.arguments.setdefault("temperature", 0)
        if request.purpose == "score":
            plan.arguments |= {"max_tokens": 1, "temperature": 0}
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if request.purpose == "reason":
            plan.arguments |= {"max_tokens": _LOCAL_REASON_TOKENS, "temperature": 0}
            body |= {"grammar": _REASON_GRAMMAR, "chat_template_kwargs": {"enable_thinking": False}}
        if request.purpose == "position":
            plan.arguments |= {"max_tokens": _LOCAL_POSITION_TOKENS, "temperature": 0}
            body |= {"grammar": request.grammar, "chat_template_kwargs": {"enable_thinking": False}}
    if body:
        plan.arguments["extra_body"] = body


def _add_destination(plan: CallPlan) -> None:
    request, route = plan.request, plan.request.route
    model = route.model
    needs_responses_api = bool(plan.tools) or "reasoning summary" in plan.sent
    if route.prefix in ("openai", "xai") and needs_responses_api:
        model = f"responses/{model.removeprefix('responses/')}"
    base_url = route.base_url
    if route.bare_url and not plan.include(Part(ADDED_PATH, ADDED_PATH)):
        base_url = route.bare_url
    # With no address, LiteLLM may still find one on this computer in a variable of its own.
    for url in (base_url,) if base_url else ("http://localhost", "http://127.0.0.1"):
        reach_directly(url)
    key = request.key or None
    # Given no key, LiteLLM would take the provider's from the environment and send it to any base_url.
    if key is None and route.base_url:
        key = _NO_KEY
    plan.arguments |= {"model": f"{route.prefix}/{model}", "api_base": base_url, "api_key": key}
    if request.backend.api_version:
        plan.arguments["api_version"] = request.backend.api_version


def _add_conversation(plan: CallPlan) -> None:
    request = plan.request
    plan.arguments["messages"], parts = conversation(request, has_tools=bool(plan.functions))
    plan.sent |= {part.key: part for part in parts}
    caches_on_request = plan.is_claude or (request.route.prefix == "openrouter" and "claude" in request.route.model)
    if caches_on_request and caching.is_worth_marking(request) and plan.include(caching.MARK):
        caching.mark_shared_part(plan.arguments["messages"], request.shared or "")
    if plan.tools or plan.functions:
        plan.arguments["tools"] = plan.tools + plan.functions
    container = pauses.latest_container(request.earlier_replies)
    if container:
        plan.arguments["container"] = container
