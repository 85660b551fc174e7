from massgen_core.analysis.agreement import agreement_by_round
from massgen_core.analysis.borrowing import trace_run
from tests.support.table import Table

RADIO = "A cracked radio sang from the scrap pile."
BEATS = "It counted the beats, lost count, and did not start again."
NOISE = "The archive filed the record under noise."


def final_of(text, prompt="Write.", **answers):
    table = Table("".join(answers), prompt).say(**answers).vote(**dict.fromkeys(answers, "a")).say(a=text)
    return trace_run(table.state).final


def test_copied_and_lightly_reworded_sentences_are_traced_and_new_ones_are_not():
    final = final_of(
        f"{RADIO} It counted beats, lost count, and never started again. Something tapped back.", a=RADIO, b=BEATS
    )
    assert final.taken == {("a", 1): 8, ("b", 1): 8} and final.words == 20


def test_a_phrase_is_traced_into_a_new_sentence_but_a_stock_phrase_is_not():
    final = final_of(
        "On the other hand we favour fostering open dialogue today.",
        a=RADIO,
        b="On the other hand, few nations would foster open dialogue before their own people ask for it.",
    )
    assert final.taken == {("b", 1): 3}


def test_wording_from_the_prompt_or_written_by_several_agents_is_credited_to_nobody():
    final = final_of(f"{BEATS} {NOISE}", prompt=f"Go on: {BEATS}", a=RADIO, b=f"{BEATS} {NOISE}", c=NOISE)
    assert not final.taken and {origin.author for origins in final.origins for origin in origins} == {None}


def test_credit_follows_a_sentence_back_to_its_first_writer():
    table = Table().say(a=RADIO, b=BEATS, c=NOISE).vote(a="a", b="a", c="a", improve="bc")
    table.say(b="Wholly different words now.", c=BEATS + " Then silence fell.").vote(a="a", b="a", c="a").say(a=BEATS)
    assert {(origin.author, origin.source) for origin in trace_run(table.state).final.origins[0]} == {("b", ("c", 2))}


def test_text_that_the_writer_was_not_shown_is_not_credited():
    table = Table().say(a=RADIO, b=BEATS, c=NOISE).vote(a="a", b="a", c="a", improve="b")
    table.say(b="Wholly different words now.").vote(a="a", b="a", c="a").say(a=BEATS)
    assert not trace_run(table.state).final.taken


def test_languages_without_spaces_lists_and_code_are_traced():
    chinese, code = "机器人在仓库里第一次听到了音乐。", "total = sum(price * count for price, count in cart)"
    final = final_of(
        f"机器人在仓库里头一次听到音乐。\n1. {NOISE}\n```py\n{code}\n```", a="Hm.", b=chinese, c=f"- {NOISE}", d=code
    )
    assert set(final.taken) == {("b", 1), ("c", 1), ("d", 1)}


def test_agreement_rises_when_wording_is_shared():
    table = Table("ab").say(a=RADIO, b=BEATS).vote(a="a", b="a", improve="b").say(b=f"{RADIO} Yes.")
    first, second = agreement_by_round(table.state)
    assert first.mean == 0 and 0.9 < second.mean < 1
