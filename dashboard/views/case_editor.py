"""Edits a case study beside its preview. Every change is saved as it is made."""

import re
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import streamlit as st

from dashboard import components, jobs, services
from dashboard.elements import aside, explained, macros, notice
from dashboard.navigation import redraw_when_done
from dashboard.views import case_criteria, mix_picker, tab_keys
from dashboard.views.downloads import offer_downloads
from dashboard.views.run_picker import pick_run
from massgen_core.analysis.record import RunRecord
from massgen_core.errors import InputError
from massgen_core.models.routing import route
from massgen_core.reports.as_html import article
from massgen_core.reports.case_study import case_study, subjects
from massgen_core.reports.document import Document, Prose
from massgen_core.reports.drafts import Draft, PassageText, draft_with_id
from massgen_core.reports.model_drafts import false_quotations, ghostwrite
from massgen_core.reports.subject import Subject
from massgen_core.runtime.launch import config_of, keys_for, prepare
from massgen_core.store.drafts import delete_draft
from massgen_core.store.studies import Studies
from massgen_core.studies.mixes import Mix
from massgen_core.text.formats import basename, count

_MOST_CHARS = 20_000
_ONE_CHANGE_AT_A_TIME = threading.Lock()


@contextmanager
def _changing(draft_id: str) -> Iterator[Draft]:
    """The draft as stored, so that what a second tab or a model wrote elsewhere is kept. A change undoes the review."""
    with _ONE_CHANGE_AT_A_TIME:
        draft = draft_with_id(services.store(), draft_id)
        draft.reviewed = False
        yield draft
        draft.save(services.store())


def show() -> None:
    store = services.store()
    draft = draft_with_id(store, st.query_params.get("id", ""))
    try:
        runs = subjects(store, draft)
        document = case_study(store, draft, runs)
    except InputError as error:
        _without_its_run(draft, error)
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title("Edit the case study", anchor=False, width="content")
        offer_downloads(partial(_as_saved, draft.id), "case-study", as_issue=not draft.run, about=document.title)
    editor, preview = st.columns([2, 3], gap="medium")
    with editor:
        aside("Each change is saved when you leave its field. Tables, votes and charts come from the log.")
        _point_to_the_analyst(runs)
        with explained():
            _settings(draft, document)
        with explained():
            _ghostwriter(draft, runs, document)
        for passage in document.passages:
            with explained():
                _passage(draft, runs, passage)
        _finish(draft)
    with preview, st.container(key="preview"), explained("drawing the preview"):
        components.sheet("article", article(document), document.charts)


def _point_to_the_analyst(runs: Sequence[Subject]) -> None:
    """The run's own page is where a reading is started and followed."""
    for run in runs:
        if len(run.state.answers) > 1 and not (run.notes and run.notes.status == "done"):
            which = {"baseline": "the baseline", "new": "the new run"}.get(run.role, "this run")
            notice("info", f"No analyst has finished reading {which}, so the case study says less of its ideas.")
            st.html(macros("compare").link_to_run(run.state.start.run_id, f"Open {which} to have it read"))


def _as_saved(draft_id: str) -> Document:
    store = services.store()
    return case_study(store, draft_with_id(store, draft_id))


def _settings(draft: Draft, document: Document) -> None:
    title_key = f"title-{draft.id}"

    def retitle() -> None:
        title = tab_keys.text_without_keys(title_key)
        with _changing(draft.id) as stored:
            stored.title = " ".join(title.split())

    st.session_state.setdefault(title_key, draft.title)
    st.text_input("Title", max_chars=200, key=title_key, on_change=retitle, placeholder=document.title)
    if draft.baseline:
        new_run = pick_run("New run", f"new-{draft.id}", draft.run, "Choose it once it has been run")
        if new_run and new_run != draft.run:
            with _changing(draft.id) as stored:
                stored.set_new_run(new_run)
            redraw_when_done()
        case_criteria.show(draft, _changing)
    _pick_study(draft)


def _pick_study(draft: Draft) -> None:
    titles: dict[str | None, str] = {None: "None"}
    for row in Studies(services.store()).rows():
        titles[row.id] = row.title
    titles.setdefault(draft.study, "Deleted")
    if len(titles) == 1:
        return
    chosen = st.selectbox("A study as evidence", titles, list(titles).index(draft.study), titles.__getitem__)
    if chosen != draft.study:
        with _changing(draft.id) as stored:
            stored.study = chosen
        redraw_when_done()


def _field_showing(text: str, place: str) -> str:
    """The key of the field in `place`. It stays through the person's own edits, since they may be typing on.

    A model's draft or a reset gets a new field, so that a late message from the old one cannot undo it.
    """
    key: str | None = st.session_state.get(place)
    if key is None or st.session_state.get(key) != text:
        key = f"text-{secrets.token_hex(8)}"
        st.session_state[place] = key
        st.session_state[key] = text
    return key


