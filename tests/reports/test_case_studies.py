import re
import shlex
import subprocess

import pytest
import yaml
from markdown_it import MarkdownIt

from massgen_core import run
from massgen_core.analysis.excerpts import closing_sentence
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.criteria import check, new_criterion
from massgen_core.reports.as_html import MOST_BYTES, article, to_html
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for, runs_of
from massgen_core.reports.document import Code, Document
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.reports.exports import export
from massgen_core.reports.library.cards import runs_card
from massgen_core.reports.library.cases import compared
from massgen_core.reports.model_drafts import draft_passages, false_quotations
from massgen_core.reports.repeating import command, config, config_name
from massgen_core.transfer.imports import import_path
from massgen_core.transfer.recordings import recordings, stored_run
from tests.support import scenes
from tests.support.processes import saved, upstream
from tests.support.quiz import mix, pupils, studied, sums
from tests.support.wire import Say

BAKERY = "1df0efc7d25c"
HOSTILE = (
    "<script>alert(1)</script> <img src=x onerror=alert(1)> ![p](http://evil.example/p.png) [l](javascript:alert(1)) "
    "[m](http://evil.example) http://evil.example/bare @someone #12 </details></table>\n\n```mermaid\ngraph TD\n```\n\n"
    "# Heading\n\n| a | `b|c` |\n|---|---|\n| <b> | $x$ |\n\n"
    "## `` `**`<img src=x> ``\n\nhttp://a.example`` a`<img src=x> ``\n\n"
    "````\n```\n<i>"
)


@pytest.fixture
def split(server):
    server.script = scenes.split
    return run("Tell a story.", server.team("ash", "birch", "cedar")).id


def text_of(store, **draft):
    return to_markdown(case_study(store, Draft(**draft)))


def headings(markdown, level):
    return re.findall(rf"^{'#' * level} (.*)", markdown, re.MULTILINE)


def ticks(markdown):
    return [mark == "x" for mark in re.findall(r"^- \[(.)\]", markdown, re.MULTILINE)]


def test_one_run_has_every_section_and_every_vote(store, split):
    text = text_of(store, run=split)
    sections = ["Agents", "The Collaborative Process", "The Turning Point", "The Voting Pattern", "The Final Answer"]
    assert headings(text, 2) == ["What This Case Shows", *sections, "Conclusion", "Appendix"]
    body, _, appendix = text.partition("## Appendix")
    assert "- **Birch** (birch)" in body and "Birch presented the final answer." in body
    assert headings(appendix, 4)[:2] == ["First vote: 2–1 (replaced)", "Second vote: 2–1 (decisive)"]
    assert (body.count("** voted for "), appendix.count("** voted for ")) == (3, 3) and "Answer A" not in text
    assert text.count("'s answer earns its ending.”") == 4 and appendix.count("a reason that it gave again later") == 2
    assert "**Ash** voted for **Cedar**, changing from its own" in body
    assert "**Birch** voted for **its own answer**" in body
    assert "analyst" not in body and "To see who raised which idea" in appendix
    assert re.search(r"The final answer repeats wording from .*Ash \(", appendix)
    assert set(re.findall(r"([A-Z]\w+)(?:\**|'s answer) won", text)) == {"Birch"}


@pytest.mark.parametrize("prompt", ["Plain words.", 'It\'s $5, `a` "b" \\ c!', '-x costs $HOME\nand "more"'])
def test_the_command_and_config_reproduce_the_run(store, server, prompt):
    state = store.state(run(prompt, server.team("one", "two")).id)
    reported = runs_of(store, Draft(run=state.start.run_id))[0]
    line = command(reported.state.start, config_name(reported))
    echoed = subprocess.run(["bash", "-c", 'massgen() { printf %s "${@: -1}"; }; ' + line], capture_output=True)
    assert echoed.stdout.decode() == prompt and shlex.split(line)[2] == "team.yaml"
    assert load_config(yaml.safe_load(config(reported))).team == state.team


@pytest.mark.parametrize("script", [lambda seen: Say(status=401), scenes.with_exceptions(answer_two=Say(status=401))])
def test_a_run_that_went_wrong_is_told_as_it_went(store, server, script):
    server.script = script
    record = run("Tell a story.", server.team("one", "two"))
    text = text_of(store, run=record.id)
    assert "rejected the key" in text and ("The only answer" in text) == bool(record.winner)
    assert "rejected the key" in text_of(store, baseline=record.id, run=record.id)
    assert to_html(document_for(store, record.id))


def test_a_draw_is_not_called_the_teams_choice(store, server):
    server.script = scenes.with_exceptions(ballot=Say(status=401))
    text = text_of(store, run=run("Tell a story.", server.team("one", "two")).id)
    assert "random draw" in text and "The team did not choose this answer" in text


