"""The parts of MassGen's log files that an import reads. Every other key is ignored."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import ConfigDict, FailFast, Field, RootModel, model_validator

from massgen_core.validation import FailsFast

LATEST_TIME = datetime(3000, 1, 1, tzinfo=UTC).timestamp()

Time = Annotated[float, Field(ge=0, le=LATEST_TIME)]
Amount = Annotated[float, Field(ge=0, le=1e15)]


class LogPart(FailsFast):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None}


class Model(LogPart):
    model: str = ""


class Member(LogPart):
    id: str = ""
    backend: Model = Model()


class Settings(LogPart):
    skip_final_presentation: bool = False
    final_answer_strategy: str = ""


class UpstreamConfig(LogPart):
    agents: list[Member] = []
    agent: Member | None = None
    orchestrator: Settings = Settings()


class Metadata(LogPart):
    """The file `execution_metadata.yaml`."""

    query: str = ""
    massgen_version: str = ""
    config: UpstreamConfig = UpstreamConfig()

    @property
    def models(self) -> dict[str, str]:
        """Each agent's model by the agent's id, in the config's order."""
        members = self.config.agents
        if not members and self.config.agent:
            members = [self.config.agent]
        return {member.id or f"agent{i}": member.backend.model for i, member in enumerate(members, 1)}


class Context(LogPart):
    label: str = ""
    available_answer_labels: list[str] = []
    voted_for: str = ""
    reason: str = ""
    answers_for_context: dict[str, str | None] = {}


class LogEvent(LogPart):
    timestamp: Time
    event_type: str
    agent_id: str = ""
    details: str = ""
    context: Context = Context()


class Session(LogPart):
    user_prompt: str = ""
    agent_ids: list[str] = []
    final_winner: str = ""


class CoordinationLog(LogPart):
    """The file `coordination_events.json`."""

    session_metadata: Session = Session()
    events: list[LogEvent] = Field(min_length=1)


class Snapshot(LogPart):
    type: str = ""
    agent_id: str = ""
    path: str = ""


class Mappings(RootModel[Annotated[dict[str, Snapshot], FailFast()]]):
    """The file `snapshot_mappings.json`."""


class VoteFile(LogPart):
    """The file `vote.json`."""

    agent_mapping: dict[str, str] = {}


class Streamed(LogPart):
    content: str = ""
    context_labels: list[str] = []
    target_id: str = ""
    reason: str = ""


class StreamLine(LogPart):
    """A line of `events.jsonl`."""

    timestamp: datetime
    event_type: str
    agent_id: str = ""
    data: Streamed = Streamed()


class Costs(LogPart):
    total_estimated_cost: Amount = 0
    total_input_tokens: Amount = 0
    total_output_tokens: Amount = 0


class Tokens(LogPart):
    input_tokens: Amount = 0
    estimated_cost: Amount = 0


class MemberStatus(LogPart):
    token_usage: Tokens = Tokens()


class StatusFile(LogPart):
    """The file `status.json`."""

    finish_reason: str = ""
    costs: Costs = Costs()
    agents: dict[str, MemberStatus] = {}


class Timing(LogPart):
    total_calls: Amount = 0


class Metrics(LogPart):
    """The file `metrics_summary.json`."""

    api_timing: Timing = Timing()
