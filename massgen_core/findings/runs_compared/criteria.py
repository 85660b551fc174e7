"""Checks a case study's success criteria against its runs."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from markupsafe import Markup
from pydantic import BaseModel

from massgen_core.errors import InputError
from massgen_core.findings.runs_compared.measures import MEASURES
from massgen_core.grading.marks import grade
from massgen_core.grading.numbers import as_number, numbers_or_words_in
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import listed, plural
from massgen_core.text.markdown import render

CriterionKind = Literal["rounds", "cost", "time", "agreement", "contains", "equals", "free"]

KINDS: dict[CriterionKind, str] = {
    "rounds": "Rounds, at most",
    "cost": "Cost in dollars, at most",
    "time": "Time in seconds, at most",
    "agreement": "Percent of votes for the winner, at least",
    "contains": "The final answer contains",
    "equals": "The final answer equals",
    "free": "Something that I judge myself",
}

_LETTER = "[0-9a-z\\u00e0-\\u024f\\u0370-\\u04ff]"  # of the scripts whose words stand apart: Latin, Greek and Cyrillic
_AS_TYPED = str.maketrans(
    dict.fromkeys("‘’‚ʼ′", "'")
    | dict.fromkeys("“”„″", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufe0f", "")
    | {"…": "..."}
)


_UNITS: dict[str, dict[str, float]] = {
    "rounds": {"round": 1},
    "cost": {"dollar": 1, "usd": 1, "cent": 0.01},
    "time": {"s": 1, "sec": 1, "second": 1, "ms": 0.001, "min": 60, "minute": 60, "h": 3600, "hour": 3600},
}


class Criterion(BaseModel):
    """What a new run must do to count as a success. It is stored with a case study's draft."""

    kind: CriterionKind
    value: str
    met_before: bool = False
    met_after: bool = False
    """The author's ticks, which count only for free text."""


class CriterionResult(NamedTuple):
    met: bool | None
    """Whether the run met it, or `None` if the run does not say."""
    found: str

    def __str__(self) -> str:
        verdict = {True: "✓ Met", False: "✕ Not met", None: "Unknown"}[self.met]
        return f"{verdict}: {self.found}"


def new_criterion(kind: CriterionKind, value: str) -> Criterion:
    value = " ".join(value.split())
    if not value:
        raise InputError("The criterion is empty. Type a number or a text for it.")
    if kind in MEASURES:
        value = f"{_limit(kind, value):.12g}"
    return Criterion(kind=kind, value=value)


def _limit(kind: CriterionKind, typed: str) -> float:
    """Reads a typed number in the unit that `KINDS` names."""
    if kind == "cost" and re.search(r"[€£¥₹]", typed):
        raise InputError("Costs are in US dollars. Type the limit in those.")
    number = as_number(typed)
    most = 100 if kind == "agreement" else 10**9
    if number and 0 <= number.value <= most:
        units = {"": 1.0, **_UNITS.get(kind, {})}
        for unit in (number.unit, number.unit.removesuffix("s")):
            if unit in units:
                return float(number.value) * units[unit]
    raise InputError(f"“{typed}” does not fit “{KINDS[kind]}”. Type a number, with a point for decimals.")


def wording(criterion: Criterion) -> str:
    if criterion.kind == "rounds":
        return f"It takes at most {criterion.value} {plural(float(criterion.value), 'round')}"
    return {
        "cost": "It costs at most ${}",
        "time": "It takes at most {} s",
        "agreement": "At least {}% of the votes go to the winner",
        "contains": "The final answer contains “{}”",
        "equals": "The final answer is “{}”",
        "free": "{}",
    }[criterion.kind].format(criterion.value)


def check(criterion: Criterion, state: RunState, is_new: bool) -> CriterionResult:
    if criterion.kind == "free":
        ticked = criterion.met_after if is_new else criterion.met_before
        return CriterionResult(ticked, "the author's judgement")
    if not state.final:
        return CriterionResult(False, "no final answer")  # or a run that failed at once would be quick and cheap
    if criterion.kind == "contains":
        return _check_contains(state.final.text, criterion.value)
    if criterion.kind == "equals":
        return _check_equals(state.final.text, criterion.value, state.start.prompt)
    return _check_limit(criterion, state)