def test_text_is_inert_and_no_key_or_path_appears(store, server, tmp_path):
    server.script = scenes.with_exceptions(answer=HOSTILE, present=HOSTILE, ballot=f"REASON: {HOSTILE}\nVOTE: A")
    team = server.team("one", "two", "three")
    team["agents"][0] |= {"name": "<u>|*[x](y)", "system_message": HOSTILE}
    team["agents"][1]["backend"]["api_key"] = "sk-this-is-a-secret"
    team["agents"][2]["backend"] = {"type": "local", "model": str(tmp_path / "models" / "absent.gguf")}
    run_id = run(HOSTILE, saved(team)).id
    for draft in (Draft(run=run_id), Draft(run=run_id, baseline=run_id, criteria=[new_criterion("free", HOSTILE)])):
        draft.title, draft.texts = "<b>*T*", {"conclusion": PassageText(markdown=HOSTILE, model="scribe")}
        document = case_study(store, draft)
        markdown, page = to_markdown(document), str(article(document))
        published = MarkdownIt("commonmark").enable("table").render(markdown)
        for html in (published, page):
            assert not re.search(r"<(script|img|u|i)\b|href=\"javascript", html) and "&lt;script&gt;" in html
            assert str(tmp_path) not in html and "a-secret" not in html and "absent.gguf" in html
        outside_code = re.sub(r"<code.*?</code>", "", published, flags=re.DOTALL)
        assert not re.search(r"<a |language-mermaid|http://evil|@someone| #12|<h1>Heading", outside_code)
        assert published.count("<details>") == published.count("</details>")


def test_an_authors_own_link_and_heading_are_kept_in_markdown(store, split):
    mine = "#### Our *reading*\n\nSee [the memo](https://a.example/m_(1)?x=1), or <https://b.example>.\n\n" + HOSTILE
    text = text_of(store, run=split, texts={"conclusion": PassageText(markdown=mine, edited=True)})
    published = MarkdownIt("commonmark").render(text)
    assert "<h4>Our <em>reading</em></h4>" in published and '<a href="https://b.example">' in published
    assert '<a href="https://a.example/m_%281%29?x=1">the memo</a>' in published
    assert not re.search(r"<(script|img)\b|href=\"javascript", published)


def test_a_plan_is_saved_with_only_its_baseline_and_finished_later(store, server, split):
    draft = Draft(baseline=split)
    assert ticks(to_markdown(case_study(store, draft))) == [False] * 6
    draft.criteria = [
        new_criterion("rounds", "1"),
        new_criterion("contains", "TERN sorted"),
        new_criterion("free", "It sings"),
    ]
    draft.texts["desired"] = PassageText(markdown="Agree sooner.")
    draft.save(store)
    plan = to_markdown(document_for(store, draft.id))
    assert (
        headings(plan, 2) == ["What This Case Shows", "Planning", "Status Tracker"]
        and ticks(plan) == [True] + [False] * 5
    )
    assert "| It takes at most 1 round | ✕ Not met: 2 rounds |" in plan

    server.script = scenes.unanimous
    draft.set_new_run(run("Tell a story.", server.team("ash", "birch", "cedar", max_rounds=1)).id)
    draft.save(store)
    done = to_markdown(document_for(store, draft.run, split))
    assert "The new run improved on 2 of the success criteria" in done and "max_rounds went from 3 to 1" in done
    assert {"New Features", "New Config", "Command", "Anything Else"} <= set(headings(done, 3))
    assert ticks(done) == [True] * 5 + [False] and "Agree sooner." in done


def test_what_is_unchanged_is_left_out_and_no_improvement_is_claimed(store, split):
    for criteria in ([], [new_criterion("agreement", "60%")]):
        text = text_of(store, baseline=split, run=split, criteria=criteria)
        assert "Nothing improved" in text and not ticks(text)[1]
        assert not {"New Config", "Command"} & set(headings(text, 3)) and "the same team and settings" in text


@pytest.mark.parametrize(
    ("kind", "value", "met"),
    [
        ("agreement", "67", True),
        ("agreement", "100", False),
        ("cost", "$5", None),
        ("time", "2 min", True),
        ("equals", "42", False),
        ("contains", "busk", False),
        ("contains", "A Busker", True),
    ],
)
def test_measurable_criteria(store, split, kind, value, met):
    assert check(new_criterion(kind, value), store.state(split), False).met is met


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("time", "soon"),
        ("cost", "-1"),
        ("time", "2 days"),
        ("cost", "0,5"),
        ("cost", "€5"),
        ("agreement", "150"),
        ("free", " "),
    ],
)
def test_a_criterion_that_cannot_be_checked_is_refused(kind, value):
    with pytest.raises(InputError):
        new_criterion(kind, value)


