"""A run in a line or two, to introduce it on a card, in a list or above its page."""

import re

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.notes import FINAL
from massgen_core.analysis.own_words import OwnWords, opening_words, own_words
from massgen_core.analysis.summary import RunSummary
from massgen_core.findings.finding import Line, Strong, joined, plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.cost import price
from massgen_core.findings.run.phrases import quoted, unquoted
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, clipped, duration, listed

_MOST_GIST_CHARS = 150
_MOST_TITLE_CHARS, _BARE_CHARS = 160, 3
_MOST_PROMPT_CHARS = 200
# A single "#" is a heading only above an empty line, since it also begins a comment in code.
_CODE_OR_BOLD = re.compile(
    r"```(?s:.*?)(?:```|\Z)|`[^`\n]{1,300}`"
    r"|(?<![\w*)/])\*\*(?P<bold>[^\s*](?:[^*\n]{0,300}[^\s*])?)\*\*(?![\w*(/])"
    r"|^(?:#{2,6}|#(?=.*\n\n)) (?P<heading>\S.*)",
    re.MULTILINE,
)


def concluded(run: Account) -> str:
    """Gives the final answer in its author's own words, to be a title. Without one, it says where the run stands."""
    state = run.state
    if not (state.final and state.final_author):
        status = state.shown_status
        return "No final answer" + " yet" * (status in ("running", "paused", "interrupted"))
    words = own_words(state, run.reading, state.final_author, FINAL)
    if words:
        title = unquoted(words, _MOST_TITLE_CHARS)
        return f"Answer: {title}" if len(title) <= _BARE_CHARS else title
    opening = opening_words(state.final.text)
    if not opening:
        return "The final answer has no sentence to quote"
    # A first sentence need not be the conclusion, unless there is no other.
    if opening.repeats(OwnWords(state.final.text.strip(" \n*"))):
        return unquoted(opening, _MOST_TITLE_CHARS)
    return f"Opens: {quoted(opening, _MOST_TITLE_CHARS)}"


def gist(run: Account) -> str:
    """Tells what stands behind `concluded`, in headlines that the run's page has.

    An answer that the team did not choose is always called so.
    """
    found, status = run.findings, run.state.shown_status
    lines = [found["what_if"].headline] if "what_if" in found else []
    if not run.state.final or "vote" not in found:
        has_a_cause = status == "failed" and "vote" in found
        return plain(joined([*lines, found["vote"].headline if has_a_cause else [f"{STATUS_WORDS[status]}."]]))
    if (ending := found.get("conclusion")) and not ending.facts.is_the_teams and len(run.state.names) > 1:
        lines.append([*ending.facts.lead, "."])
    has_moves = "changes" in found and any(way.moves for way in found["changes"].facts)
    if story := found.get("changes" if has_moves else "dissent"):
        lines.append(story.headline)
    elif "beginning" in found and all(way.first for way in found["beginning"].facts):
        lines.append(found["beginning"].headline)
    whole = plain(joined([*lines, found["vote"].headline]))
    return plain(joined(lines)) if lines and len(whole) > _MOST_GIST_CHARS else whole


def prompt_line(prompt: str) -> Line:
    """Gives a prompt as it was typed, but for Markdown's bold words and headings, which stand out without marks."""
    parts: list[str | Strong] = []
    done = 0
    for found in _CODE_OR_BOLD.finditer(prompt):
        if words := found["bold"] or found["heading"]:
            parts += [prompt[done : found.start()], Strong(words.replace("**", ""))]
            done = found.end()
    return [*parts, prompt[done:]]


def prompt_in_brief(prompt: str) -> str:
    """Gives a prompt's beginning as one line of plain text."""
    return clipped(plain(prompt_line(prompt[: 8 * _MOST_PROMPT_CHARS])), _MOST_PROMPT_CHARS)


def origin(state: RunState) -> str:
    """Says where a run came from, if it is a recording or an import."""
    start = state.start
    if start.example:
        models = dict.fromkeys(basename(agent.backend.model) for agent in state.team.agents)
        return f"A recorded run of {listed(list(models))}, chosen as an example."
    if start.imported_from:
        steps = "whose agents do not move in rounds: the steps follow the order of its log"
        return f"Imported from {start.imported_from}, {steps}."
    return ""


def listed_change(run: RunSummary) -> str:
    return f"What if {listed(run.changes)}?" if run.changes else ""


def listed_cost(run: RunSummary) -> str:
    return f"{duration(run.duration_s)} · {price(run.cost_usd, run.is_cost_estimated)}"
