"""A thread as one Markdown file: each question, and its final answer as the model wrote it."""

from collections.abc import Sequence

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.summary import RunSummary
from massgen_core.findings.run.developments import final_line
from massgen_core.findings.run.gist import listed_change
from massgen_core.reports.markdown_text import escaped
from massgen_core.store.conversations import ThreadItem, earlier, questions_of
from massgen_core.store.runs import Store
from massgen_core.text.formats import clipped

_QUOTED_CHARS = 90


def transcript(store: Store, runs: list[RunSummary]) -> str:
    """Writes the runs of one thread, given in reading order, after whatever the first of them follows up."""
    questions: Sequence[ThreadItem] = []
    below = None
    if start := store.start(runs[0].id):
        questions, below = earlier(store, start), start.follows
    questions = [*questions, *questions_of(store, runs, below)]
    return "\n\n".join(_section(number, question) for number, question in enumerate(questions, 1)) + "\n"


def _section(number: int, question: ThreadItem) -> str:
    blocks = [f"# Question {number}"]
    if question.after:
        blocks.append(f"It follows up “{clipped(question.after, _QUOTED_CHARS)}”.")
    blocks.append("\n".join(f"> {line}".rstrip() for line in question.prompt.splitlines()))
    run = question.run
    if run and run.changes:
        blocks.append(listed_change(run))
    if run and run.status != "completed":
        blocks.append(f"Status: {STATUS_WORDS[run.status]}.")
    if run and run.final_position:
        blocks.append(escaped(final_line(run.final_author_name, run.final_position)))
    blocks.append(question.answer or "There is no final answer.")
    return "\n\n".join(blocks)
