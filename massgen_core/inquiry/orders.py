"""Checks an interview or a probe, and makes the order that starts it. No model is called."""

import secrets
from collections.abc import Mapping

from pydantic import BaseModel, Field

from massgen_core import events as ev
from massgen_core.analysis.probes import (
    DEFAULT_REPEATS,
    Move,
    conditions_for,
    expected_usage,
    is_told_by_rule,
    moves_to_probe,
)
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.analysis.replay import hides_a_person
from massgen_core.analyst.exam_results import has_passed
from massgen_core.analyst.orders import model_of, stored_candidates
from massgen_core.config.limits import MAX_INQUIRIES, MAX_REPEATS
from massgen_core.config.schema import NO_ANALYST, Agent, Team
from massgen_core.errors import InputError
from massgen_core.models.prices import cost_usd
from massgen_core.protocol.inbox import waiting_notes
from massgen_core.protocol.inquiries import Inquiry, Interview, Probe
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.runtime.taking_part import agent_named, checked_words, known_keys
from massgen_core.store.budget import budget_left_usd, side_costs
from massgen_core.store.inbox import inbox_of
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.teams.keys import keys_for, with_written_keys
from massgen_core.text.formats import dollars, listed

_FEWEST_REPEATS = 2


class InquiryOrder(BaseModel):
    """An order to carry out an inquiry. It holds keys, so it is passed in memory and never stored."""

    run_id: str
    inquiry: Inquiry
    keys: dict[str, str] = Field(repr=False)
    analyst: Agent | None = None
    """Who tells the position of each repeat in a probe, if the rules cannot."""


def prepare_interview(
    store: Store,
    state: RunState,
    agent: str,
    question: str,
    typed_keys: Mapping[str, str],
    sender: ev.Sender = "presenter",
) -> InquiryOrder:
    question = known_keys(store, state, typed_keys).text(checked_words(question, "question"))
    member = _member(store, state, agent, state.team)
    if not any(answer.agent == member.id for answer in state.answers):
        raise InputError(f"{member.name} has given no answer, so there is nothing to ask it about.")
    run_id = state.start.run_id
    interview = Interview(
        id=secrets.token_hex(6),
        agent=member.id,
        moment=store.moment(run_id),
        after_notes=len(state.notes) + len(waiting_notes(state, inbox_of(store, run_id))),
        question=question,
        sender=sender,
    )
    check_budget(store, state, member)
    return InquiryOrder(run_id=run_id, inquiry=interview, keys=_keys(member, typed_keys))


def prepare_probe(
    store: Store, state: RunState, agent: str, typed_keys: Mapping[str, str], repeats: int = DEFAULT_REPEATS
) -> tuple[InquiryOrder, Move]:
    if repeats not in range(_FEWEST_REPEATS, MAX_REPEATS + 1):
        raise InputError(f"The repeats must be a number from {_FEWEST_REPEATS} to {MAX_REPEATS}.")
    run_id, member = state.start.run_id, _member(store, state, agent, state.team)
    reading = reading_of(state, notes_on(store, run_id))
    move = moves_to_probe(state, reading).get(member.id)
    if move is None:
        raise InputError(_why_no_move(state, reading, member))
    member = _member(store, state, agent, _team_at(store, state, move))
    analyst = None if is_told_by_rule(state, move) else _analyst(store, state, reading)
    probe = Probe(
        id=secrets.token_hex(6),
        agent=member.id,
        moment=store.moment(run_id),
        version=move.version,
        repeats=repeats,
        conditions=conditions_for(state, move),
        analyst=model_of(analyst) if analyst else "",
    )
    check_budget(store, state, member, expected_usage(state, move, repeats).cost_usd or 0)
    keys = _keys(member, typed_keys)
    if analyst:
        keys |= _keys(analyst, typed_keys)
        analyst = analyst.with_backend(api_key=None)
    return InquiryOrder(run_id=run_id, inquiry=probe, keys=keys, analyst=analyst), move


def _team_at(store: Store, state: RunState, move: Move) -> Team:
    """Gives the team as it was for a revision, which a what-if may since have changed."""
    return state_before(store, state.start.run_id, move).team if move.step.index < state.reused_steps else state.team


def state_before(store: Store, run_id: str, move: Move) -> RunState:
    """Gives the run as it was when that revision's step began."""
    entries = store.entries(run_id)
    starts = [at for at, entry in enumerate(entries) if isinstance(entry.event, ev.StepStarted)]
    return fold(entries[: starts[move.step.index] + 1])


def check_budget(store: Store, state: RunState, agent: Agent, more_usd: float = 0) -> None:
    """Raises `InputError` unless the run's budget has room for a call by `agent`, and for `more_usd`."""
    budget_usd = state.team.orchestrator.max_cost_usd
    if budget_usd is None or not cost_usd(agent.backend, 1, 1):
        return
    left_usd = budget_left_usd(state, side_costs(store, state.start.run_id))
    if left_usd <= 0:
        raise InputError(f"The run's budget of ${budget_usd:g} is used up. It covers interviews and probes too.")
    if more_usd > left_usd:
        more, left = dollars(more_usd), dollars(left_usd)
        raise InputError(f"This would take about {more}, and the budget has {left} left. Try fewer repeats.")


def _member(store: Store, state: RunState, agent: str, team: Team) -> Agent:
    if hides_a_person(state):
        raise InputError("A reply would show which member is the person. Ask once the run has ended.")
    if len(state.inquiries.asked) >= MAX_INQUIRIES:
        raise InputError(f"A run can have {MAX_INQUIRIES} interviews and probes. Ask a follow-up instead.")
    member = with_written_keys(team, store.config_path(state.start.run_id)).agent(agent_named(state, agent))
    if member.is_person:
        raise InputError(f"{member.name} is a person, so there is no model to ask.")
    return member.without_any_tools()


def _keys(agent: Agent, typed_keys: Mapping[str, str]) -> dict[str, str]:
    return keys_for(Team(agents=(agent,)), typed_keys)


def _why_no_move(state: RunState, reading: Reading, member: Agent) -> str:
    others = [state.names[agent] for agent in moves_to_probe(state, reading)]
    if state.start.imported_from and not state.change:
        return "This run was made by another program, whose prompts are not known. Run it again here first."
    if others:
        return f"{member.name} is not known to have changed position. {listed(others)} did."
    advice = " Have an analyst read the run, with: massgen explain ID" * (not reading.positions)
    return f"{member.name} is not known to have changed position, so there is nothing to probe.{advice}"


def _analyst(store: Store, state: RunState, reading: Reading) -> Agent:
    """Picks a capable analyst of the team's own, and the one that read the run if it can."""
    candidates = [] if state.team.orchestrator.analyst == NO_ANALYST else stored_candidates(store, [state])
    capable = [each.analyst for each in candidates if has_passed(store, each.analyst.backend)]
    if not capable:
        raise InputError(
            "These positions are open ones, and only an analyst that has passed the exam can tell whether a repeat "
            "moved. This team has none. Name a capable model as its analyst, and run it again."
        )
    reader = reading.notes.analyst if reading.notes else ""
    return min(capable, key=lambda each: model_of(each) != reader)
