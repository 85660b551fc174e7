from massgen_core.text.sentences import length_in_words


def test_a_length_counts_words_as_people_do():
    assert length_in_words("It isn't community-led — it costs $1,200.50.") == 6
    assert length_in_words("商店街 is 3 words") == 6
