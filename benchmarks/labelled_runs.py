"""Runs whose positions and ideas are known, as events. They are model-written test inputs, and never runs to show.

A file has a `prompt`, `answers`, a `final` answer and its `ideas`. Each text lists the ideas that it states or argues
`against`, and `where` gives some words of the sentence that does so. An idea that the prompt states has some of its
words as `given`.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.notes import FINAL, Given, Note, Notes, Point, Span
from massgen_core.config.loading import load_config
from massgen_core.text.sentences import sentences_of

FOLDER = Path(__file__).with_name("teamwork")


@dataclass(frozen=True)
class LabelledRun:
    name: str
    data: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "LabelledRun":
        return cls(path.stem, json.loads(path.read_text(encoding="utf-8")))

    @property
    def texts(self) -> list[dict[str, Any]]:
        final = self.data["final"]
        return [*self.data["answers"], final | {"agent": final["by"], "version": FINAL}]

    def entries(self, run_id: str) -> list[ev.Entry]:
        """Everyone answers and votes for itself. Some revise, and then all but one vote for the winner."""
        answers = [ev.AnswerSubmitted.model_validate(answer) for answer in self.data["answers"]]
        agents = tuple(answer.agent for answer in answers if answer.version == 1)
        revised = [answer for answer in answers if answer.version > 1]
        latest = {answer.agent: answer.version for answer in answers}
        winner = self.data["final"]["by"]
        holdout = [agent for agent in agents if agent != winner][-1]
        choices = dict.fromkeys(agents, winner) | {holdout: holdout}
        members = [{"id": agent, "name": agent.title(), "backend": {"model": f"openai/{agent}"}} for agent in agents]
        team = load_config({"agents": members}).team
        everything = dict.fromkeys(agents, agents)
        events: list[ev.Event] = [
            ev.RunStarted(run_id=run_id, prompt=self.data["prompt"], team=team, seed=0),
            ev.StepStarted(kind="answer", round=1, shown=dict.fromkeys(agents, ())),
            *(answer for answer in answers if answer.version == 1),
            ev.StepStarted(kind="vote", round=1, shown=everything),
            *(ev.VoteCast(agent=agent, choice=agent, version=1) for agent in agents),
            ev.StepStarted(kind="revise", round=2, shown={answer.agent: agents for answer in revised}),
            *revised,
            ev.StepStarted(kind="vote", round=2, shown=everything),
            *(ev.VoteCast(agent=agent, choice=choice, version=latest[choice]) for agent, choice in choices.items()),
            ev.WinnerDecided(agent=winner, version=latest[winner], decided_by="majority", counted_step=3),
            ev.StepStarted(kind="present", round=2, shown={winner: agents}),
            ev.FinalAnswerGiven(text=self.data["final"]["text"], presented=True),
            ev.RunEnded(status="completed"),
        ]
        return [ev.Entry(float(at), event) for at, event in enumerate(events)]

    def true_notes(self) -> Notes:
        """What an analyst that made no mistake would note."""
        positions = list(dict.fromkeys(text["position"] for text in self.texts))
        ideas = list(self.data["ideas"])
        notes = []
        for text in self.texts:
            points = [
                Point(idea=ideas.index(idea), stance=stance, span=_sentence_with(text, idea))
                for stance, listed in (("for", text["ideas"]), ("against", text.get("against", ())))
                for idea in listed
            ]
            opening = sentences_of(text["text"])[0]
            notes.append(
                Note(
                    agent=text["agent"],
                    version=text["version"],
                    position=positions.index(text["position"]),
                    span=(opening.start, opening.end),
                    points=tuple(points),
                )
            )
        labels = tuple(idea["says"] for idea in self.data["ideas"].values())
        givens = [
            Given(idea=index, source="prompt", sentence=sentence.text)
            for index, idea in enumerate(self.data["ideas"].values())
            for sentence in sentences_of(self.data["prompt"])
            if "given" in idea and idea["given"] in sentence.text
        ]
        return Notes(
            analyst="labels",
            status="done",
            positions=tuple(positions),
            ideas=labels,
            notes=tuple(notes),
            givens=tuple(givens),
            unseen=(),
        )


def councils_in(path: Path) -> list[LabelledRun]:
    """Makes runs, with no labels, of `trials` that each have the `first` and the `revised` answers of some models.

    The first model does not revise, and its revision is the final answer. Such a file keeps no questions.
    """
    councils = []
    for number, trial in enumerate(json.loads(path.read_text(encoding="utf-8"))["trials"], 1):
        agents = dict(zip(trial["first"], ("ash", "birch", "cedar", "damson"), strict=True))
        presenter, *revisers = agents
        answers = [{"agent": agents[model], "version": 1, "text": trial["first"][model]} for model in agents]
        answers += [{"agent": agents[model], "version": 2, "text": trial["revised"][model]} for model in revisers]
        final = {"by": agents[presenter], "text": trial["revised"][presenter]}
        data = {"prompt": "Answer the question, step by step.", "answers": answers, "final": final}
        councils.append(LabelledRun(f"council-{number}", data))
    return councils


def _sentence_with(text: dict[str, Any], idea: str) -> Span:
    at = text["text"].index(text["where"][idea])
    return next((each.start, each.end) for each in sentences_of(text["text"]) if at < each.end)
