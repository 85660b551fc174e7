"""Shows a case study as it will be read, with each title and passage editable where it stands.

A field lies unseen over the text that it edits, and takes that text's place while it has the focus (`case_editor.css`).
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from itertools import groupby

import streamlit as st

from dashboard import components
from dashboard.elements import explained, macros, notice, run_script
from dashboard.session import per_tab
from dashboard.views.case_editor import criteria
from dashboard.views.case_editor.fields import TextField, as_shown, change_from_this_tab
from massgen_core.reports.document import Block, Document, Heading, Prose, Section, charts_in
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.model_drafts import false_quotations
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.sections import APPENDIX
from massgen_core.reports.titles import title_from

_MOST_CHARS, _MOST_TITLE_CHARS = 20_000, 200

_pressed = per_tab(list[str])
"""The keys of the sections' buttons that have been pressed since the article was last drawn."""


class Article:
    def __init__(self, draft: Draft, runs: Sequence[ReportedRun], document: Document) -> None:
        self._draft, self._runs, self._document = draft, runs, document
        self._from_log = {each.key: each for each in document.passages}
        self._charts = cache(document.charts)

    def show(self) -> None:
        self._title()
        self._sections(self._document.sections, "", 2)
        _give_the_focus_back()

    def _title(self) -> None:
        usual = title_from(self._runs[0].state.start.prompt)

        def retitle(stored: Draft, title: str) -> None:
            stored.title = "" if title == usual else " ".join(title.split())

        field = TextField(self._draft, "title", "Title", lambda stored: stored.title or usual, retitle)
        with _in_place("title", "title", macros("article").first_piece(self._document)):
            st.text_area("Title", field.value, "content", _MOST_TITLE_CHARS, field.key, on_change=field.save)
        field.offer_unsaved()

    def _sections(self, sections: Sequence[Section], within: str, level: int) -> None:
        offered = [each for each in sections if _has_anything(each)]
        movable = [each.key for each in offered if each.key != APPENDIX]
        for section in offered:
            with st.container(key=f"section-{level}-{_plain_key(section.key)}", gap=None):
                with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
                    self._heading(section, level)
                    self._buttons(section, movable, within)
                if section.is_hidden:
                    continue
                if section.key != APPENDIX or st.toggle("Open the appendix", key="appendix-open"):  # it is slow to draw
                    self._blocks(section)
                    self._sections(section.parts, section.key, level + 1)

    def _heading(self, section: Section, level: int) -> None:
        def rename(stored: Draft, title: str) -> None:
            stored.arrangement.rename(section.key, "" if title == section.title else title)

        def read(stored: Draft) -> str:
            return stored.arrangement.titles.get(section.key, section.title)

        label = f"Heading of {section.title}"
        field = TextField(self._draft, f"heading-{section.key}", label, read, rename)
        look = f"h{level}{'-hidden' * section.is_hidden}"
        with st.container(gap=None):
            with _in_place(look, f"heading-{section.key}", macros("article").piece([Heading(level, field.value)])):
                st.text_input(label, field.value, _MOST_TITLE_CHARS, field.key, on_change=field.save)
            field.offer_unsaved()

    def _buttons(self, section: Section, among: list[str], within: str) -> None:
        def button(label: str, name: str, change: Callable[[Draft], object], is_off: bool = False) -> None:
            key = f"once-{name}-{_plain_key(section.key)}"

            def press() -> None:
                change_from_this_tab(self._draft.id, change)
                _pressed().append(key)

            st.button(label, key=key, type="tertiary", on_click=press, disabled=is_off)

        def move(by: int, stored: Draft) -> None:
            stored.arrangement.move(section.key, by, among, within)

        with st.container(horizontal=True, width="content", key=f"section-tools-{_plain_key(section.key)}"):
            if section.key in among and len(among) > 1:
                button("Move up", "up", partial(move, -1), section.key == among[0])
                button("Move down", "down", partial(move, 1), section.key == among[-1])
            label = "Hidden. Show it" if section.is_hidden else "Hide"
            button(label, "show", lambda stored: stored.arrangement.show(section.key, section.is_hidden))

    def _blocks(self, section: Section) -> None:
        runs = groupby(section.blocks, lambda block: isinstance(block, Prose))
        after = ""
        for _, run in runs:
            blocks = list(run)
            for passage in (each for each in blocks if isinstance(each, Prose)):
                after = passage.key
                with explained():
                    self._passage(passage)
            if not isinstance(blocks[0], Prose):
                self._fixed(f"{section.key} after {after}", blocks)
        if section.key == "criteria":
            criteria.show(self._draft)

    def _fixed(self, place: str, blocks: Sequence[Block]) -> None:
        names = list(charts_in(blocks))
        components.sheet(
            f"piece-{_plain_key(place)}",
            macros("article").piece(blocks),
            lambda theme: {name: self._charts(theme)[name] for name in names},
        )

    def _passage(self, passage: Prose) -> None:
        key, from_log = passage.key, self._from_log[passage.key].markdown

        def read(stored: Draft) -> str:
            return stored.texts[key].markdown if key in stored.texts else from_log

        def write(stored: Draft, markdown: str) -> None:
            earlier = stored.texts.get(key, PassageText(markdown=""))
            stored.texts[key] = earlier.model_copy(update={"markdown": markdown, "edited": True, "grounds": None})

        label = re.sub(r"[^\w ']|_", " ", passage.label)  # it holds an agent's name, and Streamlit reads it as Markdown
        field = TextField(self._draft, f"text-{key}", passage.label, read, write)
        hint = passage.hint or "Write something here, or leave it out."
        is_empty = not passage.markdown.strip()
        shown = macros("article").piece([replace(passage, from_log=[hint]) if is_empty else passage])
        with _in_place(passage.look + "-empty" * is_empty, f"text-{key}", shown):
            st.text_area(label, field.value, "content", _MOST_CHARS, field.key, on_change=field.save, placeholder=hint)
        with st.container(gap="xsmall"):
            field.offer_unsaved()
            if key in self._draft.texts:
                self._second_thoughts(key, field, from_log)

    def _second_thoughts(self, key: str, field: TextField, from_log: str) -> None:
        """Offers what can be done about a passage that has been rewritten, and checks its quotations."""

        def reset() -> None:
            field.change(lambda stored: stored.texts.pop(key, None))

        def confirm() -> None:
            field.change(lambda stored: as_shown(stored).confirm(key))

        with st.container(horizontal=True, key=f"passage-tools-{_plain_key(key)}"):
            if self._draft.outdated(key):
                st.button("It still holds", key=f"once-confirm-{field.key}", type="tertiary", on_click=confirm)
            if from_log:
                st.button("Use the text from the log", key=f"once-reset-{field.key}", type="tertiary", on_click=reset)
        for quotation in false_quotations(field.value, self._runs):
            if quotation not in from_log:  # the log's own text quotes settings too, and escapes what it quotes
                notice("warning", f"“{quotation}” is not in the run word for word.")
                break


@contextmanager
def _in_place(look: str, name: str, html: str) -> Iterator[None]:
    """Shows a text, and lays over it the field that is made within."""
    with st.container(key=f"in-place-{_plain_key(name)}", gap=None):
        shown = f'<div data-look="{look}">{html}</div>'
        if name.startswith("text-"):  # Streamlit's own part is quicker, but would take out a passage's formulas
            components.sheet(f"shown-{_plain_key(name)}", shown)
        else:
            st.html(shown)
        yield


def _give_the_focus_back() -> None:
    """Focuses the button that has just moved a section, which Streamlit may have drawn anew in its new place."""
    if _pressed():
        button = f'document.querySelector(".st-key-{_pressed().pop()} button")'
        _pressed().clear()
        run_script("focus", f"if (document.activeElement === document.body) {button}?.focus(); // {time.time_ns()}\n")


def _has_anything(section: Section) -> bool:
    return bool(section.blocks) or any(map(_has_anything, section.parts))


def _plain_key(name: str) -> str:
    """Makes a widget's key from a name that can hold an agent's id, and so any character."""
    return name if re.fullmatch(r"[a-z-]+", name) else sha256(name.encode()).hexdigest()[:12]
