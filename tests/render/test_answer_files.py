"""What Copy and Download are offered for, and under which names."""

import html
import re

import pytest

from massgen_core.analysis.replay import History, disguised
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.answer_files import answer_texts, file_name, with_digest
from massgen_core.render.html.run_parts import RunView
from tests.render.test_cards import half_write
from tests.support import scenes
from tests.support.table import FAULT, Table, split_table


def offered(state, **view):
    """The text behind each file's name."""
    parts = RunView(LIGHT, charts=False, **view).parts(state, replayed=False)
    found = re.findall(r'data-digest="(\w+)" data-file="([^"]+)"', " ".join(map(str, parts.values())))
    return {html.unescape(name): with_digest(digest, answer_texts(state)) for digest, name in found}


@pytest.mark.parametrize("abridged", [False, True])
def test_every_version_and_the_final_answer_is_offered_whole(abridged):
    assert offered(split_table().state, abridged=abridged) == {
        "say-something-ash-version-1.md": scenes.STORIES["ash"],
        "say-something-birch-version-1.md": scenes.STORIES["birch"],
        "say-something-cedar-version-1.md": scenes.STORIES["cedar"],
        "say-something-cedar-version-2.md": scenes.REVISED,
        "say-something-final-answer.md": scenes.FINAL,
    }


def test_a_half_written_answer_is_offered_as_unfinished():
    table = half_write(Table().say(a="One.", b="Two."), "c", "**Half** a", FAULT)
    assert offered(table.state)["say-something-c-unfinished.md"] == "**Half** a"


def test_while_names_are_hidden_no_card_holds_one_in_any_attribute():
    history = History()
    history.extend(split_table().log)
    state = disguised(history.at(history.stops[-2]))
    parts = RunView(LIGHT, charts=False).parts(state, replayed=True)
    assert sorted(offered(state))[0] == "say-something-agent-1-version-1.md"
    assert not re.search(r"\b(ash|birch|cedar)\b", " ".join(parts[f"versions-{index}"] for index in range(3)), re.I)


def test_an_answer_is_not_sent_a_second_time_for_its_buttons():
    parts = RunView(LIGHT, charts=False).parts(Table("ab").say(a="A heron waded.").state, replayed=False)
    assert " ".join(map(str, parts.values())).count("heron") == 1


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("What's 2 + 2?", "whats-2-2-final.md"),
        ('../../etc/passwd\r\n"<b>\u202e', "etc-passwd-b-final.md"),
        ("one two three four five six seven", "one-two-three-four-five-six-final.md"),
        ("कहानी लिखो", "कहानी-लिखो-final.md"),
        ("🎵 ?", "final.md"),
        ("語" * 500, "語" * 20 + "-final.md"),
    ],
)
def test_a_files_name_is_short_and_holds_only_words(prompt, name):
    assert file_name(prompt, "final") == name
