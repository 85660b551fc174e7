"""A team as the engine uses it: MassGen's config format plus our own keys, with defaults filled in."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from massgen_core.config.limits import MAX_AGENTS, MAX_ROUNDS
from massgen_core.config.providers import ALIASES, PROVIDERS, WITHOUT_MODEL_API
from massgen_core.config.sections import Section
from massgen_core.config.tools import ContextPath, Coordination, McpServer

PROTOCOLS = ("vote", "council", "debate", "majority")
"""The names of the protocols, each of which is a module in `protocol/`."""
NO_ANALYST = "none"
PERSON = "person"
"""The backend type of a member who is a person, which also stands for its model."""


def _as_keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_AnyCase = BeforeValidator(_as_keyword)
BallotForm = Annotated[Literal["compare", "score"], _AnyCase]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Sensitivity = Annotated[Literal["lenient", "balanced", "strict"], _AnyCase]
Seconds = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]


class Reasoning(Section):
    effort: Annotated[Effort, _AnyCase] | None = None
    summary: Annotated[Literal["auto", "concise", "detailed"], _AnyCase] | None = None


class TextSettings(Section):
    verbosity: Annotated[Literal["low", "medium", "high"], _AnyCase] | None = None


class Price(Section):
    """A price that the user has set for a model, which replaces any listed one."""

    input_per_million_usd: float = Field(ge=0)
    output_per_million_usd: float = Field(ge=0)


class Backend(Section):
    """The model behind an agent. Without a `type`, `model` is a LiteLLM name."""

    type: Annotated[str, _AnyCase] | None = None
    model: str = Field(min_length=1)
    base_model: str | None = None
    """The model behind a name of the user's own, such as an Azure deployment's."""
    base_url: str | None = None
    api_key: SecretStr | None = Field(default=None, exclude=True)
    api_key_env: str | None = None
    api_version: str | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    max_tokens: Count | None = None
    context_window: Annotated[int, Field(ge=512)] | None = None
    max_concurrent_calls: Count | None = None
    reasoning: Reasoning = Reasoning()
    text: TextSettings = TextSettings()
    enable_web_search: bool = False
    enable_code_interpreter: bool = False
    enable_code_execution: bool = False
    extra_body: dict[str, JsonValue] = {}
    tools: tuple[Annotated[Literal["python"], _AnyCase], ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    allowed_tools: tuple[str, ...] | None = None
    exclude_tools: tuple[str, ...] = ()
    price: Price | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_person_has_no_model(cls, data: Any) -> Any:
        is_person = isinstance(data, dict) and _as_keyword(data.get("type")) == PERSON
        return {"type": PERSON, "model": PERSON} if is_person else data

    @field_validator("mcp_servers")
    @classmethod
    def _named_apart(cls, servers: tuple[McpServer, ...]) -> tuple[McpServer, ...]:
        if len({server.name for server in servers}) < len(servers):
            raise ValueError("two servers have the same name. Give each its own")
        return servers

    @field_validator("type")
    @classmethod
    def _known_type(cls, name: str | None) -> str | None:
        if name is None:
            return None
        name = ALIASES.get(name, name)
        if name in WITHOUT_MODEL_API:
            raise ValueError(f"“{name}” has no model API behind it. Use “type: {WITHOUT_MODEL_API[name]}” instead")
        if name not in PROVIDERS:
            close = get_close_matches(name, PROVIDERS, n=1)
            fix = f"Did you mean “{close[0]}”?" if close else f"Use one of: {', '.join(PROVIDERS)}"
            raise ValueError(f"“{name}” is not a backend type with a model API. {fix}")
        return name

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is None or "${" in url:
            return url
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a web address, such as http://localhost:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("cannot hold a password or a query, since it is stored. Put the key in api_key")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.type == "chatcompletion" and not self.base_url:
            raise ValueError("“type: chatcompletion” needs a base_url, such as http://localhost:8000/v1")
        return self

    @property
    def is_on_this_computer(self) -> bool:
        """Whether its type says that the model runs on this computer, where all such models share one processor."""
        return self.type in ("local", "ollama", "lmstudio")


class Agent(Section):
    """One member of a team."""

    id: str = Field(min_length=1, max_length=200)
    name: str = Field(min_length=1, max_length=200)
    backend: Backend
    system_message: str = ""
    looks_for: str = ""
    ballot: BallotForm | None = None
    voting_sensitivity: Sensitivity | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_after_id(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {**data, "name": data.get("name") or data.get("id")}

    @property
    def is_person(self) -> bool:
        return self.backend.type == PERSON

    def with_backend(self, **changes: object) -> Self:
        return self.model_copy(update={"backend": self.backend.model_copy(update=changes)})

    def without_any_tools(self) -> Self:
        """The agent with neither our tools nor its provider's."""
        return self.with_backend(
            tools=(),
            mcp_servers=(),
            enable_web_search=False,
            enable_code_interpreter=False,
            enable_code_execution=False,
        )


