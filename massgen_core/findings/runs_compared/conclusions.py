"""Whether several runs concluded the same, which ideas only one of them had, and who compared them."""

from collections.abc import Collection

from massgen_core.analysis.contrast import Contrast, ContrastedIdea
from massgen_core.analysis.excerpts import as_inline_markdown, as_plain_text
from massgen_core.analysis.notes import FINAL, AnswerId, Notes
from massgen_core.analysis.own_words import OwnWords, own_words
from massgen_core.analysis.reading import Quote
from massgen_core.findings.finding import Finding, Quotation, Strong
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.analyst import NEEDS_AN_ANALYST, caveat, the_analyst
from massgen_core.findings.run.caveats import MORE_IS_NOT_BETTER
from massgen_core.findings.run.corrections import counted, told
from massgen_core.findings.run.phrases import all_of, quoted
from massgen_core.findings.runs_compared.compared import ComparedRuns, sentences
from massgen_core.protocol.position_tags import MOST_POSITION_CHARS
from massgen_core.text.formats import count_in_words, in_words

_NOT_COMPARED = {
    "running": "Whether they reach the same conclusion is not known until all have finished.",
    "other prompts": "They had different prompts, so their conclusions are not compared.",
}
_ANALYST_DID = {
    "done": "read the final answers together, unnamed, and can be wrong",
    "failed": "could not compare them",
    "stopped": "was stopped",
    "interrupted": "was interrupted",
}


def conclusions(runs: ComparedRuns) -> Finding[Contrast]:
    """Says whether the runs concluded the same. The headline names none of them, so it is the same on every surface."""
    contrast = runs.contrast
    detail: list[str] = []
    if contrast.obstacle in _NOT_COMPARED:
        headline = _NOT_COMPARED[contrast.obstacle]
    elif len(contrast.run_ids) == 1:
        headline = "It is one and the same run."
    else:
        headline, *detail = _agreement(runs)
        if contrast.answered and (silent := set(contrast.run_ids) - set(contrast.answered)):
            detail.append(f"{runs.named(silent)} gave no final answer.")
        if contrast.unchosen and contrast.conclusions:
            detail.append(f"For {runs.named(contrast.unchosen)}, that rests on a draw or a fallback.")
    return Finding("conclusions", "Their conclusions", contrast, [headline], sentences(*detail))


def _agreement(runs: ComparedRuns) -> list[str]:
    contrast = runs.contrast

    def who(some: Collection[str]) -> str:
        size = len(contrast.run_ids)
        return all_of(size) if len(some) == size else f"{in_words(len(some)).capitalize()} of the {in_words(size)}"

    if contrast.obstacle == "too few":
        return ["There are no two answers to compare." if contrast.answered else "None of them gave a final answer."]
    if contrast.obstacle == "same text":
        return [f"{who(contrast.answered)} gave the same final answer, word for word."]
    known = set(filter(contrast.conclusion_of, contrast.answered))
    if len(known) < 2:
        return ["It is not known whether they reached the same conclusion."]
    camps = [([quote.agent for quote in each.held_by], each.label) for each in contrast.conclusions]
    # Only a rule's label is a closed answer that the runs gave. An analyst's is nobody's words.
    if len(camps) == 1:
        said = [f"{who(known)} reached the same conclusion{f': “{camps[0][1]}”' * contrast.by_rule}."]
    elif contrast.by_rule:
        answers = "; ".join(f"{runs.named(run_ids)} said “{label}”" for run_ids, label in camps)
        said = ["They reached different conclusions.", f"{answers}."]
    else:
        alike = (f"{runs.named(run_ids)} reached the same one." for run_ids, _ in camps if len(run_ids) > 1)
        said = ["They reached different conclusions.", *alike]
    if unknown := set(contrast.answered) - known:
        said.append(f"The conclusion of {runs.named(unknown)} could not be compared.")
    return said


def conclusion_of(runs: ComparedRuns, run: Account) -> OwnWords:
    """Gives a run's conclusion in its presenter's own line, its closed answer, or a sentence that an analyst cited."""
    state = run.state
    if not (state.final and state.final_author):
        return OwnWords()
    words = own_words(state, run.reading, state.final_author, FINAL)
    compared = runs.contrast.conclusion_of(state.start.run_id)
    if words or compared is None:
        return words
    return OwnWords(as_plain_text(compared.quote_in(state.start.run_id, 1), state.final.text), "sentence")


def as_conclusion(words: OwnWords) -> str:
    """Shows a closed answer as it is, and any other words as a quotation."""
    return quoted(words, MOST_POSITION_CHARS) if words and words.kind != "answer" else words.text


def ideas(runs: ComparedRuns) -> Finding[list[ContrastedIdea]] | None:
    """Counts the ideas that one final answer has and every other surely lacks, which are its facts."""
    contrast = runs.contrast
    if contrast.obstacle:
        return None
    own = [idea for run_id in contrast.run_ids for idea in contrast.only_in(run_id)]
    headline, detail = "No idea was found that only one final answer surely has.", MORE_IS_NOT_BETTER
    if own:
        headline = f"{count_in_words(len(own), 'idea is', 'ideas are').capitalize()} in one final answer alone."
    elif contrast.unread or not contrast.ideas:
        headline, detail = "Which ideas only one final answer has is not known.", ""
    quotations = [
        Quotation(sentence_at(runs, quote), [Strong(f"Only in {runs.names[run_id]}:"), f" {idea.text}"])
        for idea in own
        for run_id, quote in idea.stated.items()
    ]
    return Finding("ideas", "Their ideas", own, [headline], sentences(detail), quotations)


def sentence_at(runs: ComparedRuns, quote: Quote) -> str:
    """Gives a sentence of one run's final answer, as Markdown on one line."""
    final = runs.by_id[quote.agent].final
    assert final
    return as_inline_markdown(quote, final.text)


def analyst(runs: ComparedRuns) -> Finding[Notes | None] | None:
    """Says who compared the answers. It leaves out why a reading failed, since a finding can reach a room."""
    contrast, notes = runs.contrast, runs.notes if runs.notes and runs.notes.is_read else None
    if contrast.obstacle:
        return None
    headline, detail = "No analyst has read the final answers together.", []
    if contrast.conclusions and contrast.by_rule:
        detail.append("The conclusions were found by rule, with no model.")
    if notes and notes.status == "declined":
        headline = NEEDS_AN_ANALYST
    elif notes:
        headline = f"{the_analyst(notes)} {_ANALYST_DID.get(notes.status, 'is reading the final answers together')}."
        headline = f"{headline} {caveat(notes, *runs.states) if notes.notes else ''}".strip()
    if notes and notes.status == "done":
        detail.append("" if contrast.ideas else "The analyst named no ideas.")
        detail.append(f"It made nothing of the answer of {runs.named(contrast.unread)}." * bool(contrast.unread))
    headline = f"{headline} {counted(contrast.corrections)}".strip()
    detail.append(told(contrast.corrections, lambda key: answer_name(runs, key)))
    return Finding("analyst", "Who compared them", notes, [headline], sentences(*detail))


def answer_name(runs: ComparedRuns, key: AnswerId) -> str:
    return f"{runs.names.get(key[0], 'a team')}'s answer"
