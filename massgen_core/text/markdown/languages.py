"""Emphasis in scripts that have no spaces, and the direction of each block."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

# Thai and its neighbours; Hangul, kana and Han; and their marks.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef"
    "\U00020000-\U0003ffff]"
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD = re.compile(r"(?<!\S)\S*?([^\W\d_])")


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Allows emphasis with no space around it, as in Chinese, Japanese and Korean. CommonMark would want one."""
    start = state.pos
    if state.src[start] not in "*~":
        return False
    count = len(state.delimiters)
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before = state.src[start - 1 : start].strip()
    after = state.src[state.pos : state.pos + 1].strip()
    if before and after and _UNSPACED.search(before + after):
        for delimiter in state.delimiters[count:]:
            delimiter.open = delimiter.close = True
    return True


def _set_directions(state: StateCore) -> None:
    """Gives each block the direction of most of its words. Browsers go by its first letter, often an English name's."""
    if not _RIGHT_TO_LEFT.search(state.src):
        return
    around = ["ltr"]
    for token, lead in _leads(state.tokens):
        if token.nesting == -1:
            around.pop()
            continue
        direction = around[-1]
        if lead and not token.hidden:
            direction = "rtl" if lead > 0 else "ltr"
        if direction != around[-1]:
            token.attrs["dir"] = direction
        around.append(direction)


def _leads(tokens: list[Token]) -> list[tuple[Token, float]]:
    """Pairs each tag with its block's `_lead`, which is positive if the block should run right to left."""
    leads = dict.fromkeys((at for at, token in enumerate(tokens) if token.nesting), 0.0)
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.nesting == -1:
            opened.pop()
        elif token.nesting == 1:
            opened.append(at)
        elif token.children:
            lead = _lead(" ".join(child.content for child in token.children if child.type == "text"))
            for block in opened:
                leads[block] += lead
    for at in leads:
        if tokens[at].tag in ("thead", "tbody", "tr"):  # rows keep the table's direction, so its columns line up
            leads[at] = 0
    return [(tokens[at], lead) for at, lead in leads.items()]


def _lead(text: str) -> float:
    """How far right-to-left words outweigh the rest. They count double, since such texts borrow English terms."""
    initials = "".join(_WORD.findall(text))
    right_to_left = len(_RIGHT_TO_LEFT.findall(initials))
    left_to_right = len(initials) - right_to_left
    lead = 2.0 * right_to_left - left_to_right
    if initials and not lead:
        return 0.5 if _RIGHT_TO_LEFT.match(initials) else -0.5
    return lead


def languages_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("emphasis", "unspaced_emphasis", _emphasis)
    markdown.inline.ruler.disable("strikethrough")  # its marks are read above, and paired as before
    markdown.core.ruler.push("directions", _set_directions)