def _check_contains(answer: str, wanted: str) -> CriterionResult:
    """Looks for the words in the answer as it is shown, and as it was written."""
    shown = Markup(render(answer).replace(Markup("<br"), Markup(" <br"))).striptags()
    words = _evened(wanted)
    pattern = re.escape(words)
    if re.search(r"\d\.\d+$", words):
        pattern += "0*"
    if re.match(_LETTER, words):
        pattern = rf"(?<!{_LETTER})(?<!\d[.,](?=\d)){pattern}"
    if re.match(_LETTER, words[-1:]):
        pattern = rf"{pattern}(?!{_LETTER}|(?<=\d)[.,]\d*[1-9])"
    if any(re.search(pattern, _evened(text)) for text in (shown, answer)):
        return CriterionResult(True, "it does")
    return CriterionResult(False, "it does not")


def _evened(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.casefold()).translate(_AS_TYPED).split())


def _check_equals(answer: str, wanted: str, prompt: str) -> CriterionResult:
    mark = grade(answer, wanted, prompt, exactly=True)
    if not mark.unclear:
        return CriterionResult(mark.right, f"it gave “{mark.extracted}”")
    if mark.extracted:
        return CriterionResult(None, f"we cannot tell whether “{mark.extracted}” is the same")
    if as_number(wanted) and not (any(map(str.isnumeric, answer)) or numbers_or_words_in(answer)):
        return CriterionResult(False, "it holds no number")
    return CriterionResult(None, "we cannot tell which answer it gives")


def _check_limit(criterion: Criterion, state: RunState) -> CriterionResult:
    if state.status != "completed":
        return CriterionResult(False, "the run did not complete")
    measure = MEASURES[criterion.kind]
    limit = float(criterion.value)
    found = measure.of(state)
    if found is None and criterion.kind == "agreement":
        return CriterionResult(None, "there was no vote")
    if found is None:
        return CriterionResult(None, "another run paid for its first steps" if state.reused_steps else "cost unknown")
    return CriterionResult(found.value >= limit if measure.more_is_better else found.value <= limit, found.text)


def outcome(criteria: Sequence[Criterion], before: RunState, after: RunState) -> str:
    """Says whether a new run improved on its baseline: by the success criteria, or else by what can be measured."""
    told = _by_criteria(criteria, before, after) if criteria else _by_measures(before, after)
    if before.start.prompt != after.start.prompt:
        return f"The prompts differ, so this is not a like-for-like test. {told}"
    return told


def _by_criteria(criteria: Sequence[Criterion], before: RunState, after: RunState) -> str:
    old = [check(criterion, before, is_new=False).met for criterion in criteria]
    new = [check(criterion, after, is_new=True).met for criterion in criteria]
    changes = list(zip(old, new, strict=True))
    gained = changes.count((False, True))
    lost = changes.count((True, False))
    met = f"meets {new.count(True)} of {len(criteria)}, and the baseline met {old.count(True)}"
    if gained:
        text = f"The new run improved on {gained} of the success criteria: it {met}."
    elif {(None, True), (False, None), (None, None)} & set(changes):
        text = f"Nothing improved that can be checked for both runs. Of the success criteria, the new run {met}."
    else:
        text = f"Nothing improved. Of the success criteria, the new run {met}."
    if lost:
        text += f" It misses {lost} that the baseline met."
    if unknown := sum(None in change for change in changes):
        text += f" For {unknown} of them, a result is unknown."
    return text


def _by_measures(before: RunState, after: RunState) -> str:
    if after.status != "completed":
        return "Nothing improved: the new run did not complete."
    if before.status != "completed":
        return "The new run completed, and the baseline did not."
    better, worse = [], []
    for measure in MEASURES.values():
        old, new = measure.of(before), measure.of(after)
        if old is None or new is None or not measure.differ(old, new):
            continue
        change = f"{measure.title.lower()} ({old.text} to {new.text})"
        if (new.value > old.value) == measure.more_is_better:
            better.append(change)
        else:
            worse.append(change)
    text = "Nothing improved that was measured."
    if better:
        text = f"The new run did better on {listed(better)}."
    if worse:
        text += f" It did worse on {listed(worse)}."
    return f"{text} No success criteria were set, so the answers themselves were not judged."
