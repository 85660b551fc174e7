"""The card of each kind of case in a collection."""

from collections.abc import Sequence
from dataclasses import replace

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.run.gist import prompt_in_brief
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.render.charts.thumbnail import HEIGHT, WIDTH, coloured, framed
from massgen_core.render.html.case_cards import CaseCard, run_card
from massgen_core.reports.drafts import Draft
from massgen_core.reports.library.cases import compared, draft_of, obstacle, run_ids, study_findings
from massgen_core.reports.library.collection import Collection, Item, OwnSlide, StudyItem
from massgen_core.reports.one_run import lesson_of
from massgen_core.reports.reported_run import ReportedRun, ended_run
from massgen_core.reports.titles import opening_sentences, title_from
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.text.formats import clipped, count

_MARGIN, _MOST_BARS, _MOST_BAR_HEIGHT = 12, 12, 18
_MOST_SLIDE_CHARS = 200


def collection_card(store: Store, collection: Collection) -> CaseCard:
    """Makes a collection's card, which has the picture of its first case."""
    cases = [item for item in collection.items if not isinstance(item, OwnSlide)]
    picture = card_or_gap(store, cases[0]).picture if cases else ""
    holds = count(len(cases), "case") if cases else "No case yet"
    return CaseCard(collection.title, holds, collection.introduction, picture)


def card_or_gap(store: Store, item: Item) -> CaseCard:
    """Makes an item's card, or one that says why it cannot be shown."""
    if why := obstacle(store, item):
        return CaseCard("This cannot be shown", why, "", "")
    if isinstance(item, OwnSlide):
        return CaseCard(item.title, clipped(opening_sentences(item.text), _MOST_SLIDE_CHARS), "", "")
    if isinstance(item, StudyItem):
        return study_card(study_findings(store, item.study))
    ids = run_ids(store, item)
    runs = [(ended_run(store, each), notes_on(store, each)) for each in ids]
    return runs_card(compared(runs, notes_on(store, *ids)), draft_of(store, item))


def runs_card(runs: ComparedRuns, draft: Draft | None) -> CaseCard:
    """Makes the card of one run, or of several side by side. An author's own title and summary come first."""
    cards = list(map(run_card, runs.states, runs.own_notes))
    card = cards[0]
    if len(cards) > 1:
        found, prompts = comparison_findings(runs), dict.fromkeys(state.start.prompt for state in runs.states)
        prompt = " · ".join(map(prompt_in_brief, prompts))
        summary = plain(found["what_if"].headline) if "what_if" in found else ""
        card = CaseCard(plain(found["conclusions"].headline).removesuffix("."), summary, prompt, _side_by_side(cards))
    elif draft and not draft.run:
        card = replace(card, title=f"A plan: {title_from(runs.states[0].start.prompt)}", summary="", prompt="")
    elif draft and draft.verdict:  # or a conclusion that its author knows to be wrong would stand alone
        card = replace(card, summary=plain(lesson_of(draft, ReportedRun(runs.states[0], runs.own_notes[0])).shows))
    if draft is None:
        return card
    own = opening_sentences(draft.texts["summary"].markdown) if "summary" in draft.texts else ""
    is_current = not (draft.outdated("summary") or "summary" in draft.arrangement.hidden)
    return replace(card, title=draft.title or card.title, summary=own if own and is_current else card.summary)


def _side_by_side(cards: Sequence[CaseCard]) -> str:
    rows = -(-len(cards) // 2)
    width, height = WIDTH // 2, HEIGHT // rows
    places = [f'<svg x="{at % 2 * width}" y="{at // 2 * height}" width="{width}" height="{height}" ' for at in range(4)]
    small = "".join(card.picture.replace("<svg ", place, 1) for card, place in zip(cards, places, strict=False))
    return framed(" Beside it: ".join(card.picture_text for card in cards), small)


def study_card(found: Findings) -> CaseCard:
    """Makes a study's card, whose picture has a bar for the share of each team's replies that passed."""
    said = [plain(each.headline) for each in found.leading_of("pick", "sure")]
    scored = [(at, tally) for at, tally in enumerate(found.tallies) if tally.of]
    scored = sorted(scored, key=lambda each: -(each[1].share or 0))[:_MOST_BARS]
    step = min((HEIGHT - _MARGIN) / max(len(scored), 1), _MOST_BAR_HEIGHT)
    bars = ""
    for row, (at, tally) in enumerate(scored):
        top, whole = (HEIGHT - step * len(scored)) / 2 + step * (row + 0.15), WIDTH - 2 * _MARGIN
        bar = f'<rect x="{_MARGIN}" y="{top:.1f}" height="{0.7 * step:.1f}" rx="2" fill="currentColor"'
        bars += f'<g {coloured(LIGHT.colour_of(at), DARK.colour_of(at))}>{bar} width="{whole}" opacity=".12"/>'
        bars += f'{bar} width="{whole * (tally.share or 0):.1f}"/></g>'
    passed = "; ".join(f"{found.plan.mixes[at].name}, {tally.spelled}" for at, tally in scored)
    picture = framed(f"Replies that passed: {passed}." if scored else "No reply has a score.", bars)
    if not said:
        return CaseCard(found.plan.title, "", "", picture)
    return CaseCard(said[0].removesuffix("."), " ".join(said[1:2]), found.plan.title, picture)
