"""A case study's first page, which stands alone: the conclusion, the positions and what teamwork added."""

from massgen_core.analysis.contrast import Contrast
from massgen_core.analysis.excerpts import as_inline_markdown
from massgen_core.render.html.outcome import outcome_of
from massgen_core.reports import descriptions, facts
from massgen_core.reports.document import Block, Citation, Citations, Picture, Quoted, Statement, Strong
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import basename


def conclusion(run: Subject, briefly: bool = False) -> list[Block]:
    """Gives the conclusion, and after it any write of which the final answer does not tell."""
    writes = run.state.writes_notice
    return [*_concluded(run, briefly), *([Statement([writes], "warning")] if writes else [])]


def _concluded(run: Subject, briefly: bool) -> list[Block]:
    """A short final answer stands here whole, unless room is short and one sentence of it says enough."""
    state, concluded = run.state, run.reading.conclusion
    if state.final is None:
        return [Statement(["There is no final answer."], "foremost")]
    whose = outcome_of(state, run.reading).label
    opening = facts.excerpt(state.final.text)
    if not (concluded and concluded.final):
        caption = f"{whose}:" if opening.markdown == state.final.text else f"{whose}. It begins:"
        return [Statement([caption], "aside"), opening]
    if briefly or concluded.final.text not in opening.markdown:
        opening = Quoted(run.sentence(concluded.final))
    return [Statement([f"{whose}: ", Strong(concluded.label)], "foremost"), opening]


def positions(run: Subject) -> list[Block]:
    if len(run.state.names) == 1 or not run.has_positions:
        return []
    return [Picture(f"{run.role}-positions", "Where each agent stood")]


def teamwork(run: Subject) -> list[Block]:
    if run.state.final is None or len({answer.agent for answer in run.state.answers}) < 2:
        return []
    said = list(run.line(run.banner.added))
    if run.teamwork is None:
        said += [" " if said else "", descriptions.teamwork_unread(run)]
    return [Statement([Strong("What teamwork added."), " ", *said], "result")]


def who_read(run: Subject) -> list[Block]:
    if not run.state.answers:
        return []
    return [Statement([descriptions.who_read(run)], "aside")]


def both_conclusions(contrast: Contrast, old: Subject, new: Subject) -> list[Block]:
    """Whether a baseline and a new run concluded the same."""
    if contrast.obstacle == "other prompts" or len(contrast.run_ids) == 1:
        return []
    names = {old.state.start.run_id: "the baseline", new.state.start.run_id: "the new run"}
    return [Statement([contrast.verdict(names)], "foremost")]


def own_ideas(contrast: Contrast, old: Subject, new: Subject) -> list[Block]:
    """The ideas that only one of the two final answers has."""
    if contrast.obstacle:
        return []
    notes = contrast.notes
    if not (notes and contrast.ideas) or contrast.unread:
        unknown = "Which ideas only one final answer has is not known, since no analyst has read the two together."
        return [Statement([unknown], "aside")]
    citations = []
    for run, where in ((new, "Only after"), (old, "Only before")):
        assert run.state.final
        for idea in contrast.only_in(run.state.start.run_id):
            sentence = as_inline_markdown(idea.stated[run.state.start.run_id], run.state.final.text)
            citations.append(Citation([Strong(f"{where}:"), f" {idea.text}"], sentence))
    found: Block = Citations(citations)
    if not citations:
        found = Statement(["No idea was found that only one of the final answers surely has."])
    byline = f"{basename(notes.analyst)} read the two final answers together, and can be wrong."
    return [found, Statement([byline], "aside")]
