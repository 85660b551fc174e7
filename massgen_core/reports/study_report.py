"""A study from the Compare page, as evidence in a case study or as a report of its own."""

from collections.abc import Callable

from massgen_core.config.schema import Agent
from massgen_core.findings import summaries
from massgen_core.findings.comparison import Comparison
from massgen_core.findings.grid import MARKED_BY, Cell, row_of
from massgen_core.findings.judgements import JudgesWork
from massgen_core.findings.overview import Findings
from massgen_core.findings.teamwork import EFFECTS
from massgen_core.reports.document import Block, Heading, Items, Picture, RichText, SideBySide, Statement, Strong, Table
from massgen_core.store.studies import Slot
from massgen_core.text.formats import basename, clipped, count, listed

_MOST_QUESTIONS = 200
_MARKS = {"right": "✓", "wrong": "✕"}
_MOST_JUDGEMENTS = 200
_METHOD = (
    "Answers are graded by taking the answer that a reply gives and comparing it with the key; a reply whose "
    "answer cannot be told is unclear, and a verdict is given only if it holds however those are marked. A run that "
    "fails by its team's own doing counts as wrong; one that is disrupted, as by an outage, is left out. "
)
_BY_PAIRS = (
    "Without a key, a judge model sees each pair in both orders, and only a choice that it makes both times counts. "
)
_BY_RUBRIC = "Without a key, a judge model sees each answer alone and unnamed, and scores it on each criterion. "
_STATISTICS = (
    "Intervals for a score are Wilson's. Mixes are compared question by question with an exact test, with "
    "repeats grouped by question and Holm's correction for several pairs."
)


def evidence(found: Findings, without_paths: Callable[[str], str]) -> list[Block]:
    return [Statement([f"{found.plan.title}."], "aside"), *_results(found, without_paths)]


def study_report(found: Findings, without_paths: Callable[[str], str]) -> list[Block]:
    blocks = _results(found, without_paths)
    blocks += [Heading(2, "The mixes"), _mixes(found)]
    if found.recommendation and found.recommendation.singles:
        about = Statement([summaries.about_singles(found)], "aside")
        blocks += [Heading(2, "Each model alone"), _table(found, summaries.singles(found)), about]
    if found.overlap:
        blocks += [Heading(2, "Which models fail together?"), Statement([found.overlap.sentence])]
        if found.overlap.has_failures:
            blocks.append(Table(found.overlap.rows))
    if found.plan.rubric:
        blocks += [Heading(2, "By criterion"), _table(found, summaries.by_criterion(found))]
    if found.teams:
        blocks.append(Heading(2, "Did the teamwork help?"))
        for number in found.teams:
            blocks += _teamwork(found, number)
        if found.plan.keyed:
            blocks += [Heading(2, "Who changed their answer?"), *_mind_changes(found)]
        blocks += [Heading(2, "Each model's record"), _table(found, summaries.records(found))]
    for comparison in found.comparisons:
        if comparison.pairs:
            blocks += [Heading(2, f"Head to head, by {comparison.measure}"), _table(found, _head_to_head(comparison))]
    categories = summaries.categories(found)
    if len(categories) > 2:
        blocks += [Heading(2, "By category"), Table(categories)]
    blocks += [Heading(2, "Question by question"), *_questions(found)]
    if found.judge and found.judge.judgements:
        blocks += [Heading(2, "The judge's reasons"), *_reasons(found.judge, without_paths)]
    if found.judge and found.judge.scorings:
        blocks += [Heading(2, "The judge's reasons"), *_scorings(found, list(found.judge.scorings), without_paths)]
    blocks += [Heading(2, "Method"), Statement([_METHOD, _BY_RUBRIC if found.plan.rubric else _BY_PAIRS, _STATISTICS])]
    if found.plan.search:
        blocks.append(Statement([summaries.SEARCH]))
    if any(mix.prices for mix in found.plan.mixes):
        blocks.append(Statement(["Costs go by prices that were set for this study, where a model has one."]))
    if found.plan.answer_line:
        blocks.append(Statement(["Where a question has a key, each writer was asked to end with an ANSWER line."]))
    return blocks


def _results(found: Findings, without_paths: Callable[[str], str]) -> list[Block]:
    verdicts = [found.verdict, *(comparison.verdict for comparison in found.comparisons[1:])]
    blocks: list[Block] = [Statement([verdict], "result") for verdict in verdicts]
    blocks += [Statement([without_paths(caveat)], "aside") for caveat in found.caveats]
    blocks.append(Table(summaries.finalists(found)) if found.plan.search else _table(found, summaries.scores(found)))
    if found.plan.judgements:
        blocks.append(Statement([summaries.PREFERRED], "aside"))
    if found.judge:
        blocks.append(Statement([found.judge.sentence], "aside"))
    if found.comparisons:
        blocks.append(_quality_charts(found))
    return blocks


