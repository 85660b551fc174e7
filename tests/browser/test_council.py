"""A council, from choosing it on the first page to its replay and what-if."""

from playwright.sync_api import expect

from massgen_core import run
from tests.support.dashboard import button, card, choose, expect_status, load_team, narration, plot

RESULT = "Ash came first with 2 points, ahead of Birch with 1. As chair, Cedar wrote the final answer."


def test_a_council_is_chosen_watched_replayed_and_given_another_chair(page, server):
    said = narration(page)
    load_team(page, server.team("ash", "birch", "cedar"))
    page.get_by_text("Council with a chair").click()
    expect(page.get_by_label("Rounds, at most")).to_be_hidden()
    choose(page, page.get_by_role("combobox", name="Chair"), "Cedar")
    page.get_by_label("Prompt", exact=True).fill("Name a colour.")
    button(page, "Run").click()
    expect(said).to_have_text(RESULT)
    assert len(server.seen) == 7
    expect(page.locator(".mg-steps li")).to_have_text(["1 First answers", "2 Rankings", "3 Chair's answer"])
    expect(card(page, "Cedar")).to_contain_text("Ranked Ash first, then Birch")
    expect(plot(page, "rounds")).to_contain_text("2 ★")
    expect(page.locator(".mg-final h2")).to_have_text("Final answer, written by Cedar as chair")

    finished = page.url
    button(page, "Replay").click()
    button(page, "Pause").click()
    page.get_by_label("Moment").fill("0")
    page.get_by_label("Next step").click()
    expect(said).to_have_text("Ash, Birch and Cedar each answered on their own.")
    expect(page.locator(".mg-run").first).not_to_contain_text("point")

    page.goto(finished)
    page.get_by_text("What if?", exact=True).click()
    page.get_by_role("radiogroup").get_by_text("3 Chair's answer").click()
    page.get_by_text("Choose another chair").click()
    choose(page, page.get_by_role("combobox", name="Agent"), "Birch")
    button(page, "Run the what-if").click()
    expect(said).to_contain_text("As chair, Birch wrote the final answer.")
    expect_status(page, "completed")
    assert [(seen.purpose, seen.model) for seen in server.seen[7:]] == [("present", "birch")]


def test_a_council_and_a_vote_stand_side_by_side(page, server):
    ids = [run("Hi", server.team("ash", "birch", "cedar", protocol=name)).id for name in ("vote", "council")]
    page.goto(f"/teams?id={ids[0]}&id={ids[1]}")
    expect(page.get_by_role("heading", name="How they decided")).to_be_visible()
    expect(plot(page, "rounds-of-0")).to_contain_text("Votes received")
    expect(plot(page, "rounds-of-1")).to_contain_text("Points")