class Orchestrator(Section):
    """How the team works together."""

    protocol: Annotated[str, _AnyCase] = "vote"
    chair: str | None = None
    analyst: Annotated[str | Backend | None, Field(union_mode="left_to_right")] = None
    """The analyst: an agent's id, a model of its own, or `NO_ANALYST`. By default it is one of the team's models."""
    max_rounds: int = Field(default=3, ge=1, le=MAX_ROUNDS)
    min_rounds: int = Field(default=1, ge=1, le=MAX_ROUNDS)
    step_by_step: bool = False
    seed: int | None = None
    max_cost_usd: Annotated[float, Field(gt=0)] | None = None
    ballot: BallotForm | None = None
    max_new_answers_per_agent: Count | None = None
    max_new_answers_global: Count | None = None
    answer_novelty_requirement: Sensitivity = "lenient"
    voting_sensitivity: Sensitivity = "lenient"
    skip_final_presentation: bool = False
    final_answer_strategy: Annotated[Literal["winner_present", "winner_reuse", "synthesize"], _AnyCase] = (
        "winner_present"
    )
    context_paths: tuple[ContextPath, ...] = ()
    coordination: Coordination = Coordination()

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, name: str) -> str:
        if name not in PROTOCOLS:
            raise ValueError(f"“{name}” is not a protocol. Use one of: {', '.join(PROTOCOLS)}")
        return name

    @field_validator("analyst", mode="before")
    @classmethod
    def _one_kind_of_analyst(cls, value: object) -> object:
        """Decides the analyst's type first, so that a mistake in a backend is not also reported as "should be text"."""
        if value is False or _as_keyword(value) in (NO_ANALYST, "off", "no"):
            return NO_ANALYST
        if isinstance(value, dict):
            return Backend.model_validate(value)
        if isinstance(value, bool | list):
            raise ValueError("should be an agent's id, a backend such as {type: openai, model: NAME}, or none")
        return value

    @model_validator(mode="after")
    def _rounds_in_order(self) -> Self:
        if self.min_rounds > self.max_rounds:
            raise ValueError(
                f"min_rounds ({self.min_rounds}) is above max_rounds ({self.max_rounds}). Raise max_rounds"
            )
        return self


class Timeouts(Section):
    orchestrator_timeout_seconds: Seconds = 1800
    initial_round_timeout_seconds: Seconds = 600
    subsequent_round_timeout_seconds: Seconds = 600


