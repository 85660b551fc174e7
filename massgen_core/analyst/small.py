"""How a small model reads a run: text by text, with one small question to a call.

We go by the probability of its "yes", and note as unsure whatever lies between sure and surely not. The thresholds
were set on Granite 3.3 2B, with the runs in `benchmarks/teamwork/tune` and the recorded ones. Such a model could not
tell when a text argues against an idea, so it is not asked.
"""

from collections.abc import Sequence

from massgen_core.analysis.closed import closed_positions
from massgen_core.analysis.notes import FINAL, Note, Notes, Point, Span, Text
from massgen_core.analyst import small_questions as ask
from massgen_core.analyst.material import UnusableReplyError, shown
from massgen_core.analyst.small_questions import Gist, Passage, Questioner
from massgen_core.text.sentences import Sentence

_CERTAIN, _BEYOND_DOUBT, _SURE, _SURELY_NOT = 0.99, 0.93, 0.6, 0.25
_RULED_OUT, _FAIR_HINT, _STRONG_HINT = 0.002, 0.02, 0.25
_NEW_IN_A_FIRST_ANSWER, _NEW_IN_A_LATER_TEXT = 0.45, 0.05
"""How unlike every known position a new one must be. To say that an agent changed its mind, we must be surer."""
_FEWEST_WORDS, _MOST_SENTENCES_TRIED = 5, 6
_MOST_IDEAS_FROM_ANSWERS, _MOST_IDEAS = 9, 12
_CONTROL = "Cycling to work will cost you far less than driving."
_CONTROL_POINTS = {"A bicycle saves money": True, "Wear a helmet at night": False}


async def check_competence(model: Questioner) -> None:
    """Raises `UnusableReplyError` for a model that says yes to everything, or to nothing."""
    for point, is_made in _CONTROL_POINTS.items():
        sureness = await ask.are_alike(model, point, _CONTROL)
        is_right = sureness >= _BEYOND_DOUBT if is_made else sureness < _SURELY_NOT
        if not is_right:
            raise UnusableReplyError("It did not pass a simple test question, so its reading could not be trusted.")


async def with_text_read(
    model: Questioner, task: str, notes: Notes, earlier: Sequence[Text], text: Text, with_positions: bool
) -> Notes:
    """`earlier` are the texts that `notes` cover. A new idea is looked for in each of them too."""
    passages = ask.passages_of(text.text)
    if not passages:
        return notes
    brings_ideas = text.version in (1, FINAL)
    reader = _TextReader(model, notes, text, ask.both_ends(passages))
    await reader.look_for_ideas(text, first=0)
    needs_a_position = with_positions
    if with_positions and (by_rule := _position_by_rule(task, notes, earlier, text)):
        reader.take(*by_rule)
        needs_a_position = False
    if needs_a_position or brings_ideas:
        gist = await ask.gist_of(model, task, reader.ends, with_points=brings_ideas)
        if needs_a_position:
            await reader.note_position(gist)
        if brings_ideas:
            reader.note_new_ideas(await _placed(model, reader.ends, gist), is_final=text.version == FINAL)
    for other in earlier:
        await reader.look_for_ideas(other, first=len(notes.ideas))
    return reader.notes


def _position_by_rule(task: str, notes: Notes, earlier: Sequence[Text], text: Text) -> tuple[int, Span] | None:
    """Two texts that both say "No" hold one position, whatever the model makes of their labels."""
    *theirs, own = closed_positions(task, [*earlier, text])[1]
    for other, held in zip(earlier, theirs, strict=True):
        position = notes.by_text[other.key].position
        if own and held and own[0] == held[0] and position is not None:
            return position, own[1].span
    return None


