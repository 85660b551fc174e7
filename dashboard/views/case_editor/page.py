"""Edits a case study in place, beside its settings. Every change is saved as it is made."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from dashboard import jobs, services
from dashboard.elements import aside, explained, macros, notice
from dashboard.navigation import go_to
from dashboard.views.case_editor.article import Article
from dashboard.views.case_editor.fields import Field, as_shown, note_shown
from dashboard.views.common import tab_keys
from dashboard.views.common.downloads import offer_downloads
from dashboard.views.common.run_picker import pick_run
from dashboard.views.team import team_picker
from massgen_core.analysis.record import RunRecord
from massgen_core.errors import InputError
from massgen_core.models.routing import route
from massgen_core.reports.case_study import case_study, runs_of
from massgen_core.reports.document import Document, Heading
from massgen_core.reports.drafts import Draft, PassageText, Verdict, change_draft, draft_with_id
from massgen_core.reports.model_drafts import draft_passages
from massgen_core.reports.paper import MOST_WORDS, words_in
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.runtime.launch import prepare
from massgen_core.store.drafts import delete_draft
from massgen_core.store.studies import Studies
from massgen_core.studies.mixes import Mix
from massgen_core.teams.keys import config_of, keys_for
from massgen_core.text.formats import basename, count

_VERDICTS: dict[Verdict, str] = {"": "I have not checked", "right": "It is right", "wrong": "It is wrong"}


def show() -> None:
    store = services.store()
    draft = draft_with_id(store, st.query_params.get("id", ""))
    note_shown(draft)
    try:
        runs = runs_of(store, draft)
        document = case_study(store, draft, runs)
    except InputError as error:
        _without_its_run(draft, error)
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title("Edit the case study", anchor=False, width="content")
        offer_downloads(partial(_as_saved, draft.id), "case-study", as_issue=not draft.run, about=document.title)
    settings, page = st.columns([1, 3], gap="medium")
    with settings, st.container(key="case-settings"):
        aside("Click a title or a passage to rewrite it, and leave it to save. Quotations and votes come from the log.")
        if not draft.baseline:
            _length(document)
        _point_to_the_analyst(runs)
        with explained():
            _settings(draft, runs)
        with explained():
            _model_drafting(draft, runs, document)
        _finish(draft)
    with page, st.container(key="case-article", gap=None), explained("drawing the article"):
        Article(draft, runs, document).show()


def _length(document: Document) -> None:
    words = words_in([Heading(1, document.title), *document.blocks])
    if words > MOST_WORDS:
        notice("warning", f"About {words:,} words before the appendix. A case study reads best under {MOST_WORDS}.")
    else:
        aside(f"About {words} words before the appendix.")


def _point_to_the_analyst(runs: Sequence[ReportedRun]) -> None:
    """Links to the page of each run that no analyst has finished, since a reading is started there."""
    for run in runs:
        if len(run.state.answers) > 1 and not (run.notes and run.notes.status == "done"):
            which = {"baseline": "the baseline", "new": "the new run"}.get(run.role, "this run")
            notice("info", f"No analyst has finished reading {which}, so the case study says less of its ideas.")
            st.html(macros("compare").link_to_run(run.state.start.run_id, f"Open {which} to have it read"))


def _as_saved(draft_id: str) -> Document:
    store = services.store()
    return case_study(store, draft_with_id(store, draft_id))


def _settings(draft: Draft, runs: Sequence[ReportedRun]) -> None:
    def set_new_run(stored: Draft, run_id: str | None) -> None:
        if run_id:
            stored.set_new_run(run_id)

    def set_verdict(stored: Draft, verdict: Verdict) -> None:
        stored.verdict = verdict

    if draft.baseline:
        run = Field(draft, "run", "New run", lambda stored: stored.run, set_new_run)
        pick_run("New run", run.key, run.value, "Choose it once it has been run", run.save)
    elif runs[0].state.final:
        label = "Is the final answer right?"
        verdict = Field(draft, "verdict", label, lambda stored: stored.verdict, set_verdict)
        chosen = list(_VERDICTS).index(verdict.value)
        st.radio(label, _VERDICTS, chosen, _VERDICTS.__getitem__, verdict.key, on_change=verdict.save)
    _pick_study(draft)


def _pick_study(draft: Draft) -> None:
    def attach(stored: Draft, study_id: str) -> None:
        stored.study = study_id or None

    label, titles = "A study as evidence", {"": "None"}
    for row in Studies(services.store()).rows():
        titles[row.id] = row.title
    study = Field(draft, "study", label, lambda stored: stored.study or "", attach)
    titles.setdefault(study.value, "Deleted")
    if len(titles) > 1:
        st.selectbox(
            label, titles, list(titles).index(study.value), titles.__getitem__, study.key, on_change=study.save
        )


def _model_drafting(draft: Draft, runs: Sequence[ReportedRun], document: Document) -> None:
    job = f"draft {draft.id}"
    with st.expander("Have a model draft the descriptions and the conclusion"):
        own_mix = Mix.without_people(config_of(services.store(), services.run(draft.run or draft.baseline or "")))
        writer = team_picker.pick_model("Model", [own_mix])
        is_stored = writer.name in team_picker.models_of([own_mix])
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
    draft: Draft, runs: Sequence[ReportedRun], document: Document, writer: Mix, keys: dict[str, str]
) -> jobs.Message:
    def ask(prompt: str) -> RunRecord:
        return services.ENGINE.run_unstored(prepare(services.store(), prompt, writer.config, typed_keys=keys))

    backend = writer.team.agents[0].backend
    window_tokens = route(backend).window_tokens
    texts, refusals = draft_passages(draft, runs, document.passages, basename(backend.model), ask, window_tokens)
    unedited: dict[str, PassageText] = {}

    def add_texts(stored: Draft) -> None:
        if stored.run != draft.run:
            raise InputError("The new run was changed while the model wrote about the old one. Press Draft again.")
        unedited.clear()
        unedited.update({key: text for key, text in texts.items() if stored.texts.get(key) == draft.texts.get(key)})
        stored.texts |= unedited

    change_draft(services.store(), draft.id, add_texts)
    summary = f"The model wrote {count(len(unedited), 'passage')}."
    if trimmed := sum(text.from_trimmed for text in unedited.values()):
        summary += f" For {trimmed} of them, what it read was trimmed to fit its window."
    if refusals:
        return "warning", "\n".join([summary, *refusals])
    return "ok", summary


def _finish(draft: Draft) -> None:
    def review(stored: Draft, is_reviewed: bool) -> None:
        as_shown(stored).reviewed = is_reviewed

    if draft.baseline and draft.run:
        tick = Field(draft, "reviewed", "Your review", lambda stored: stored.reviewed, review)
        st.checkbox("I have reviewed this case study", tick.value, tick.key, on_change=tick.save)
    with st.popover("Delete…"):
        st.write("What you wrote is removed. The runs stay.")
        if st.button("Delete for good", type="primary"):
            delete_draft(services.store(), draft.id)
            go_to("library")


def _without_its_run(draft: Draft, error: InputError) -> None:
    st.title("This case study cannot be shown", anchor=False)
    notice("error", f"{error}\nIf you exported the run, import it again. What you wrote is kept:")
    for text in draft.texts.values():
        st.code(text.markdown, None, wrap_lines=True)
    _finish(draft.model_copy(update={"run": None}))
