"""A study says when a model did not get the settings or the tools that its mix gives it."""

from tests.support.quiz import mix, studied, sums
from tests.support.tooling import equipped
from tests.support.wire import Say


def test_what_a_provider_refused_of_a_mix_or_of_the_judge_is_among_the_caveats(server):
    def script(seen):
        if "temperature" in seen.body:
            return Say(status=400, error="temperature is not supported")
        return "REASON: It is shorter.\nVOTE: A" if seen.answers else f"A poem by {seen.model}."

    server.script = script
    warm, judge = (mix(equipped(server.team(model), temperature=0.5), model) for model in ("warm", "judge"))
    found = studied([mix(server.team("plain"), "plain"), warm], sums(2, keyed=False), judge=judge)
    assert [caveat for caveat in found.caveats if "temperature" in caveat] == [
        "warm: 2 runs had a warning about a model's calls. "
        "Warm: temperature 0.5 was left out: the provider rejected it.",
        "The judge: 4 runs had a warning about a model's calls. "
        "judge: temperature 0.5 was left out: the provider rejected it.",
    ]
