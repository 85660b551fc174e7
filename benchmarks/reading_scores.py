"""Scores a reading against a run's labels."""

from collections import Counter
from itertools import combinations

from benchmarks.labelled_runs import LabelledRun
from massgen_core.analysis.notes import Text, texts_of
from massgen_core.analysis.reading import Idea, Position, Quote, Reading, reading_of
from massgen_core.protocol.state import RunState


def score(run: LabelledRun, state: RunState, reading: Reading) -> Counter[str]:
    truth = reading_of(state, run.true_notes())
    texts = texts_of(state)
    counts = _pairs(texts, truth, reading)
    found = set()
    for idea in reading.ideas:
        planted = next((each for each in truth.ideas if _first_quote(idea) in _quotes(each)), None)
        counts["ideas shown"] += 1
        if planted is None:
            counts["ideas not planted"] += 1
            continue
        counts += _credits(idea, planted)
        if (set(idea.raised_by), idea.fate, idea.source) == (set(planted.raised_by), planted.fate, planted.source):
            found.add(planted.text)
    counts["planted ideas"] += len(truth.ideas)
    counts["planted ideas right"] += len(found)

    written = {text.key: text.text for text in texts}
    quotes = [quote for idea in reading.ideas for quote in _quotes(idea)]
    quotes += [quote for position in reading.positions for quote in position.held_by]
    counts["quotations"] += len(quotes)
    counts["false quotations"] += sum(quote.text not in written[quote.key] for quote in quotes)
    return counts


def _pairs(texts: list[Text], truth: Reading, reading: Reading) -> Counter[str]:
    """A pair of which either position is unknown counts as not rightly grouped."""
    counts: Counter[str] = Counter()
    for one, other in combinations(texts, 2):
        counts["pairs"] += 1
        shown = _position(reading, one), _position(reading, other)
        if None in shown:
            counts["pairs unknown"] += 1
        else:
            counts["pairs right"] += (shown[0] is shown[1]) == (_position(truth, one) is _position(truth, other))
    return counts


def _position(reading: Reading, text: Text) -> Position | None:
    return reading.position_of(*text.key) if text.version else reading.conclusion


def _credits(idea: Idea, planted: Idea) -> Counter[str]:
    """Each mark in the idea's row of the table: one for each agent that has one, its fate, and any source."""
    marks = [idea.source == planted.source] if idea.given else []
    for agent, (role, _) in idea.roles.items():
        true_role = planted.roles[agent][0] if agent in planted.roles else None
        marks.append(role == true_role or (role == "stated" and true_role in ("raised", "took up")))
    if idea.fate != "unknown":
        marks.append(idea.fate == planted.fate)
    return Counter({"credits": len(marks), "credits right": sum(marks)})


def _quotes(idea: Idea) -> list[Quote]:
    quotes = [mention.quote for mention in idea.mentions]
    return [*quotes, idea.final] if idea.final else quotes


def _first_quote(idea: Idea) -> Quote:
    return _quotes(idea)[0]


def summary(counts: Counter[str]) -> str:
    return (
        f"pairs rightly grouped {counts['pairs right']} of {counts['pairs']} ({counts['pairs unknown']} unknown); "
        f"planted ideas with the right author and fate {counts['planted ideas right']} of {counts['planted ideas']}; "
        f"credits right {counts['credits right']} of {counts['credits']}; "
        f"ideas shown that were not planted {counts['ideas not planted']} of {counts['ideas shown']}; "
        f"false quotations {counts['false quotations']} of {counts['quotations']}"
    )