class _TextReader:
    def __init__(self, model: Questioner, notes: Notes, text: Text, ends: Passage) -> None:
        self._model, self._text, self.ends = model, text, ends
        self.notes = notes.with_note(Note(agent=text.agent, version=text.version))

    @property
    def _note(self) -> Note:
        return self.notes.by_text[self._text.key]

    async def look_for_ideas(self, text: Text, first: int) -> None:
        for index in range(first, len(self.notes.ideas)):
            if point := await _point_in(self._model, text, index, self.notes.ideas[index]):
                self._add(text, point)

    async def note_position(self, gist: Gist) -> None:
        label = gist.position
        if gist.is_a_detail and self._text.version != 1:
            await self._look_for_its_authors_position()
            return
        index = await self._index_of(label)
        if index is None or self._contradicts_its_author(index):
            return
        if index == len(self.notes.positions):
            self.notes = self.notes.model_copy(update={"positions": (*self.notes.positions, label)})
        sentence = _plain_source(self.ends, label)
        if sentence is None:
            sureness, closest = await _closest(self._model, (*self.ends[:2], *self.ends[2:][-1:]), label)
            sentence = closest if sureness >= _SURE else self.ends[0]
        self.take(index, _span(sentence))

    async def _look_for_its_authors_position(self) -> None:
        """Another detail than last time is no sign of another position."""
        own = self._authors_position
        if own is not None:
            sureness, sentence = await _closest(self._model, self.ends, self.notes.positions[own])
            if sureness >= _SURE:
                self.take(own, _span(sentence))

    def take(self, position: int, span: Span) -> None:
        self.notes = self.notes.with_note(self._note.model_copy(update={"position": position, "span": span}))

    @property
    def _authors_position(self) -> int | None:
        """The last that its author is known to have held."""
        own = [note.position for note in self.notes.notes if note.agent == self._text.agent and note != self._note]
        return next((position for position in reversed(own) if position is not None), None)

    def _contradicts_its_author(self, index: int) -> bool:
        """A final answer that seems to do so has more often been misread than not."""
        return self._text.version == FINAL and self._authors_position not in (None, index)

    def note_new_ideas(self, placed: list[tuple[str, Sentence]], is_final: bool) -> None:
        """A sentence holds at most one, which keeps a known idea from coming back in other words."""
        most = _MOST_IDEAS if is_final else _MOST_IDEAS_FROM_ANSWERS
        for label, sentence in placed:
            taken = [self._note.span, *(point.span for point in self._note.points)]
            if is_final:
                taken.append(_span(self.ends[0]))  # it restates the conclusion, and would pass for a new idea
            if len(self.notes.ideas) < most and _span(sentence) not in taken and label not in self.notes.ideas:
                self._add(self._text, Point(idea=len(self.notes.ideas), stance="for", span=_span(sentence)))
                self.notes = self.notes.model_copy(update={"ideas": (*self.notes.ideas, label)})

    async def _index_of(self, label: str) -> int | None:
        """That of the known position which it is, the next if it is a new one, or `None` if we cannot tell.

        Two labels are compared both ways round, since one that merely says more passes for the other.
        """
        known = self.notes.positions
        if label in known:
            return known.index(label)
        both_ways = [await ask.likeness(self._model, other, label) for other in known]
        surely, possibly = [min(each) for each in both_ways], [max(each) for each in both_ways]
        if self._text.version == 1:
            best = max(surely, default=0)
            if best >= _SURE:
                return surely.index(best)
            return len(known) if best <= _NEW_IN_A_FIRST_ANSWER else None
        if max(possibly, default=0) <= _NEW_IN_A_LATER_TEXT:
            return len(known)
        # The model chooses among positions better than it compares their labels.
        nearest = await ask.nearest_position(self._model, self.ends, known)
        if nearest is not None:
            return nearest if possibly[nearest] >= _SURELY_NOT else None
        own = self._authors_position
        if own is not None and surely[own] >= _SURE:
            return own
        likely = [index for index, likeness in enumerate(possibly) if likeness >= _SURELY_NOT]
        return likely[0] if len(likely) == 1 and possibly[likely[0]] >= _SURE else None

    def _add(self, text: Text, point: Point) -> None:
        note = self.notes.by_text[text.key]
        self.notes = self.notes.with_note(note.model_copy(update={"points": (*note.points, point)}))


async def _placed(model: Questioner, passage: Passage, gist: Gist) -> list[tuple[str, Sentence]]:
    """Each of the model's points with the sentence that it came from. One that has none was made up."""
    placed = []
    for label in gist.points:
        if source := _plain_source(passage, label):
            placed.append((label, source))
            continue
        sureness, sentence = await _closest(model, passage, label)
        if sureness >= _SURE or (sureness >= _SURELY_NOT and _shared_words(sentence, label)):
            placed.append((label, sentence))
    return placed


async def _point_in(model: Questioner, text: Text, index: int, idea: str) -> Point | None:
    """The less the whole passage suggests it, the surer the model must be of a sentence alone."""
    passages = ask.passages_of(text.text)
    hints = [await ask.may_mention(model, passage, idea) for passage in passages]
    likely = [
        sentence
        for passage, hint in zip(passages, hints, strict=True)
        for sentence in passage
        if hint >= _RULED_OUT or _has_most_words_of(sentence, idea)
    ]
    if not likely:
        return None
    sureness, sentence = await _closest(model, likely, idea)
    hint, has_its_words = max(hints), _has_most_words_of(sentence, idea)
    enough = _CERTAIN
    if hint >= _SURE:
        enough = _SURE
    elif has_its_words:
        enough = _BEYOND_DOUBT  # a sentence that says the opposite has them too
    if sureness >= enough:
        return Point(idea=index, stance="for", span=_span(sentence))
    is_backed = hint >= _FAIR_HINT or has_its_words
    if sureness >= _SURE or (sureness >= _SURELY_NOT and is_backed) or hint >= _STRONG_HINT:
        return Point(idea=index, stance="unsure")
    return None


async def _closest(model: Questioner, sentences: Sequence[Sentence], point: str) -> tuple[float, Sentence]:
    """The sentence that most surely makes the point. Those that share its words are tried first."""
    by_wording = sorted(sentences, key=lambda each: (-_shared_words(each, point), len(each.words) < _FEWEST_WORDS))
    best = (0.0, by_wording[0])
    for sentence in by_wording[:_MOST_SENTENCES_TRIED]:
        sureness = await ask.are_alike(model, point, shown(sentence))
        if sureness > best[0]:
            best = (sureness, sentence)
        if sureness >= _BEYOND_DOUBT or (sureness >= _SURE and _has_most_words_of(sentence, point)):
            break
    return best


def _plain_source(passage: Passage, label: str) -> Sentence | None:
    """The sentence from which the model's own label plainly took its words."""
    source = max(passage, key=lambda sentence: _shared_words(sentence, label))
    return source if _has_most_words_of(source, label) else None


def _shared_words(sentence: Sentence, label: str) -> int:
    return len(ask.telling_words(label).intersection(sentence.words))


def _has_most_words_of(sentence: Sentence, label: str) -> bool:
    shared = _shared_words(sentence, label)
    return shared >= 2 and 2 * shared >= len(ask.telling_words(label))


def _span(sentence: Sentence) -> Span:
    return sentence.start, sentence.end
