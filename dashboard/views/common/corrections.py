"""The dialog in which a presenter corrects a reading. Each change is stored at once, and can be undone.

A control acts on what it showed when it was drawn, and a correction names its target by label and sentences. So a
dialog that has gone stale corrects the same position or idea, or is refused.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from hashlib import sha256
from typing import Any, NamedTuple

import streamlit as st

from dashboard import services
from dashboard.elements import aside, explained, macros, notice, with_advice
from dashboard.session import per_tab
from massgen_core.analysis import corrections as fix
from massgen_core.analysis.contrast import marks_of_finals, obstacle_to_reading, source_of
from massgen_core.analysis.corrections import AnswerId, Correction, Source, Span, Stance, Target
from massgen_core.analysis.excerpts import as_plain_text
from massgen_core.analysis.marks import Marks, Row
from massgen_core.analysis.notes import Notes, Text, with_corrections
from massgen_core.analysis.reading import Quote, marks_of, quote_of, reading_of
from massgen_core.errors import InputError
from massgen_core.faults import contained
from massgen_core.findings.run.corrections import SOURCES, correction_in_words, text_name
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import answer_name
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import StoredReading
from massgen_core.text.formats import MOST_LABEL_CHARS, clipped
from massgen_core.text.sentences import sentences_of

_NOT_KNOWN, _NOT_IN_IT, _NEW_IDEA = "Not known", "Does not mention it", "Add an idea…"
_STANCES: dict[str, Stance] = {"States it": "for", "Argues against it": "against"}
_MOST_SENTENCE_CHARS = 200
_STALE = "Nothing was changed, since the reading had changed meanwhile. This is how it stands now."


class _Subject(NamedTuple):
    """What is to be corrected: the reading of one run, or of several runs' final answers."""

    run_ids: list[str]
    marks: Callable[[Notes | None], Marks]
    name_of: Callable[[AnswerId], str]
    sources: Sequence[Source]
    """The sources that an idea can have."""
    source_of: Callable[[Notes | None, Row], Source | None]
    """An idea's source as it is shown, or `None` if that is not known."""


@dataclass
class _Tab:
    idea: str = ""
    """The key of the idea that is open."""
    refusal: str = ""


_tab = per_tab(_Tab)


def offer_for_run(state: RunState) -> None:
    """Opens the dialog on a run that has ended."""

    def shown_source(notes: Notes | None, row: Row) -> Source | None:
        ideas = (idea for idea in reading_of(state, notes).ideas if idea.name == row.name)
        return row.source or next((idea.source for idea in ideas if idea.is_checked), None)

    has_tools = bool(state.tool_uses) or any(call.searches for step in state.steps for call in step.calls.values())
    lacking = {"note": not state.notes, "tool": not has_tools}
    sources = [source for source in SOURCES if not lacking.get(source)]
    _offer(_Subject([state.start.run_id], partial(marks_of, state), partial(text_name, state), sources, shown_source))


def offer_for_comparison(runs: ComparedRuns) -> None:
    """Draws the button that opens the dialog on the final answers of runs that are side by side."""
    if (
        obstacle_to_reading(runs.states)
        or services.store().is_read_only
        or not st.button("Correct…", key="once-correct")
    ):
        return
    marks, name_of = partial(marks_of_finals, runs.states), partial(answer_name, runs)
    _offer(_Subject(list(runs.by_id), marks, name_of, ["agent", "prompt"], lambda _, row: source_of(row)))


def _offer(subject: _Subject) -> None:
    st.dialog("Correct the reading", width="large", on_dismiss="rerun")(_dialog)(subject)


def _dialog(subject: _Subject) -> None:
    with explained("showing the reading"):
        _Desk(subject).draw()


