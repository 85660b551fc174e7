from playwright.sync_api import expect

from massgen_core.store.runs import Store
from tests.support.dashboard import button, load_team


def test_an_agents_further_settings_outlast_other_edits_while_they_are_folded_away(page, server):
    team = server.team("ash")
    team["agents"][0]["looks_for"] = "brevity"
    team["agents"][0]["backend"] |= {"temperature": 0.3, "max_tokens": 321}
    load_team(page, team)
    for name in ("Poet", "Bard"):
        page.get_by_label("Name", exact=True).first.fill(name)
        page.keyboard.press("Enter")
    page.get_by_text("More settings").click()
    expect(page.get_by_label("Temperature")).to_have_value("0.3")
    page.get_by_label("Prompt", exact=True).fill("Tell a story.")
    button(page, "Run").click()
    page.wait_for_url("**/run?id=*")
    with Store() as store:
        agent = store.state(page.url.partition("id=")[2]).team.agents[0]
    assert (agent.name, agent.looks_for, agent.backend.temperature, agent.backend.max_tokens) == (
        "Bard",
        "brevity",
        0.3,
        321,
    )
