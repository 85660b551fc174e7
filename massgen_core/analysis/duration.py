"""How long a run of a local team is likely to take, from the tokens that its models have to read and write."""

from massgen_core.analysis.planned_calls import PlannedCall, planned_steps
from massgen_core.config.local_models import KNOWN
from massgen_core.config.schema import Agent, Team
from massgen_core.protocol.jobs import words_asked
from massgen_core.text.formats import count

_TOKENS_PER_WORD = 1.4
_INSTRUCTION_TOKENS = 60
_SCORE_TOKENS = 15
_REASON_TOKENS = 30
_LINE_TOKENS = 20


def expected_duration(team: Team) -> str:
    """Says how long a run of every round takes, such as "about 5 minutes on two cores", if its models are timed."""
    if not all(map(_is_timed, team.agents)):
        return ""
    return _in_minutes(sum(_step_s(team, calls) for calls in planned_steps(team)))


def expected_probe_duration(team: Team, agent: Agent, ways: int, repeats: int) -> str:
    """Says the same of a probe, in which the model reads the answers once for each way."""
    if not _is_timed(agent):
        return ""
    reading_s = _call_s(agent, len(team.agents) * _answer_tokens(agent) + _INSTRUCTION_TOKENS, 0)
    repeat_s = _call_s(agent, _INSTRUCTION_TOKENS, _answer_tokens(agent) + 2 * _LINE_TOKENS)
    return _in_minutes(ways * (reading_s + repeats * repeat_s))


def _in_minutes(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"about {count(minutes, 'minute')} on two cores" if minutes else "under a minute on two cores"


def _is_timed(agent: Agent) -> bool:
    known = KNOWN.get(agent.backend.model)
    return known is not None and known.read_per_s > 0 and words_asked(agent) is not None


def _step_s(team: Team, calls: list[PlannedCall]) -> float:
    """Adds up the times of a step's calls, since the models share the cores."""
    all_answers = sum(map(_answer_tokens, team.agents))
    # Revisions and scores begin alike, so each model reads the answers once and keeps them in its cache.
    cached = {call.agent.backend.model: call.agent for call in calls if call.purpose in ("revise", "score")}
    total_s = sum(_call_s(agent, all_answers, 0) for agent in cached.values())
    for call in calls:
        answer = _answer_tokens(call.agent)
        read_to_present = all_answers + answer if team.orchestrator.protocol == "council" else 0  # else it is cached
        read_and_written = {
            "answer": (_INSTRUCTION_TOKENS, answer),
            "revise": (_INSTRUCTION_TOKENS, answer),
            "present": (read_to_present + _INSTRUCTION_TOKENS, answer),
            "ballot": (all_answers + 2 * _INSTRUCTION_TOKENS, 2 * _REASON_TOKENS),
            "score": (_SCORE_TOKENS, 0),
            "reason": (_SCORE_TOKENS, _REASON_TOKENS),
        }
        total_s += _call_s(call.agent, *read_and_written[call.purpose])
        if call.purpose in ("answer", "revise", "present") and len(team.agents) > 1:
            total_s += _call_s(call.agent, _INSTRUCTION_TOKENS, _LINE_TOKENS)
    return total_s


def _answer_tokens(agent: Agent) -> float:
    return _TOKENS_PER_WORD * (words_asked(agent) or 0)


def _call_s(agent: Agent, read_tokens: float, written_tokens: float) -> float:
    known = KNOWN[agent.backend.model]
    return read_tokens / known.read_per_s + written_tokens / known.written_per_s
