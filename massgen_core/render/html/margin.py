"""The final answer with a note in its margin beside each idea, saying where it came from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from massgen_core.analysis.reading import Idea, Reading
from massgen_core.findings.run.credit import source_name
from massgen_core.protocol.state import RunState
from massgen_core.render.html.credits import label_of_each_piece
from massgen_core.render.html.templates import SHARED
from massgen_core.text.rendered import Marking, Rendered, rendered
from massgen_core.text.sentences import Sentence, sentences_of


@dataclass(frozen=True)
class MarginNote:
    """The ideas in one block of the final answer that have the same origin."""

    key: str
    final_from: tuple[str, ...]
    """Whose answers they came from, which is nobody if they have a `source`, or only the presenter wrote them."""
    source: str
    """What had given them to the agents, if anything."""
    is_checked: bool
    is_corrected: bool
    piece: int
    """Where the first of them begins."""
    ideas: list[Idea] = field(default_factory=list, compare=False)
    sentences: list[int] = field(default_factory=list, compare=False)


def with_credits(state: RunState, reading: Reading) -> Markup | None:
    """Draws the final answer with its credits, if there is anyone to credit. An idea of no known source gets none."""
    assert state.final
    ideas = [idea for idea in reading.ideas if idea.final and (idea.final_from or idea.given or idea.fate == "new")]
    if not ideas or len(state.names) == 1:
        return None
    whole = rendered(state.final.text)
    sentence_of_piece = _sentence_of_each_piece(state.final.text, whole)
    notes = _notes(state.final.text, ideas, whole, sentence_of_piece, list(state.names))
    if not notes:
        return None
    html = SHARED.macros("ideas")
    marking = Marking(whole)
    beside: defaultdict[int, str] = defaultdict(str)
    notes_on: defaultdict[int | None, tuple[MarginNote, ...]] = defaultdict(tuple)
    for note in notes:
        piece = whole.pieces[note.piece]
        button = str(html.margin_note(note, state))
        if whole.is_in_prose(piece):
            beside[note.piece] += button
        else:
            marking.put_before(piece.block, button)
        marking.put_after(piece.block, html.sources(note, state))
        for sentence in note.sentences:
            notes_on[sentence] += (note,)

    def passage(its_notes: tuple[MarginNote, ...], words: str) -> Markup:
        return Markup(html.passage(its_notes, Markup(words), state))

    marking.wrap([notes_on.get(sentence) for sentence in sentence_of_piece], passage, before=beside)
    return marking.html()


def _sentence_of_each_piece(text: str, whole: Rendered) -> list[int | None]:
    sentences = sentences_of(text)
    words = [word for sentence in sentences for word in sentence.words]
    numbers = [number for number, sentence in enumerate(sentences) for _ in sentence.words]
    found = label_of_each_piece(whole, words, numbers)
    _place_formulas(whole, sentences, found)
    return found


def _place_formulas(whole: Rendered, sentences: Sequence[Sentence], found: list[int | None]) -> None:
    """Places each formula that has a line to itself, and so no word to go by, if only one sentence is left for it."""
    for at, piece in enumerate(whole.pieces):
        if not piece.is_formula or found[at] is not None:
            continue
        previous = found[at - 1] if at else -1
        following = found[at + 1] if at + 1 < len(found) else len(sentences)
        if previous is not None and following == previous + 2:
            found[at] = previous + 1


def _notes(
    text: str, ideas: list[Idea], whole: Rendered, sentence_of_piece: list[int | None], agents: list[str]
) -> list[MarginNote]:
    first_pieces: dict[int | None, int] = {}
    for at, sentence in enumerate(sentence_of_piece):
        first_pieces.setdefault(sentence, at)
    notes: dict[str, MarginNote] = {}
    sources: dict[str, int] = {}
    for idea in sorted(ideas, key=_place):
        sentences = [number for number in _sentences_with(text, idea) if number in first_pieces]
        if not sentences:
            continue
        piece = first_pieces[sentences[0]]
        final_from = tuple(sorted(idea.final_from, key=agents.index))
        source = source_name(idea.given) if idea.given else ""
        kinds = [f"given{sources.setdefault(source, len(sources))}"] if source else []
        kinds += ["unchecked"] * (not idea.is_checked) + ["corrected"] * idea.is_corrected
        key = "-".join(map(str, ["credit", whole.pieces[piece].block, *map(agents.index, final_from), *kinds]))
        note = notes.setdefault(key, MarginNote(key, final_from, source, idea.is_checked, idea.is_corrected, piece))
        note.ideas.append(idea)
        note.sentences.extend(sentences)
    return list(notes.values())


def _place(idea: Idea) -> int:
    assert idea.final
    return idea.final.start


def _sentences_with(text: str, idea: Idea) -> list[int]:
    quote = idea.final
    assert quote
    return [at for at, each in enumerate(sentences_of(text)) if each.start < quote.end and quote.start < each.end]
