"""Keeps a slide to about 50 words. What has to go is kept with the slide, to be read whole or found in its notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from massgen_core.reports.talks.excerpts import excerpt_of, size_in_words
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.slides import Panel, QuotedText, Slide, Tabulation
from massgen_core.text.sentences import pieces_of, sentences_of

MOST_WORDS = 50
MOST_IF_WHOLE = 55
"""A few words too many are better than a sentence that is cut."""

_FEWEST_IN_A_LINE, _FEWEST_IN_AN_EXCERPT, _WORTH_QUOTING = 5, 8, 14
_MOST_IN_A_KEPT_LEAD, _ON_A_PHONE = 32, 30
_MOSTLY = 0.6


@lru_cache(maxsize=256)  # a live talk is made again at every event
def in_brief(slide: Slide, kept: int = 0) -> Slide:
    """Shortens a slide: first its lead, of which `kept` sentences stay, then its table, and last what people wrote."""
    whole = slide
    slide = _with_rows_dropped(_with_lead_cut(slide, kept))
    if words_on(slide) > MOST_IF_WHOLE:
        slide = replace(slide, panels=tuple(replace(each, about="") for each in slide.panels))
    slide = _with_excerpts_sized(_with_lines_cut(slide))
    kept_lines = _in_words(slide)
    lost = [line for line in _in_words(whole) if line not in kept_lines and line not in slide.more]
    more = "\n".join(filter(None, [slide.more, *lost]))
    notes = [line for line in more.splitlines() if line not in slide.notes]
    return replace(slide, more=more, notes="\n".join(filter(None, [*notes, slide.notes])))


def has_room(slide: Slide) -> bool:
    """Tells whether nothing of a slide would have to be cut, with a sentence or so for each excerpt."""
    excerpts = sum(min(_size_of(each), _WORTH_QUOTING) for each in _excerpted(slide))
    return words_on(slide) + excerpts <= MOST_IF_WHOLE


def words_on(slide: Slide) -> int:
    """Counts the words on a slide, apart from its excerpts and its small print."""
    texts = [slide.title, slide.lead, slide.highlight, *(slide.figure.labels if slide.figure else ())]
    for panel in filter(None, [slide.reminder, *slide.shown_panels]):
        texts += [panel.heading, panel.detail, panel.about, *_lines(panel), "Its reason" * bool(panel.reason)]
    return sum(map(words_in, texts))


def cut_to(text: str, most_words: int) -> str:
    """Cuts plain text after a clause or a word, and closes any quotation that this leaves open."""
    if words_in(text) <= most_words:
        return text
    kept = ""
    for piece in pieces_of(text) if " " not in text[: 8 * most_words] else (f"{word} " for word in text.split()):
        if words_in(kept + piece) > most_words:
            break
        kept += piece
    if len(clauses := kept.rpartition(", ")[0]) > _MOSTLY * len(kept):
        kept = clauses
    kept = (kept or text[: 8 * most_words]).rstrip(" ,;:…")
    return f"{kept}…{'”' * (kept.count('“') > kept.count('”'))}"


def fair_share(needs: Sequence[int], words: int) -> int:
    """Finds the most words that each text may have, where what the short ones leave goes to the long ones."""
    for number, need in enumerate(sorted(needs)):
        if need * (len(needs) - number) > words:
            return max(words, 0) // (len(needs) - number)
        words -= need
    return max(needs, default=0)


def _with_lead_cut(slide: Slide, kept: int) -> Slide:
    lead = slide.lead
    starts = [each.start for each in sentences_of(lead)[1:]]
    ends = [0, *(at for at in starts if lead.count("“", 0, at) == lead.count("”", 0, at)), len(lead)]
    sentences = [lead[start:end] for start, end in pairwise(ends)]
    while len(sentences) > kept and not has_room(slide):
        sentences.pop()
        slide = replace(slide, lead="".join(sentences).strip())
    return slide if has_room(slide) else replace(slide, lead=cut_to(slide.lead, _MOST_IN_A_KEPT_LEAD))


def _with_rows_dropped(slide: Slide) -> Slide:
    if not isinstance(table := slide.figure, Tabulation):
        return slide
    shown = len(table.rows)
    while shown > 1 and not has_room(slide):
        shown -= 1
        slide = replace(slide, figure=replace(table, rows=table.rows[:shown], shades=table.shades[:shown]))
    if shown == len(table.rows):
        return slide
    return replace(slide, source=f"{shown} of {len(table.rows)} rows. {slide.source}".strip())


def _with_lines_cut(slide: Slide) -> Slide:
    """Cuts the longest lines, and first what was said earlier, which an earlier slide has.

    Where several agents speak, their reasons and earlier lines give way to what they say now. A line of which too
    little would be left goes, unless the room is to vote on it.
    """
    earlier = [words_in(panel.earlier) for panel in slide.shown_panels]
    share = max(fair_share(earlier, MOST_IF_WHOLE - words_on(slide) + sum(earlier)), _FEWEST_IN_AN_EXCERPT)
    slide = replace(slide, panels=tuple(replace(each, earlier=cut_to(each.earlier, share)) for each in slide.panels))
    if words_on(slide) <= MOST_IF_WHOLE:
        return slide
    if len(slide.shown_panels) > 1 and _share_of_lines(slide) < _FEWEST_IN_AN_EXCERPT:
        slide = replace(slide, panels=tuple(replace(each, reason="") for each in slide.panels))
    if len(slide.shown_panels) > 1 and words_on(slide) > MOST_IF_WHOLE:
        slide = replace(slide, panels=tuple(replace(each, earlier="") for each in slide.panels))
    if words_on(slide) <= MOST_IF_WHOLE:
        return slide
    share = _share_of_lines(slide)
    if slide.options or len(slide.shown_panels) < 3:
        share = max(share, _FEWEST_IN_A_LINE)

    def cut(line: str) -> str:
        if words_in(line) <= max(share, 1):
            return line
        return cut_to(line, share) if share >= _FEWEST_IN_A_LINE else ""

    panels = [
        replace(
            each, earlier=cut(each.headline) and cut(each.earlier), headline=cut(each.headline), reason=cut(each.reason)
        )
        for each in slide.panels
    ]
    return replace(slide, highlight=cut(slide.highlight), panels=tuple(panels))


def _share_of_lines(slide: Slide) -> int:
    needs = [words_in(slide.highlight), *(words_in(line) for panel in slide.shown_panels for line in _lines(panel))]
    return fair_share(needs, MOST_IF_WHOLE - words_on(slide) + sum(needs))


def _with_excerpts_sized(slide: Slide) -> Slide:
    """Gives the words that are left to the excerpts. One that would be a stub is folded away."""
    needs, taken = [_size_of(each) for each in _excerpted(slide)], words_on(slide)
    utmost = fair_share(needs, MOST_IF_WHOLE - taken)
    share = fair_share(needs, MOST_WORDS - taken - words_in(slide.source))
    share = max(share, min(utmost, _WORTH_QUOTING), _FEWEST_IN_AN_EXCERPT * bool(slide.options))

    def sized(quotation: QuotedText) -> QuotedText:
        if quotation.is_folded or share < min(_FEWEST_IN_AN_EXCERPT, _size_of(quotation)):
            return replace(quotation, most_words=_ON_A_PHONE, is_folded=True)
        brief = replace(quotation, most_words=share)
        needs_more = _size_of(quotation) <= utmost or excerpt_of(brief).is_cut
        return replace(quotation, most_words=max(share, utmost)) if needs_more else brief

    return _with_each_quotation(slide, sized)


def _size_of(quotation: QuotedText) -> int:
    text = quotation.markdown[slice(*quotation.within)] if quotation.within else quotation.markdown
    return min(size_in_words(text), quotation.most_words)


def _with_each_quotation(slide: Slide, changed: Callable[[QuotedText], QuotedText]) -> Slide:
    panels = tuple(replace(each, quotation=each.quotation and changed(each.quotation)) for each in slide.panels)
    return replace(slide, prose=slide.prose and changed(slide.prose), panels=panels)


def _excerpted(slide: Slide) -> list[QuotedText]:
    quotations = [slide.prose, *(panel.quotation for panel in slide.shown_panels)]
    return [each for each in quotations if each and not each.is_folded]


def _lines(panel: Panel) -> tuple[str, str, str]:
    return panel.earlier, panel.headline, panel.reason


def _in_words(slide: Slide) -> list[str]:
    """Gives what can be cut from a slide as lines of plain text."""
    lines = [slide.highlight, slide.lead, slide.figure.description if isinstance(slide.figure, Tabulation) else ""]
    for panel in slide.panels:
        said = " → ".join(filter(None, [panel.earlier, panel.headline])) or panel.about
        reason = f" Its reason: {panel.reason}" * bool(panel.reason)
        lines.append(f"{panel.heading}: {said}{reason}" * bool(said or reason))
    return lines
