import pytest

from massgen_core.protocol.ballot import read_ballot
from massgen_core.protocol.labels import bare_answer, label, phrases, spelled


@pytest.mark.parametrize(
    "reply",
    [
        "REASON: Clear.\nVOTE: B\nIMPROVE: no",
        "reason: clear\nvote: b",
        "**VOTE:** B",
        "**Vote**: **Answer B**",
        "```\nREASON: Clear.\nVOTE: B\n```",
        "Sure! Here is my ballot.\n\nVOTE: [B]\n\nHope that helps.",
        "1. A is vague. 2. The sum in C is off. **Vote:** B",
        '{"reason": "Clear.", "vote": "B", "improve": "no"}',
        "VOTE:\nB",
        "## Vote: answer b.",
        'VOTE: <answer label="B">',
        "VOTE: B, because A is vague",
        "VOTE: B, and I stand by it",
        "VOTE: A\nOn reflection:\nVOTE: B",
        "REASON: A says “VOTE: A”, which is cheating.\nVOTE: B",
        "VOTE：B",
    ],
)
def test_a_ballot_is_read_generously(reply):
    assert read_ballot(reply, "ABC").position == 1


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "1. A is vague. 2. The sum in C is off.",
        "I think B is best.",
        "I vote for B",
        "VOTE: D",
        "VOTE: A or B",
        "VOTE: A, B",
        "VOTE: one of A, B, C",
        "VOTE: a tough call",
        "VOTE: A tough call",
        "VOTE: Both",
        "Downvote: B",
    ],
)
def test_a_vote_is_never_inferred(reply):
    assert read_ballot(reply, "ABC") is None


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("IMPROVE: yes", True),
        ("**Improve:** Yes, a little", True),
        ("IMPROVE: no", False),
        ("IMPROVE: yes | no", False),
        ("", False),
    ],
)
def test_only_a_plain_yes_asks_to_revise(line, wanted):
    assert read_ballot(f"VOTE: A\n{line}", "AB").improve is wanted


def test_the_reason_is_kept_without_the_other_fields():
    assert read_ballot("**REASON:** It is\nclear.\n**VOTE:** A\n**IMPROVE:** no", "AB").reason == "It is clear."


@pytest.mark.parametrize(
    ("reason", "material", "shown"),
    [
        ("Answer B is clearer than answer A.", "", "[y] is clearer than [x]."),
        ("B beats A and C.", "", "[y] beats [x] and [z]."),
        ("Answers A and C ramble.", "Plan C", "[x] and [z] ramble."),
        ("A is vague. A good answer is short.", "", "[x] is vague. A good answer is short."),
        ("Answer B's ending works.", "", "[y]'s ending works."),
        ("Answer A names vitamin C.", "Oranges have vitamin C.", "[x] names vitamin C."),
        ("Answer C picks option B, which is right.", "(A) one (B) two", "[z] picks option B, which is right."),
        ("It uses C++ and B-trees.", "", "It uses C++ and B-trees."),
        ('<answer label="B"> is best.', "", "[y] is best."),
    ],
)
def test_labels_in_a_reason_become_authors_and_other_letters_stay(reason, material, shown):
    assert spelled(phrases(reason, "xyz", [material]), lambda author: f"[{author}]") == shown


@pytest.mark.parametrize(
    "reply",
    [
        '<answer label="A">Oslo.</answer>',
        "<answer>Oslo.</answer>",
        "Oslo.</answer>",
        "Oslo.</answer",
        '<answer label="A" description="The capital of Norway, and its largest city.">\nOslo.',
        "<final_answer>\nOslo.",
        "**Answer B:** Oslo.",
    ],
)
def test_tags_copied_from_the_prompt_are_removed(reply):
    assert bare_answer(reply) == "Oslo."


def test_an_answer_about_such_tags_keeps_them():
    assert bare_answer("Wrap it in <answer> and </answer>.") == "Wrap it in <answer> and </answer>."


def test_sixty_four_answers_have_distinct_readable_labels():
    labels = [label(i) for i in range(64)]
    assert [read_ballot(f"VOTE: {each}", labels).position for each in labels] == list(range(64))