class _Desk:
    """The dialog's controls, over the reading as it was when they were drawn."""

    def __init__(self, subject: _Subject) -> None:
        self._subject = subject
        self._stored = StoredReading(services.store(), *subject.run_ids)
        self._notes = self._stored.corrected(self._stored.notes())
        self._marks = subject.marks(self._notes)
        self._ids = [each.correction.id for each in self._marks.outcomes]

    def draw(self) -> None:
        aside("Each change is saved at once, and is shown as a person's correction on the page and in every export.")
        with st.container():
            if refusal := _tab().refusal:
                notice("error", refusal)
                _tab().refusal = ""
        titles = ["Positions", "Ideas", "Undo"]
        tabs = st.tabs(titles, key="correct-tabs", on_change="rerun")
        for tab, fill in zip(tabs, (self._positions, self._ideas, self._history), strict=True):
            if tab.open:
                with tab:
                    fill()

    def _positions(self) -> None:
        rows = self._named("position")
        if rows:
            _heads([5, 4], "Rename a position", "Merge it into another" * (len(rows) > 1))
        for row in rows.values():
            left, right = st.columns([5, 4], gap="small")
            with left:
                self._name(row, "collapsed")
            with right:
                self._merge(row, "collapsed")
        _heads([2, 3, 4], "Answer", "Its position: choose one, or type a new one", "The sentence that shows it")
        for text in self._marks.texts.values():
            self._position_of(text, rows)

    def _position_of(self, text: Text, rows: dict[str, Row]) -> None:
        held, whose = self._marks.position_of(text.key), self._subject.name_of(text.key)
        span = held.marks[text.key].span if held else (0, 0)

        def move(name: str) -> None:
            target = None if name == _NOT_KNOWN else self._target("position", name)
            self._correct(fix.Regrouped, target=target, answer=text.key, span=span)

        def cite(span: Span) -> None:
            assert held
            self._correct(fix.Regrouped, target=self._marks.target(held), answer=text.key, span=span)

        title, position, sentence = st.columns([2, 3, 4], gap="small", vertical_alignment="center")
        title.html(macros("ideas").text_title(whose, clipped(text.line, _MOST_SENTENCE_CHARS // 2)))
        with position:
            now = next((name for name, row in rows.items() if row is held), _NOT_KNOWN)
            _choice(f"Position of {whose}", text.key, [*rows, _NOT_KNOWN], now, move, accept_new_options=True)
        if held:
            whole = {"Its own line": (0, 0)} if text.line else {"The whole answer": (0, len(text.text))}
            with sentence:
                _sentence(f"Sentence for the position of {whose}", text, whole, span if any(span) else None, cite)

    def _ideas(self) -> None:
        rows = self._named("idea")
        keys = {name: _key(row) for name, row in rows.items()}
        shown = next((name for name, key in keys.items() if key == _tab().idea), None)
        shown = shown or (_NEW_IDEA if _tab().idea == _NEW_IDEA else next(iter(rows), _NEW_IDEA))

        def open_idea(name: str) -> None:
            _tab().idea = keys.get(name, _NEW_IDEA)

        _choice("Idea", "", [*rows, _NEW_IDEA], shown, open_idea, label_visibility="visible")
        if shown in rows:
            self._idea(rows[shown])
        else:
            self._new_idea()

    def _idea(self, row: Row) -> None:
        target, key = self._marks.target(row), _key(row)
        name, source, merge, remove = st.columns([7, 4, 5, 2], gap="small", vertical_alignment="bottom")
        with name:
            self._name(row, "visible")
        with source:
            now = self._subject.source_of(self._notes, row)
            sources = {SOURCES[each].capitalize(): each for each in (*self._subject.sources, *filter(None, [now]))}
            _choice(
                "Came from",
                key,
                list(sources),
                SOURCES[now].capitalize() if now else None,
                lambda chosen: self._correct(fix.Sourced, target=target, source=sources[chosen]),
                placeholder=_NOT_KNOWN,
                label_visibility="visible",
            )
        with merge:
            self._merge(row, "visible")
        removal = partial(self._correct, fix.Removed, target=target)
        remove.button("Remove", key=f"once-remove-{key}", on_click=_guarded, args=[removal], width="stretch")
        _heads([2, 5, 2], "Answer", "The sentence that speaks of it", "")
        for text in self._marks.texts.values():
            self._mark(row, target, text)
        aside("Who raised it and who took it up follows from these marks, and from who had seen which answer.")

    def _mark(self, row: Row, target: Target, text: Text) -> None:
        mark, whose = row.marks.get(text.key), self._subject.name_of(text.key)
        stance = mark.stance if mark and mark.stance != "unsure" and quote_of(text, mark.span) else None
        nothing = {_NOT_IN_IT: (-1, -1), _NOT_KNOWN: (0, 0)}
        span = mark.span if mark and stance else nothing[_NOT_KNOWN if mark else _NOT_IN_IT]
        change = partial(self._correct, fix.Marked, target=target, answer=text.key)

        def cite(span: Span) -> None:
            if span in nothing.values():
                change(stance="unsure" if span == nothing[_NOT_KNOWN] else None)
            else:
                change(stance=stance or "for", span=span)

        title, sentence, side = st.columns([2, 5, 2], gap="small", vertical_alignment="center")
        title.html(macros("ideas").text_title(whose, ""))
        with sentence:
            _sentence(f"Sentence in {whose}", text, nothing, span, cite, _key(row))
        if stance:
            now = next(words for words, each in _STANCES.items() if each == stance)
            with side:
                where = (_key(row), text.key)
                _choice(
                    f"Stance of {whose}", where, list(_STANCES), now, lambda to: change(stance=_STANCES[to], span=span)
                )

    def _new_idea(self) -> None:
        texts = {_capital(self._subject.name_of(key)): text for key, text in self._marks.texts.items()}
        fresh = _key(self._ids)
        st.text_input("The idea, in a few words", key=f"idea-{fresh}", max_chars=MOST_LABEL_CHARS)
        left, right = st.columns([2, 7], gap="small")
        text = texts[left.selectbox("An answer that states it", list(texts))]
        sentences, chosen = _sentences(text), f"sentence-{_key(fresh, text.key)}"
        right.selectbox(
            "Its sentence",
            list(sentences),
            index=None,
            key=chosen,
            filter_mode="contains",
            placeholder=f"Choose from {self._subject.name_of(text.key)}, or type to search",
        )

        def add() -> None:
            name, sentence = st.session_state[f"idea-{fresh}"], st.session_state[chosen]
            if sentence is None:
                raise InputError("Choose the sentence that states the idea.")
            target = self._target("idea", name)
            self._correct(fix.Marked, target=target, answer=text.key, stance="for", span=sentences[sentence])
            _tab().idea = _key(target)

        st.button("Add", type="primary", key="once-add-idea", on_click=_guarded, args=[add])
        aside("You can then mark it in the other answers.")

    def _history(self) -> None:
        if not self._ids:
            aside("Nothing has been corrected.")
        for outcome in reversed(self._marks.outcomes):
            its_id = outcome.correction.id
            with st.container(horizontal=True, vertical_alignment="center"):
                st.html(macros("pages").line(correction_in_words(outcome, self._subject.name_of)), width="stretch")
                undo = partial(self._stored.undo, [its_id])
                st.button("Undo", key=f"once-undo-{_key(its_id)}", on_click=_guarded, args=[undo])
        if len(self._ids) > 1:
            with st.popover("Undo all…"):
                undo = partial(self._stored.undo, self._ids)
                label = f"Undo all {len(self._ids)} for good"
                st.button(label, key="once-undo-all", type="primary", on_click=_guarded, args=[undo])

    def _name(self, row: Row, label_visibility: Any) -> None:
        def rename(name: str) -> None:
            other = self._find(row.kind, name)
            if other and other is not row:
                self._merge_into(row, other)
            elif _tidy(name) != row.name:
                self._correct(fix.Renamed, target=self._marks.target(row), label=_tidy(name))

        key = _bound(_key("name", _key(row)), row.name)
        st.text_input(
            "Name", key=key, on_change=_changed, args=[key, row.name, rename], label_visibility=label_visibility
        )

    def _merge(self, row: Row, label_visibility: Any) -> None:
        if others := {name: each for name, each in self._named(row.kind).items() if each is not row}:
            _choice(
                "Merge into",
                _key(row),
                list(others),
                None,
                lambda name: self._merge_into(row, others[name]),
                placeholder="It is the same as…",
                label_visibility=label_visibility,
            )

    def _merge_into(self, row: Row, other: Row) -> None:
        self._correct(fix.Merged, target=self._marks.target(row), into=self._marks.target(other))
        if row.kind == "idea":
            _tab().idea = _key(other)

    def _named(self, kind: str) -> dict[str, Row]:
        """Gives the positions or the ideas by names that differ from each other, and from the lists' own options."""
        named: dict[str, Row] = {}
        for row in self._marks.rows(kind):
            name, number = row.name, 1
            while name in (*named, _NOT_KNOWN, _NEW_IDEA):
                name = f"{row.name} ({(number := number + 1)})"
            if row.marks or kind == "idea":
                named[name] = row
        return named

    def _find(self, kind: str, name: str) -> Row | None:
        rows = self._named(kind)
        alike = (row for each, row in rows.items() if each.casefold() == _tidy(name).casefold())
        return rows.get(name) or next(alike, None)

    def _target(self, kind: Any, name: str) -> Target:
        """Gives the position or the idea of that name, which is a new one if there is none."""
        new = Row(kind, _tidy(name), {}, added_as=_key(kind, name, self._ids))
        return self._marks.target(self._find(kind, name) or new)

    def _correct(self, kind: Callable[..., Correction], **fields: object) -> None:
        """Stores a correction. The same change to the same reading has the same id, so it cannot count twice."""
        correction = kind(id=_key(kind.__name__, fields, self._ids), **fields)
        analysts = self._stored.notes()

        def check(whole: list[Correction]) -> None:
            if not self._subject.marks(with_corrections(analysts, whole)).outcomes[-1].applies:
                raise InputError(_STALE)

        self._stored.correct([correction], check)


def _key(*things: object) -> str:
    """Makes a key for some values. That of a position or an idea lasts while it is renamed or marked."""
    named = [
        (each.kind, each.label, each.added_as, *each.places[:1]) if isinstance(each, Row | Target) else each
        for each in things
    ]
    return sha256(repr(named).encode()).hexdigest()[:16]


def _tidy(name: str) -> str:
    if not 0 < len(tidy := " ".join(name.split())) <= MOST_LABEL_CHARS:
        raise InputError(f"Give it a name, of {MOST_LABEL_CHARS} characters at most.")
    return tidy


def _capital(words: str) -> str:
    return f"T{words[1:]}" if words.startswith("the ") else words


def _heads(widths: list[int], *titles: str) -> None:
    for column, title in zip(st.columns(widths, gap="small"), titles, strict=True):
        column.caption(title)


@lru_cache(maxsize=128)
def _sentences(text: Text) -> Mapping[str, Span]:
    quotes = (Quote(*text.key, each.start, each.end, each.text) for each in sentences_of(text.text))
    return {f"{number}. {_words(text, each)}": (each.start, each.end) for number, each in enumerate(quotes, 1)}


def _words(text: Text, quote: Quote) -> str:
    return clipped(as_plain_text(quote, text.text) or quote.text, _MOST_SENTENCE_CHARS)


def _sentence(
    label: str, text: Text, first: Mapping[str, Span], span: Span | None, act: Callable[[Span], None], of: str = ""
) -> None:
    """Draws a list of a text's sentences, after the options in `first`. With no `span`, it shows the first option."""
    options = {**first, **_sentences(text)}
    if span and span not in options.values() and (quote := quote_of(text, span)):  # a rule can cite part of a sentence
        options[f"“{_words(text, quote)}”"] = span
    now = next((words for words, each in options.items() if each == span), next(iter(options)))
    _choice(label, (of, text.key), list(options), now, lambda chosen: act(options[chosen]))


def _choice(
    label: str, of: object, options: list[str], now: str | None, act: Callable[[str], None], **looks: Any
) -> None:
    key = _bound(_key(label, of), now)
    looks.setdefault("label_visibility", "collapsed")
    looks |= {"index": None if now is None else 0, "filter_mode": "contains"}
    st.selectbox(label, options, key=key, on_change=_changed, args=[key, now, act], **looks)


def _bound(key: str, value: str | None) -> str:
    """Returns a control's key, having made it show what is stored, which an undo or another tab may have changed."""
    key = f"correct-{key}"
    if st.session_state.get(key, ()) != value:
        st.session_state[key] = value
    return key


def _changed(key: str, shown: str | None, act: Callable[[str], None]) -> None:
    """Acts on a control's value. Streamlit also calls back for controls that did not change."""
    if (value := st.session_state.get(key)) not in (None, shown):
        _guarded(partial(act, value))


def _guarded(act: Callable[[], None]) -> None:
    with contained("correcting the reading", lambda fault: setattr(_tab(), "refusal", with_advice(fault))):
        act()