def _quality_charts(found: Findings) -> Block:
    if found.recommendation:
        return Picture("study-frontier", f"Quality against {found.recommendation.ranked_by}")
    against_time = Picture("study-time", "Quality against time")
    if any(mix.cost_usd and mix.cost_usd.mean for mix in found.mixes):
        return SideBySide([Picture("study-cost", "Quality against cost")], [against_time])
    return against_time


def _mixes(found: Findings) -> Items:
    lines: list[RichText] = []
    for number, mix in enumerate(found.plan.mixes):
        agents = listed([_with_its_model(agent) for agent in mix.team.agents])
        lines.append([Strong(mix.name, number), " alone." if agents == mix.name else f": {agents}."])
    return Items(lines)


def _with_its_model(agent: Agent) -> str:
    model = basename(agent.backend.model)
    return model if agent.name == model else f"{agent.name} ({model})"


def _head_to_head(comparison: Comparison) -> summaries.Rows:
    rows = [["Mix", "Against", "Standing", "Points", "95% interval; questions", "p"]]
    for pair in comparison.pairs:
        standing = summaries.versus(comparison, pair.a, pair.b)
        rows.append([comparison.names[pair.a], comparison.names[pair.b], *standing, f"{pair.p_value:.2g}"])
    return rows


def _teamwork(found: Findings, number: int) -> list[Block]:
    mix = found.mixes[number]
    text: list[Block] = [Heading(3, mix.mix.name, number), Statement([summaries.multiples(mix)])]
    if not mix.ladder:
        return [*text, Statement(["Its first answers have not been graded."], "aside")]
    effects = Items([[f"{EFFECTS[effect]}: ", Strong(f"{len(slots):,}")] for effect, slots in mix.ladder.turns.items()])
    chart = Picture(f"study-ladder-{number}", "From first answers to the final one")
    return [SideBySide([*text, effects], [chart])]


def _mind_changes(found: Findings) -> list[Block]:
    blocks: list[Block] = [Statement([summaries.mind_changes_in_all(found)])]
    if found.mind_changes:
        blocks += [Table(summaries.mind_changes(found)), Statement([summaries.CHANCES], "aside")]
    return blocks


def _questions(found: Findings) -> list[Block]:
    total = len(found.plan.questions)
    shown = min(total, _MOST_QUESTIONS)
    rows = [["Question", "Key", *(mix.name for mix in found.plan.mixes)]]
    for question in range(shown):
        row = row_of(found, question)
        by_mix = [", ".join(map(_spelled, repeats)) for repeats in row.cells]
        rows.append([f"{row.number}. {clipped(row.text, 110)}", clipped(row.key, 30), *by_mix])
    blocks: list[Block] = [Table(rows)]
    if total > shown:
        blocks.append(Statement([f"The study's download has the other {count(total - shown, 'question')}."], "aside"))
    return blocks


def _reasons(judge: JudgesWork, without_paths: Callable[[str], str]) -> list[Block]:
    rows = [["Question", "Shown first", "Shown second", "Chosen", "Reason"]]
    for each in judge.judgements[:_MOST_JUDGEMENTS]:
        reason = without_paths(each.result.error) or each.reason
        rows.append([str(each.slot.question + 1), each.first, each.second, each.preferred or "–", reason])
    blocks: list[Block] = [Table(rows)]
    if others := len(judge.judgements[_MOST_JUDGEMENTS:]):
        blocks.append(Statement([f"The study's download has the other {count(others, 'judgement')}."], "aside"))
    return blocks


def _scorings(found: Findings, slots: list[Slot], without_paths: Callable[[str], str]) -> list[Block]:
    rows = [["Question", "Mix", "Scores and reasons"]]
    for slot in slots[:_MOST_JUDGEMENTS]:
        reasons = without_paths(" ".join(summaries.reasons_for(found, slot)))
        rows.append([str(slot.question + 1), found.plan.mixes[slot.mix].name, reasons])
    blocks: list[Block] = [Table(rows)]
    if others := len(slots[_MOST_JUDGEMENTS:]):
        blocks.append(Statement([f"The study's download has the other {count(others, 'answer')}."], "aside"))
    return blocks


def _spelled(cell: Cell) -> str:
    if cell.outcome == "scored":
        return cell.detail
    if cell.outcome not in _MARKS:
        return cell.outcome
    text = f"{_MARKS[cell.outcome]} {clipped(cell.detail, 30) or cell.outcome}"
    if by := MARKED_BY[cell.marked_by]:
        text += f" ({by})"
    return text


def _table(found: Findings, rows: summaries.Rows) -> Table:
    """A mix's name in the first column gets its colour."""
    colour_indexes = {mix.name: number for number, mix in enumerate(found.plan.mixes)}
    coloured: list[RichText] = [rows[0]]
    for name, *rest in rows[1:]:
        first = Strong(name, colour_indexes.get(name)) if name else ""
        coloured.append([first, *rest])
    return Table(coloured)
