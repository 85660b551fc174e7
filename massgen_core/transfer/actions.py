"""Turns MassGen's events into what each agent did, in order: answers with what they had seen, votes and failures."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from massgen_core import events as ev
from massgen_core.analysis.notes import AnswerId
from massgen_core.errors import InputError
from massgen_core.transfer.layout import COORDINATION, COPY_AGAIN, MAPPINGS, RunFiles
from massgen_core.transfer.privacy import Redactor
from massgen_core.transfer.shapes import LogEvent, Snapshot, VoteFile
from massgen_core.transfer.stream import is_error

_MENTION = re.compile(r"\bagent ?([0-9]{1,2})(\.[0-9]+)?\b(?:['’]s (?:answer|response|solution)\b)?", re.IGNORECASE)
_INJECTED = re.compile(r"([0-9]{1,4}) (?:NEW )?answer\(s\)(?: from: (.+))?")


@dataclass(frozen=True)
class Action:
    """One thing that an agent did. A failure is an `AgentDropped` here, whatever it becomes in its step."""

    at: float
    event: ev.AnswerSubmitted | ev.VoteCast | ev.AgentDropped
    seen: frozenset[AnswerId] = frozenset()
    """For an answer, the answers that its writer had been given."""


@dataclass
class ActionReader:
    """Follows one log from start to end."""

    files: RunFiles
    agents: Sequence[str]
    snapshots: Mapping[str, Snapshot] | None
    """Where each answer's file is, by its label, or `None` when the events carry the answers themselves."""
    redactor: Redactor
    provider_errors: Mapping[str, str]
    numbers_whole_team: bool
    """Whether this version of MassGen is known to show voters the ids that it writes in `vote.json`."""
    warnings: list[str] = field(default_factory=list)
    numbers_authors: bool = False
    """Whether it is known to number only the agents whose answers the voter was given, in the order of their ids."""

    def __post_init__(self) -> None:
        self._actions: list[Action] = []
        self._labels: dict[str, AnswerId] = {}
        self._standing: dict[str, int] = {}
        self._seen: dict[str, set[AnswerId]] = defaultdict(set)
        self._votes: Counter[str] = Counter()
        self._copies: dict[str, str | None] = {}

    def read(self, events: Sequence[LogEvent]) -> list[Action]:
        for event in events:
            self._copies |= event.context.answers_for_context
        handlers = {
            "context_received": self._given,
            "update_injected": self._injected,
            "new_answer": self._answered,
            "vote_cast": self._voted,
            "agent_error": self._failed,
            "agent_timeout": self._failed,
        }
        for event in events:
            if event.event_type in handlers and event.agent_id:
                if event.agent_id not in self.agents:
                    who = self.redactor.text(event.agent_id)
                    raise InputError(f"{self.files.name} has events of “{who}”, who is not in its team. {COPY_AGAIN}")
                handlers[event.event_type](event)
        return self._actions

    def _given(self, event: LogEvent) -> None:
        labels = event.context.available_answer_labels
        self._seen[event.agent_id] |= {self._labels[label] for label in labels if label in self._labels}

    def _injected(self, event: LogEvent) -> None:
        """Notes the answers given to an agent in mid-turn. A bare count is used only if it covers every unseen one."""
        seen = self._seen[event.agent_id]
        unseen = set(self._standing.items()) - seen
        match = _INJECTED.search(event.details)
        if match is None:
            return
        how_many, authors = match.groups()
        if authors:
            seen |= {(author, version) for author, version in unseen if author in authors.split(", ")}
        elif int(how_many) >= len(unseen):
            seen |= unseen

    def _answered(self, event: LogEvent) -> None:
        agent, label = event.agent_id, event.context.label
        if label in self._labels:
            return
        text = self._text(label).strip()
        if not text or is_error(text):
            self._fail(event, "error", text.removeprefix("❌ ") or "Its answer was empty.")
            return
        version = self._standing[agent] = self._standing.get(agent, 0) + 1
        self._labels[label] = (agent, version)
        answer = ev.AnswerSubmitted(agent=agent, version=version, text=self.redactor.passage(text, "an answer"))
        self._actions.append(Action(event.timestamp, answer, frozenset(self._seen[agent])))
        self._seen[agent].add((agent, version))

    def _text(self, label: str) -> str:
        copy = self._copies.get(label)
        if self.snapshots is None:
            return copy or ""
        path = self.snapshots[label].path if label in self.snapshots else ""
        text = self.files.text(path) if path else None
        if text is not None:
            return text
        missing = self.redactor.text(path or f"an entry for {label} in {MAPPINGS}")
        if copy is None:
            raise InputError(f"{self.files.name} is missing {missing}, which holds an answer. {COPY_AGAIN}")
        self.warnings.append(f"The log is missing {missing}, so that answer comes from {COORDINATION}.")
        return copy

    def _voted(self, event: LogEvent) -> None:
        voter, choice = event.agent_id, event.context.voted_for
        self._votes[voter] += 1
        if choice not in self._standing:
            self.warnings.append(f"A vote by {voter} is left out: it was for an agent with no answer.")
            return
        reason = self._phrases(voter, self.redactor.passage(event.context.reason.strip(), "a vote's reason"))
        vote = ev.VoteCast(agent=voter, choice=choice, version=self._standing[choice], reason=reason)
        self._actions.append(Action(event.timestamp, vote))

    def _phrases(self, voter: str, reason: str) -> tuple[ev.Phrase, ...]:
        authors = self._anonymous_ids(voter)
        parts, end = [], 0
        for match in _MENTION.finditer(reason):
            author = authors.get(f"agent{match[1]}")
            if match[2]:  # "agent2.1" is an answer's label too, and the two readings must agree
                labelled, _ = self._labels.get(f"agent{match[1]}{match[2]}", ("", 0))
                if labelled != author:
                    author = None
            if author:
                parts += [ev.Phrase(text=reason[end : match.start()]), ev.Phrase(text=match[0], agent=author)]
                end = match.end()
            else:
                self.warnings.append(
                    f"In a reason of {voter}, “{match[0]}” is MassGen's anonymous label, which may differ from "
                    "the agents' names."
                )
        parts.append(ev.Phrase(text=reason[end:]))
        return tuple(part for part in parts if part.text)

    def _anonymous_ids(self, voter: str) -> dict[str, str]:
        """The agent that each id stood for on this voter's ballot, where that is certain.

        Old versions numbered only the agents that had answered on the ballot, but the whole team in `vote.json`.
        """
        on_ballot = {f"agent{i}": agent for i, agent in enumerate(sorted(self._standing), 1)}
        if self.numbers_authors and {author for author, _ in self._seen[voter]} == self._standing.keys():
            return on_ballot
        return {
            anonymous: agent
            for anonymous, agent in self._saved_vote(voter).agent_mapping.items()
            if agent in self._standing and (self.numbers_whole_team or on_ballot.get(anonymous) == agent)
        }

    def _saved_vote(self, voter: str) -> VoteFile:
        """The `vote.json` of this voter's latest vote, or an empty one if the log lacks it."""
        snapshots = self.snapshots or {}
        paths = [each.path for each in snapshots.values() if each.type == "vote" and each.agent_id == voter]
        latest = self._votes[voter] - 1
        if latest >= len(paths) or not paths[latest]:
            return VoteFile()
        return self.files.parsed(paths[latest], VoteFile) or VoteFile()

    def _failed(self, event: LogEvent) -> None:
        said = re.sub(r"^(ERROR|TIMEOUT)(: |$)", "", event.details)
        cause = self.provider_errors.get(event.agent_id, "")
        message = said or cause
        if said and cause not in said:
            message = f"{cause} ({said})"
        if event.event_type == "agent_timeout":
            self._fail(event, "timeout", message or "It ran out of time.")
        else:
            self._fail(event, "error", message or "The log gives no cause.")

    def _fail(self, event: LogEvent, kind: str, message: str) -> None:
        failure = ev.Failure(kind=kind, message=self.redactor.error(message))
        self._actions.append(Action(event.timestamp, ev.AgentDropped(agent=event.agent_id, failure=failure)))