class Team(Section):
    """The agents and their settings, which is all that a config describes."""

    name: str = ""
    description: str = ""
    prompt: str = ""
    agents: tuple[Agent, ...] = Field(min_length=1, max_length=MAX_AGENTS)
    orchestrator: Orchestrator = Orchestrator()
    timeout_settings: Timeouts = Timeouts()

    @field_validator("agents")
    @classmethod
    def _tell_apart(cls, agents: tuple[Agent, ...]) -> tuple[Agent, ...]:
        for key in ("id", "name"):
            values = [getattr(agent, key) for agent in agents]
            for value in values:
                if values.count(value) > 1:
                    raise ValueError(f"two agents have the {key} “{value}”. Give each its own")
        if all(agent.is_person for agent in agents):
            raise ValueError("a person needs a model to work with. Add an agent that has one")
        return agents

    @field_validator("orchestrator")
    @classmethod
    def _names_only_members(cls, settings: Orchestrator, info: ValidationInfo) -> Orchestrator:
        ids = [agent.id for agent in info.data.get("agents", ())]
        if ids and settings.chair is not None and settings.chair not in ids:
            raise ValueError(f"the chair, “{settings.chair}”, is not an agent's id. Use one of: {', '.join(ids)}")
        if ids and isinstance(settings.analyst, str) and settings.analyst not in (*ids, NO_ANALYST):
            choices = f"Use a backend, {NO_ANALYST}, or one of: {', '.join(ids)}"
            raise ValueError(f"the analyst, “{settings.analyst}”, is not an agent's id. {choices}")
        people = {agent.id for agent in info.data.get("agents", ()) if agent.is_person}
        analyst = settings.analyst
        if settings.chair in people or (analyst.type == PERSON if isinstance(analyst, Backend) else analyst in people):
            raise ValueError("a person cannot be the chair or the analyst. Choose an agent that has a model")
        return settings

    @property
    def has_person(self) -> bool:
        return any(agent.is_person for agent in self.agents)

    @property
    def presents(self) -> bool:
        """Whether the final answer is written anew, or is the winning answer as it stands."""
        settings = self.orchestrator
        return not settings.skip_final_presentation and settings.final_answer_strategy != "winner_reuse"

    @property
    def mcp_servers(self) -> list[McpServer]:
        """The agents' MCP servers. One that several agents have with the same marks is listed once."""
        servers = [server for agent in self.agents for server in agent.backend.mcp_servers]
        return list({(server.reach, *server.marks): server for server in servers}.values())

    @property
    def has_tools(self) -> bool:
        has_its_own = any(agent.backend.tools or agent.backend.mcp_servers for agent in self.agents)
        return has_its_own or bool(self.orchestrator.context_paths)

    def without_tools(self) -> Self:
        agents = tuple(agent.with_backend(tools=(), mcp_servers=()) for agent in self.agents)
        return self.model_copy(update={"agents": agents}).with_settings(context_paths=())

    def without_prices(self) -> Self:
        return self.model_copy(update={"agents": tuple(agent.with_backend(price=None) for agent in self.agents)})

    def agent(self, agent_id: str) -> Agent:
        return next(agent for agent in self.agents if agent.id == agent_id)

    def with_settings(self, **changes: object) -> Self:
        """The team with other values in `orchestrator`, which the caller has checked."""
        return self.model_copy(update={"orchestrator": self.orchestrator.model_copy(update=changes)})

    def without_agents(self, ids: Collection[str]) -> Self:
        team = self.model_copy(update={"agents": tuple(agent for agent in self.agents if agent.id not in ids)})
        if self.orchestrator.chair in ids:
            team = team.with_settings(chair=None)
        if isinstance(self.orchestrator.analyst, str) and self.orchestrator.analyst in ids:
            team = team.with_settings(analyst=None)
        return team

    def without_keys(self) -> Self:
        """The team as it may be stored."""
        team = self.model_copy(update={"agents": tuple(agent.with_backend(api_key=None) for agent in self.agents)})
        if isinstance(analyst := self.orchestrator.analyst, Backend):
            return team.with_settings(analyst=analyst.model_copy(update={"api_key": None}))
        return team

    def ballot_of(self, agent: Agent) -> BallotForm:
        if chosen := agent.ballot or self.orchestrator.ballot:
            return chosen
        # Small models vote by position when they compare.
        return "score" if agent.backend.type == "local" else "compare"