@pytest.mark.parametrize(
    ("text", "is_false"),
    [
        ("Birch wrote “it counted the beats, lost count.” It's the agents' choice.", False),
        ('A voter said "earns its ending", and that was that.', False),
        ("> Something tapped back.", False),
        ("Birch wrote “It counted the notes”.", True),
        ("It was 'a masterpiece of restraint'.", True),
        ("> The best story ever told.", True),
        ('It opens with "Every morning Bolt … lost count".', True),
        ("It says “an unfinished invention", True),
    ],
)
def test_a_quotation_must_be_in_the_run_word_for_word(store, split, text, is_false):
    assert bool(false_quotations(text, [Account(store.state(split))])) == is_false


def test_a_models_passages_are_marked_checked_and_never_replace_the_authors(store, server, split):
    server.script = lambda seen: (
        "Ash calls it “pure magic”." if "Describe Ash" in seen.prompt else "It has “lost count”."
    )
    draft = Draft(run=split, texts={"conclusion": PassageText(markdown="Mine.", edited=True)})
    passages = case_study(store, draft).passages
    texts, refusals = draft_passages(
        draft, runs_of(store, draft), passages, "scribe", lambda p: run(p, server.team("scribe"))
    )
    assert set(texts) == {"approach:birch", "approach:cedar", "voting"}
    assert refusals == ["Ash's approach was rejected: “pure magic” is not in the run word for word."]
    assert text_of(store, run=split, texts=texts).count("Model-written by scribe.") == 3


def test_a_study_is_a_report_and_can_be_evidence(store, server, split):
    server.script = pupils
    found = studied([mix(server.team("good", "bad", "worse"), "team"), mix(server.team("bad"), "alone")], sums(8))
    report = to_markdown(document_for(store, found.id))
    verdict = [plain(each.text) for each in found.leading_of("pick", "rivals", "sure")]
    assert len(verdict) == 3 and all(each in report.replace("**", "") for each in verdict)
    assert "| Fixed by discussion | 8 |" in report and "| ✓ 101 | ✕ 0 |" in report
    assert all(each in text_of(store, run=split, study=found.id).replace("**", "") for each in verdict)


def test_a_document_too_long_for_html_can_be_exported_as_markdown_as_the_refusal_advises(monkeypatch):
    monkeypatch.setenv("CHROMIUM", "/nowhere/chromium")
    document = Document("Long", "Case study", [Code("x" * MOST_BYTES, "")], lambda theme: {})
    with pytest.raises(InputError, match="Export it as Markdown"):
        export(document, "html")
    assert b"x" * MOST_BYTES in export(document, "md").content


def test_the_recorded_runs_name_their_packaged_team(store):
    teams = ["two_makers", "two_makers", "with_granite_8b", "two_makers", "council", None]  # the last had its own
    for run_id, team in zip(recordings(), teams, strict=True):
        config = f"@examples/local/{team}" if team else "team.yaml"
        assert f"massgen --config {config}" in to_markdown(document_for(store, run_id))


@pytest.mark.parametrize(
    "log", ["v0.1.1-seven-geminis", "v0.1.97-revised", "v0.1.97-all-failed", "v0.1.97-one-agent-failed"]
)
def test_imported_logs(store, log):
    state = import_path(store, upstream(f"massgen/logs/{log}"))[0]
    document = document_for(store, state.start.run_id)
    assert to_markdown(document).count("** voted for ") >= sum(len(step.votes) for step in state.steps)
    assert state.start.imported_from in to_html(document)


def test_a_wrong_answer_is_called_so_even_if_the_author_has_rewritten_the_opening(store, split):
    for texts in ({}, {"summary": PassageText(markdown="Mine.", edited=True)}):
        assert text_of(store, run=split, verdict="wrong", texts=texts).count("the final answer is wrong") == 1


def test_the_sentences_from_a_long_final_answer_include_what_it_concludes(store):
    section = text_of(store, run=BAKERY).partition("## The Final Answer")[2].partition("## Conclusion")[0]
    assert "Investing in a delivery van, therefore" in section and "However, this solution" not in section


def test_a_closing_sentence_takes_along_the_short_one_that_draws_the_conclusion():
    long = "So Sally and the other sister are the two sisters that they have."
    assert closing_sentence(f"First this. {long} So she has two.\n\nThanks!").text == f"{long} So she has two."
    assert closing_sentence(f"{long}\n\n```\nThis line of code has more than eight words in it.\n```").text == long


def test_runs_on_different_prompts_are_not_ranked_as_if_they_had_one(store):
    runs = compared([(stored_run(store, each), None) for each in list(recordings())[:2]], None)
    assert plain(comparison_findings(runs)["time"].headline).startswith("On different prompts, ")
    assert runs_card(runs, None).prompt.count(" · ") == 1
