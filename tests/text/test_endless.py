"""Answers that never end are still split, compared and traced."""

import random

import pytest

from massgen_core.analysis.authorship import authorship
from massgen_core.analysis.borrowing import trace_run
from massgen_core.render.html.run_parts import credited_text
from massgen_core.text import alignment
from massgen_core.text.matching import Corpus, Match, Spot
from massgen_core.text.sentences import sentences_of, words_of
from tests.support.table import Table


def varied(words, seed=0):
    chance = random.Random(seed)
    return [f"word{chance.randrange(5000)}" for _ in range(words)]


@pytest.mark.parametrize("text", ["and so on " * 1000, "机器人听到了音乐" * 500, " ".join(varied(2000))], ids=len)
def test_an_endless_sentence_is_taken_in_parts_that_hold_every_word(text):
    parts = sentences_of(text)
    assert max(len(part.words) for part in parts) == 300
    assert tuple(word for part in parts for word in part.words) == words_of(text)
    assert all(text[part.start : part.end] == part.text for part in parts)


def test_an_endless_line_that_was_copied_is_credited_and_coloured_to_its_end():
    line = " ".join(varied(21_000))
    final = f"{' '.join(varied(140, seed=1))} {line} finale"
    state = Table("ab").say(a="Short.", b=f"{line} finale").vote(a="a", b="a").say(a=final).state
    credits = authorship(trace_run(state).final)
    assert credits.shares["b"] > 0.98
    assert credited_text(state, credits).endswith("finale</span></p>\n")


def test_a_sentence_that_one_agent_repeats_without_end_does_not_hide_anothers_copy():
    sentence = "The robot listened to the music again. "
    state = Table("ab").say(a=sentence * 100, b=sentence).state
    answers = trace_run(state).answers
    assert {origin.author for origin in answers["a", 1].origins[0]} == {None}


@pytest.mark.parametrize("seed", range(5))
def test_sequences_longer_than_the_window_are_aligned_across_insertions_and_deletions(monkeypatch, seed):
    monkeypatch.setattr(alignment, "_WINDOW", 200)
    old = varied(2000, seed)
    new = [*old[:300], *["added"] * 90, *old[300:900], *old[990:], "added"]
    stretches = list(alignment.shared_stretches(old, new))
    assert all(old[at : at + size] == new[new_at : new_at + size] for at, new_at, size in stretches)
    assert sum(stretch.size for stretch in stretches) == 1910


def test_a_phrase_is_found_unless_its_rank_rules_it_out():
    corpus = Corpus([("old", sentences_of("A cracked radio sang. Nobody heard the cracked radio."))])
    assert corpus.matches(sentences_of("cracked radio sang loudly"), {"old"}) == [[Match(0, 3, Spot("old", 0, 1))]]
    assert corpus.matches(sentences_of("A cracked radio sang"), {"old"}, lambda _: 0) == [[]]
