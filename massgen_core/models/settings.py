"""Turns a request into LiteLLM's arguments. A setting that the model rejects is left out, with a note."""

import base64
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from massgen_core.config.local_models import KNOWN
from massgen_core.models import internals, pauses, tool_calls
from massgen_core.models.connections import reach_directly
from massgen_core.models.exchange import ADDED_PATH, SYSTEM_ROLE, TOOLS, File, Request
from massgen_core.models.library import litellm

# Unguided, a small model replies to "why" with a label, an essay, or the answer over again. A limit on its length
# here would force it to garble a word.
_REASON_GRAMMAR = r'root ::= "It " ("uses" | "gives" | "shows" | "explains" | "highlights") " " [^\n<>.,]{8,} "."'
_LOCAL_REASON_TOKENS = 80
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
_NO_KEY = "none"
_LEAST_CLAUDE_BUDGET, _LEAST_GEMINI_BUDGET = 1024, 128


@dataclass
class CallPlan:
    """The arguments for one call."""

    request: Request
    arguments: dict[str, Any] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    """The provider's own."""
    sent: list[str] = field(default_factory=list)
    """The optional settings that made it in, by their names in messages."""
    notes: list[str] = field(default_factory=list)
    functions: list[dict[str, Any]] = field(default_factory=list)
    """The tools that we run."""

    def offer(self, setting: str, value: object, *, unless: str | None = None, **arguments: Any) -> bool:
        """Adds a setting if it is set and the model takes it. `unless` is a reason to leave it out in any case."""
        if value is None or value is False:
            return False
        if setting in self.request.left_out:
            unless = "the provider rejected it"
        elif not unless and arguments and not self.accepts(arguments):
            unless = f"{self.request.route.model} does not accept it"
        if unless:
            named = setting if value is True else f"{setting} {value}"
            self.notes.append(f"{named} {'were' if setting == TOOLS else 'was'} left out: {unless}.")
            return False
        self.arguments |= arguments
        self.sent.append(setting)
        return True

    def accepts(self, arguments: dict[str, Any]) -> bool:
        return self.as_sent(arguments) is not None

    def as_sent(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """The settings so far and `arguments`, in the provider's own terms."""
        route = self.request.route
        return internals.settings_as_sent(litellm, route.prefix, route.model, self.arguments | arguments)

    @property
    def is_claude(self) -> bool:
        """Also on Bedrock and Vertex."""
        route = self.request.route
        return route.prefix == "anthropic" or (
            route.prefix in ("bedrock", "vertex_ai") and "claude" in route.facts.name
        )


def plan_call(request: Request) -> CallPlan:
    route = request.route
    if route.prefix == "ollama_chat":
        internals.spare_the_model_lookup(litellm, route.model)
    if route.prefix == "hosted_vllm" and not route.facts.cost_usd(1, 1):
        _spare_the_model_search(route.model)
    plan = CallPlan(request)
    _add_base_model(plan)
    # The order matters: whether a model accepts a setting can depend on those already in.
    plan.offer("max_tokens", request.backend.max_tokens, max_tokens=request.backend.max_tokens)
    _add_effort(plan)
    plan.offer("verbosity", request.backend.text.verbosity, verbosity=request.backend.text.verbosity)
    _add_sampling(plan)
    if request.purpose == "score":
        _add_logprobs(plan)
    if request.purpose in ("answer", "revise", "present"):
        _add_web_search(plan)
        _add_code_execution(plan)
        _add_functions(plan)
    _add_reasoning_summary(plan)
    _add_own_server_options(plan)
    _add_destination(plan)
    _add_conversation(plan)
    return plan


@cache
def _spare_the_model_search(model: str) -> None:
    """LiteLLM searches its list in vain for an unknown model, on each call. The adapter never reports this zero."""
    free = {"litellm_provider": "hosted_vllm", "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
    free |= {"cache_read_input_token_cost": 0, "cache_creation_input_token_cost": 0}  # or it warns of their lack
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
    """Older models take an effort as a number of tokens. 0 for the others."""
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


def _add_logprobs(plan: CallPlan) -> None:
    if not plan.offer("logprobs", True, logprobs=True, top_logprobs=10):
        plan.notes[-1] += " Its scores are a plain yes or no, and ties go to the answer it was shown first."


def _add_web_search(plan: CallPlan) -> None:
    prefix = plan.request.route.prefix
    wanted = plan.request.backend.enable_web_search
    obstacle = _obstacle_to_tool(plan.request, supported=prefix not in _NEVER_SEARCH)
    if prefix not in _SEARCH_TOOLS:
        plan.offer("web search", wanted, unless=obstacle, web_search_options={})
    elif plan.offer("web search", wanted, unless=obstacle):
        plan.tools.append({"type": _SEARCH_TOOLS[prefix]})


def _add_code_execution(plan: CallPlan) -> None:
    prefix, backend = plan.request.route.prefix, plan.request.backend
    wanted = backend.enable_code_interpreter or backend.enable_code_execution
    obstacle = _obstacle_to_tool(plan.request, supported=prefix in _CODE_TOOLS)
    if plan.offer("code execution", wanted, unless=obstacle):
        plan.tools.append(_CODE_TOOLS[prefix])


def _add_functions(plan: CallPlan) -> None:
    if plan.offer(TOOLS, bool(plan.request.functions)):
        plan.functions = [{"type": "function", "function": asdict(each)} for each in plan.request.functions]
        if plan.request.must_answer and plan.accepts({"tools": plan.functions, "tool_choice": "none"}):
            plan.arguments["tool_choice"] = "none"


def _obstacle_to_tool(request: Request, supported: bool) -> str | None:
    if not supported:
        return f"it is not supported here for {request.route.label}"
    if request.route.prefix == "openai" and request.backend.reasoning.effort == "minimal":
        return "OpenAI does not offer it at minimal effort"
    return None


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
    body: dict[str, Any] = dict(request.backend.extra_body)
    if request.route.prefix == "ollama_chat":
        body = {"truncate": False, "shift": False} | body  # an error or a marked end, in place of a silent cut
        if request.route.window_tokens:
            plan.arguments["num_ctx"] = request.route.window_tokens
    if request.backend.type == "local":
        plan.arguments["seed"] = request.seed
        known = KNOWN.get(request.backend.model)
        if known and known.thinks_unasked:
            body = {"chat_template_kwargs": {"enable_thinking": False}} | body
        if request.purpose == "score":
            plan.arguments |= {"max_tokens": 1, "temperature": 0}
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if request.purpose == "reason":
            plan.arguments |= {"max_tokens": _LOCAL_REASON_TOKENS, "temperature": 0}
            body |= {"grammar": _REASON_GRAMMAR, "chat_template_kwargs": {"enable_thinking": False}}
    if body:
        plan.arguments["extra_body"] = body


def _add_destination(plan: CallPlan) -> None:
    request, route = plan.request, plan.request.route
    model = route.model
    needs_responses_api = bool(plan.tools) or "reasoning summary" in plan.sent
    if route.prefix in ("openai", "xai") and needs_responses_api:
        model = f"responses/{model.removeprefix('responses/')}"
    base_url = route.base_url
    if route.bare_url and ADDED_PATH in request.left_out:
        base_url = route.bare_url
    elif route.bare_url:
        plan.sent.append(ADDED_PATH)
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
    messages = [message.model_dump() for message in request.messages]
    if messages[0]["role"] == "system":
        if SYSTEM_ROLE in request.left_out:
            role = messages.pop(0)["content"]
            messages[0]["content"] = f"{role}\n\n{messages[0]['content']}"
            plan.notes.append("its model has no system role, so its role was put into the user's message.")
        else:
            plan.sent.append(SYSTEM_ROLE)
    if request.files:
        prompt = {"type": "text", "text": messages[-1]["content"]}
        messages[-1]["content"] = [*map(_part, request.files), prompt]
    for reply in request.earlier_replies:
        if reply.tool_requests:
            messages += tool_calls.exchange_of(reply, request.tool_results)
        else:
            messages += pauses.assistant_messages([reply])
    plan.arguments["messages"] = messages
    if plan.tools or plan.functions:
        plan.arguments["tools"] = plan.tools + plan.functions
    container = pauses.latest_container(request.earlier_replies)
    if container:
        plan.arguments["container"] = container


def _part(file: File) -> dict[str, Any]:
    data = f"data:{file.media_type};base64,{base64.b64encode(file.content).decode()}"
    if file.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": data}}
    return {"type": "file", "file": {"filename": file.name, "file_data": data}}
