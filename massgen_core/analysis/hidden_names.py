"""Takes the names of agents and models out of the short statements that are shown while those names are hidden."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel

from massgen_core import events as ev
from massgen_core.analysis.corrections import Correction, Target
from massgen_core.config.schema import Team
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.text.formats import basename

HIDDEN_NAME = "(name hidden)"

_FAMILY = re.compile(r"[^\W\d_]{3,}")
_Said = TypeVar("_Said", bound=BaseModel)


def names_in(teams: Iterable[Team]) -> set[str]:
    """Gives the names of the teams, of their agents and of their models."""
    named = ((team.name, agent.name, basename(agent.backend.model)) for team in teams for agent in team.agents)
    return {name for names in named for name in names if name}


def matcher(names: Iterable[str], *patterns: str) -> re.Pattern[str]:
    """Matches any of the names or patterns as a whole word, also in a script that has no spaces."""
    choices = "|".join([*map(re.escape, sorted(names, key=lambda name: (-len(name), name))), *patterns]) or "(?!)"
    return re.compile(rf"(?<![A-Za-zÀ-ɏ\d])(?:{choices})(?![A-Za-zÀ-ɏ\d])")


def with_statements_unnamed(state: RunState) -> RunState:
    """Hides each name in the agents' own lines and reasons, in notes, and in interviews."""
    teams = (state.start.team, state.team)
    models = frozenset(basename(agent.backend.model) for team in teams for agent in team.agents)
    names = _telling_names(frozenset(names_in(teams)), models, state.start.prompt)
    steps = tuple(next(iter(_changed_step(state, step, names)), step) for step in state.steps)
    standing = {agent: _unnamed(answer, names) for agent, answer in state.standing.items()}
    notes = tuple(replace(note, given=_without(note.given, names, "text")) for note in state.notes)
    asked = tuple(_without(each, names, "question", "reply", "analyst", "trouble") for each in state.inquiries.asked)
    state = replace(state, notes=notes, inquiries=state.inquiries.model_copy(update={"asked": asked}))
    return replace(state, steps=steps, standing=standing, final=_unnamed(state.final, names) if state.final else None)


def unnamed_correction(correction: Correction, names: re.Pattern[str]) -> Correction:
    """Hides the names in the labels that a person typed. The analyst's own labels have none, as it saw none."""
    changes: dict[str, object] = {}
    for field, value in correction:
        if field == "label":
            changes[field] = names.sub(HIDDEN_NAME, value)
        elif isinstance(value, Target) and value.added_as:
            changes[field] = value.model_copy(update={"label": names.sub(HIDDEN_NAME, value.label)})
    return correction.model_copy(update=changes)


@lru_cache(maxsize=16)
def _telling_names(names: frozenset[str], models: frozenset[str], prompt: str) -> re.Pattern[str]:
    """Matches the names, and a model's family as it would call itself, such as "Claude" or "GPT-5".

    A single letter is more likely an answer than a name, and so is a name that the prompt speaks of.
    """
    families = {family[0] for model in models if (family := _FAMILY.match(model))}
    spoken_of = {name.casefold() for name in matcher(names).findall(prompt)}
    in_prompt = prompt.casefold()
    patterns = [
        rf"(?:Chat)?{family[0].upper()}(?i:{family[1:]})(?:[- ]?\d[A-Za-z\d]*(?:[.-][A-Za-z\d]+)*)?"
        for family in sorted(families)
        if not matcher([family.casefold()]).search(in_prompt)
    ]
    return matcher((name for name in names if len(name) > 1 and name.casefold() not in spoken_of), *patterns)


@per_step
def _changed_step(_: RunState, step: Step, names: re.Pattern[str]) -> tuple[Step, ...]:
    """Gives the step without the names, or nothing if it has none, so that it keeps what is cached on it."""
    outcomes = {agent: _unnamed(outcome, names) for agent, outcome in step.outcomes.items()}
    standing = {agent: _unnamed(answer, names) for agent, answer in step.standing.items()}
    is_the_same = (outcomes, standing) == (step.outcomes, step.standing)
    return () if is_the_same else (replace(step, outcomes=outcomes, standing=standing),)


def _without(record: _Said, names: re.Pattern[str], *fields: str) -> _Said:
    """Hides the names in those of the fields that the record has. Two fields can name a model in any way at all."""
    hidden = {"analyst": "an analyst", "trouble": "It failed."}
    texts = {field: text for field in fields if (text := getattr(record, field, ""))}
    return record.model_copy(
        update={key: hidden.get(key) or names.sub(HIDDEN_NAME, text) for key, text in texts.items()}
    )


def _unnamed(event: _Said, names: re.Pattern[str]) -> _Said:
    changes: dict[str, object] = {}
    if names.search(line := getattr(event, "position", "")):
        changes["position"] = names.sub(HIDDEN_NAME, line)
    for field in ("because", "reason"):
        phrases: tuple[ev.Phrase, ...] = getattr(event, field, ())
        if any(names.search(phrase.text) for phrase in phrases):
            changes[field] = tuple(ev.Phrase(text=names.sub(HIDDEN_NAME, p.text), agent=p.agent) for p in phrases)
    return event.model_copy(update=changes) if changes else event