def _passage(draft: Draft, runs: Sequence[Subject], passage: Prose) -> None:
    text = draft.texts.get(passage.key)
    shown = text.markdown if text else passage.markdown
    key = _field_showing(shown, f"field-{draft.id}-{passage.key}")

    def keep() -> None:
        markdown = tab_keys.text_without_keys(key)
        model, from_trimmed = (text.model, text.from_trimmed) if text else ("", False)
        with _changing(draft.id) as stored:
            stored.texts[passage.key] = PassageText(
                markdown=markdown, model=model, edited=True, from_trimmed=from_trimmed
            )

    def reset() -> None:
        with _changing(draft.id) as stored:
            stored.texts.pop(passage.key, None)

    def confirm() -> None:
        with _changing(draft.id) as stored:
            stored.confirm(passage.key)

    label = re.sub(r"[^\w ']|_", " ", passage.label)  # it holds an agent's name, and Streamlit reads it as Markdown
    st.text_area(label, height="content", max_chars=_MOST_CHARS, key=key, on_change=keep, placeholder=passage.hint)
    if text is None:
        return
    outdated = draft.outdated(passage.key)
    if outdated:
        notice("warning", outdated)
    with st.container(horizontal=True):
        if outdated:
            st.button("It still holds", key=f"once-confirm-{key}", type="tertiary", on_click=confirm)
        if passage.markdown:
            st.button("Use the text from the log", key=f"once-reset-{key}", type="tertiary", on_click=reset)
    labels = [label for run in runs for label in run.labels]
    for quotation in false_quotations(shown, [run.state for run in runs], labels):
        if quotation not in passage.markdown:  # the log's own text quotes settings too, and escapes what it quotes
            notice("warning", f"“{quotation}” is not in the run word for word.")
            break


def _ghostwriter(draft: Draft, runs: Sequence[Subject], document: Document) -> None:
    job = f"draft {draft.id}"
    with st.expander("Have a model draft the descriptions and the conclusion"):
        own_mix = Mix.of(config_of(services.store(), services.run(draft.run or draft.baseline or "")))
        writer = mix_picker.pick_model("Model", [own_mix])
        is_stored = writer.name in mix_picker.models_of([own_mix])
        backends = [writer.team.agents[0].backend]
        tab_keys.key_fields(backends, stored=is_stored)
        if is_stored:
            tab_keys.other_key_fields(backends)
        aside("Its passages are marked as model-written. One with a false quotation is rejected. Yours are kept.")
        if st.button("Draft"):
            keys = tab_keys.typed_keys() if is_stored else tab_keys.keys_with(writer.team)
            keys_for(writer.team, keys)  # a missing key is named here, beside its field
            jobs.start(job, "having a model draft", partial(_have_drafted, draft, runs, document, writer, keys))
        if jobs.is_under_way(job):
            notice("info", "The model is writing. One on this computer takes a few minutes. You can go on editing.")


def _have_drafted(
    draft: Draft, runs: Sequence[Subject], document: Document, writer: Mix, keys: dict[str, str]
) -> jobs.Message:
    def ask(prompt: str) -> RunRecord:
        return services.ENGINE.consult(prepare(services.store(), prompt, writer.config, typed_keys=keys))

    backend = writer.team.agents[0].backend
    window_tokens = route(backend).window_tokens
    texts, refusals = ghostwrite(draft, runs, document.passages, basename(backend.model), ask, window_tokens)
    with _changing(draft.id) as stored:
        if stored.run != draft.run:
            raise InputError("The new run was changed while the model wrote about the old one. Press Draft again.")
        unedited = {key: text for key, text in texts.items() if stored.texts.get(key) == draft.texts.get(key)}
        stored.texts |= unedited
    summary = f"The model wrote {count(len(unedited), 'passage')}."
    if trimmed := sum(text.from_trimmed for text in unedited.values()):
        summary += f" For {trimmed} of them, what it read was trimmed to fit its window."
    if refusals:
        return "warning", "\n".join([summary, *refusals])
    return "ok", summary


def _finish(draft: Draft) -> None:
    def review() -> None:
        with _changing(draft.id) as stored:
            stored.reviewed = not draft.reviewed

    if draft.baseline and draft.run:
        st.checkbox("I have reviewed this case study", draft.reviewed, f"reviewed-{draft.reviewed}", on_change=review)
    with st.popover("Delete…"):
        st.write("What you wrote is removed. The runs stay.")
        if st.button("Delete for good", type="primary"):
            delete_draft(services.store(), draft.id)
            st.switch_page(st.session_state["pages"]["cases"])


def _without_its_run(draft: Draft, error: InputError) -> None:
    st.title("This case study cannot be shown", anchor=False)
    notice("error", f"{error}\nIf you exported the run, import it again. What you wrote is kept:")
    for text in draft.texts.values():
        st.code(text.markdown, None, wrap_lines=True)
    _finish(draft.model_copy(update={"run": None}))
