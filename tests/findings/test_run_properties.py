"""Whatever happened in a run, every surface says the same of it, and what it says follows from the events."""

import json
import re
from collections import Counter, defaultdict

import pytest
from markupsafe import Markup

from massgen_core import events as ev
from massgen_core.cli.explain import explain
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.run import account
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.phrases import name
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.case_study import document_for
from massgen_core.reports.exports import export
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import handout
from massgen_core.serve.completions import progress_in
from massgen_core.store.readings import add_with_notes, notes_on
from massgen_core.store.runs import Store
from massgen_core.text.markdown import render
from tests.support import bakery
from tests.support.random_runs import AGENTS, LANE, stored_random_run

WORDS = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Store() as opened:
        yield opened


def text_of(html):
    return Markup(re.sub(r"(?s)<(script|style)\b.*?</\1>", "", str(html))).striptags()


def surfaces(store, run_id, capsys):
    """Returns the text of each place where a run is told of."""
    state, notes = store.state(run_id), notes_on(store, run_id)
    parts = RunView(LIGHT).parts(state, replayed=False, notes=notes)
    assert "mg-fault" not in str(parts)
    document = document_for(store, run_id)
    slides = handout(store, [run_id]).slides
    advice = "" if notes else slides[-1].notes.rpartition("\n")[2]  # how to get an analyst is not for a room
    explain(run_id, None, notes is None, as_json=False)
    one_key_away = text_of(" ".join(render(slide.more) for slide in slides))
    return {
        "explain": capsys.readouterr().out,
        "page": text_of(" ".join(parts[part] for part in ("banner", "byline", "foot"))),
        "case study in Markdown": text_of(render(export(document, "issue").content.decode())),
        "case study in HTML": text_of(export(document, "html").content.decode()),
        "talk": f"{text_of(' '.join(map(slide_html, slides)))} {one_key_away} {advice}",
    }


def explained(store, run_id, capsys):
    explain(run_id, None, notes_on(store, run_id) is None, as_json=True)
    return {each["kind"]: each for each in json.loads(capsys.readouterr().out)["findings"]}


def test_every_surface_carries_the_same_headlines(store, capsys):
    for seed in range(32):
        run_id = stored_random_run(store, seed)
        headlines = [each["headline"] for each in explained(store, run_id, capsys).values()]
        for surface, text in surfaces(store, run_id, capsys).items():
            assert [each for each in headlines if each.removesuffix(".") not in text] == [], (seed, surface)
        last = store.entries(run_id)[-1].event
        if isinstance(last, ev.RunEnded) and notes_on(store, run_id) is None:  # the endpoint has no analyst
            progress = progress_in(store.state(run_id), last)
            assert [each for each in headlines if each not in progress] == [], seed


def test_a_new_finding_is_one_function_and_appears_everywhere(store, capsys, monkeypatch):
    def longest(state, reading):
        answer = max(state.answers, key=lambda answer: len(answer.text))
        return Finding("longest", "Length", answer, [name(state, answer.agent), " wrote most."], ["It is no merit."])

    monkeypatch.setattr(account, "FINDINGS", [*account.FINDINGS, longest])
    table = bakery.table()
    add_with_notes(store, table.log, bakery.notes(table.state))
    record = {"kind": "longest", "headline": "Ash wrote most.", "detail": "It is no merit."}
    assert explained(store, "table", capsys)["longest"] == record
    for surface, text in surfaces(store, "table", capsys).items():
        assert "Ash wrote most" in text and "It is no merit." in text, surface
    assert "Ash wrote most." in progress_in(table.state, table.log[-1].event)


class Truth:
    """What happened, from the bare events and the answers' own words. It uses none of the product's analyses."""

    def __init__(self, events, notes):
        def every(kind, since=0):
            return [event for event in events[since:] if isinstance(event, kind)]

        self.start, self._read = events[0], {(note.agent, note.version) for note in notes.notes} if notes else set()
        self.change, self.winner, self.final = (
            next(iter(every(kind)), None) for kind in (ev.TeamChanged, ev.WinnerDecided, ev.FinalAnswerGiven)
        )
        changed_at = events.index(self.change) if self.change else 0
        self.reused = [event for event in events[:changed_at] if isinstance(event, ev.AnswerSubmitted)]
        self.calls = len(every(ev.CallStarted, changed_at))
        self.usages = [
            e.usage for e in every(ev.CallFinished | ev.CallFailed | ev.UsageImported, changed_at) if e.usage
        ]
        self.completed = any(event.status == "completed" for event in every(ev.RunEnded))
        self.answers, self.paths, self.steps = defaultdict(list), defaultdict(list), []
        self.words, self.reasons, lines = defaultdict(list), defaultdict(set), {}
        for event in events:
            if isinstance(event, ev.AnswerSubmitted | ev.RevisionDropped) and event.because:
                self.reasons[event.agent].add("".join(each.text for each in event.because).removesuffix("."))
            if isinstance(event, ev.StepStarted):
                self.steps.append((event, []))
            elif isinstance(event, ev.VoteCast):
                self.steps[-1][1].append(event)
            elif isinstance(event, ev.AnswerSubmitted):
                self.answers[event.agent].append(event.text)
                self.paths[event.agent].append(self.position(event.text, event.agent, event.version))
                self.words[event.agent].append(event.position or own_words(self.paths[event.agent][-1]))
                lines[event.agent, event.version] = event.position
        self.movers = {agent for agent, path in self.paths.items() if len(set(path) - {None}) > 1}
        self.is_final_read = any(version == 0 for _, version in self._read)
        self.concluded = self.position(self.final.text) if self.final else None
        was_presented = self.final and self.final.presented
        self.author = next(iter(self.steps[-1][0].shown)) if was_presented else self.final and self.winner.agent
        self.final_line = (
            self.final.position if was_presented else self.final and lines[self.winner.agent, self.winner.version]
        )
        has_count = self.winner and self.winner.counted_step is not None
        self.counted, self.votes = self.steps[self.winner.counted_step] if has_count else (None, [])

    def position(self, text, *key):
        is_read = key in self._read if key else self.is_final_read
        found = re.search(r"ANSWER: (\d+)", text) or (is_read and re.search(r"plan (\w+)", text))
        return found[1] if found else None

    def was_read(self, agent):
        return self.is_final_read and (agent, 1) in self._read


def own_words(position):
    """Returns the words of an answer with no own line that give its position."""
    return position if position is None or position.isdigit() else f"Follow plan {position} here"


def named(text):
    """Returns the agents that a text names, and how many more it only counts."""
    return {a for a in AGENTS if re.search(rf"\b{a}\b", text, re.I)}, sum(map(int, re.findall(r"(\d+) agents", text)))


def assert_names(text, agents):
    found, counted = named(text)
    assert found <= agents and len(found) + counted == len(agents)


def labels(text):
    return re.findall("“(.*?)”", text)


def check_beginning(headline, truth):
    firsts = [path[0] for path in truth.paths.values()]
    different = len(set(firsts) - {None})
    if "word for word" in headline:
        assert len({texts[0] for texts in truth.answers.values()}) == 1
    elif different > 1:
        assert f"with {'at least ' if None in firsts else ''}{WORDS[different]} different positions" in headline
    else:
        assert ("the same position" in headline) == (None not in firsts) and "different" not in headline
    is_everyone = len(firsts) == len(truth.start.team.agents)
    subjects = ["They", "Both" if len(firsts) == 2 else f"All {WORDS[len(firsts)]}"] if is_everyone else []
    assert headline.startswith((*subjects, f"The {WORDS[len(firsts)]} that", f"{WORDS[len(firsts)].title()} agents"))


def check_changes(headline, truth):
    revised = {agent: path for agent, path in truth.paths.items() if len(path) > 1}
    if not revised:
        assert headline == "No answer was revised."
    elif truth.movers:
        assert_names(headline, truth.movers)
    elif any(None in path for path in revised.values()):
        if not headline.startswith("All "):
            assert_names(headline, set(revised))
        has_words = any(truth.words[agent][-1] for agent in revised)
        assert not re.search("position|same|differ|came round", headline) or (not has_words and "not known" in headline)
    else:
        assert headline == "Nobody changed position."
    for clause in headline.split("; ") if truth.movers else ():
        for agent in named(clause)[0]:
            path, words = truth.paths[agent], truth.words[agent]
            came_round = bool(truth.concluded) and path[-1] == truth.concluded and path[0] not in (None, path[-1])
            assert ("came round" in clause) == came_round
            assert "came round from" not in clause or labels(clause) == words[:1]
            assert "changed to" not in clause or labels(clause) == words[-1:]
            assert "changed back" not in clause or path[0] == path[-1]
            assert " after " not in clause or any(answer.agent == agent for answer in truth.reused)


def dissenters(truth):
    removed = truth.change.removed if truth.change else ()
    stayed = {
        agent: path[-1] for agent, path in truth.paths.items() if agent not in (*truth.movers, *removed, truth.author)
    }
    return {agent for agent, now in stayed.items() if truth.concluded and now not in (None, truth.concluded)}


def check_dissent(headline, truth):
    assert_names(headline, dissenters(truth))
    backed = {vote.agent: truth.paths[vote.choice][vote.version - 1] for vote in truth.votes}
    for clause in headline.split("; "):
        for agent in named(clause)[0]:
            assert set(labels(clause)) <= {truth.words[agent][-1]}
            assert (
                "held out" not in clause
                or backed[agent] == truth.paths[agent][-1] != truth.paths[truth.winner.agent][-1]
            )
            assert "backed the final" not in clause or backed[agent] == truth.concluded


def check_vote(headline, truth):
    if not truth.completed:
        assert " won " not in headline or truth.winner.decided_by != "fallback"
        return
    winner, tally = truth.winner, Counter(vote.choice for vote in truth.votes)
    if winner.agreed:
        assert headline.lower().startswith(
            ("both", f"all {WORDS[len(winner.agreed)]}", f"{WORDS[len(winner.agreed)]} of")
        )
        assert len({truth.paths[agent][-1] for agent in winner.agreed}) == 1
        return
    assert winner.agent in named(headline)[0]
    assert ("random draw" in headline) == (winner.decided_by == "draw")
    if score := re.search(r"\d+(–\d+)+", headline):
        assert [int(n) for n in score[0].split("–") if n != "0"] == sorted(tally.values(), reverse=True)
    if share := re.search(r"(\d+) of (\d+) votes", headline):
        assert (int(share[1]), int(share[2])) == (tally[winner.agent], len(truth.votes))
    if " won " in headline:
        assert all(votes < tally[winner.agent] for agent, votes in tally.items() if agent != winner.agent)
        assert ("first answer" in headline) == (winner.version == 1)
    if (points := re.search(r"with (\d+) point", headline)) and len(truth.votes) == len(truth.counted.shown):
        places = [vote.ranking[::-1].index(winner.agent) for vote in truth.votes if vote.agent != winner.agent]
        assert int(points[1]) == sum(places)
    if "the only answer, " in headline:
        assert list(truth.answers) == [winner.agent]


def check_conclusion(headline, truth):
    assert (headline == "No final answer.") == (truth.final is None)
    if truth.final_line:
        assert headline.endswith(f"in {truth.author.title()}'s words: “{truth.final_line}”.")
    else:
        assert headline.endswith(f": {truth.concluded}.") == (truth.concluded or "").isdigit() and "“" not in headline
    if headline.startswith("The team's answer"):
        assert truth.winner.decided_by not in ("fallback", "uncontested")
        assert len({truth.paths[truth.winner.agent][truth.winner.version - 1], truth.concluded} - {None}) < 2


def check_teamwork(headline, truth):
    first = truth.answers[truth.winner.agent][0]
    assert named(headline)[0] <= {truth.winner.agent}
    assert headline.startswith("Nothing was added") == (truth.final.text == first)
    kept, at_first = (set(re.findall(r"Mind the (\w+)", text)) for text in (truth.final.text, first))
    added = kept - at_first
    if truth.change and (truth.change.note or (truth.reused and not truth.change.removed)):
        if not truth.change.note:  # a note is searched for the idea, but a new model cannot be
            added = {idea for idea in added if any(idea in answer.text for answer in truth.reused)}
        assert not headline.startswith("The conclusion changed")
    if headline.startswith("None of"):
        assert truth.was_read(truth.winner.agent) and added == kept and f"'s {WORDS[len(kept)]} ideas" in headline
    elif counts := re.match(r"(\w+) of the answer's (\w+) ideas|The answer's (one) idea", headline):
        said = (counts[1] or counts[3]).lower(), counts[2] or counts[3]
        assert truth.was_read(truth.winner.agent) and said == (WORDS[len(added)], WORDS[len(kept)])
    if headline.startswith("No new idea"):
        assert truth.was_read(truth.winner.agent) and kept and kept <= at_first
    assert set(labels(headline)) <= {
        words
        for words, position in zip(truth.words[truth.winner.agent], truth.paths[truth.winner.agent], strict=True)
        if position != truth.concluded
    }


def check_cost(headline, truth):
    if calls := re.search(r"(\d+) (new )?call", headline):
        assert (int(calls[1]), bool(calls[2])) == (truth.calls, bool(truth.change))
    prices = [usage.cost_usd for usage in truth.usages]
    if None in prices or (truth.start.imported_from and not prices):
        assert headline.endswith("its cost is unknown.")
    elif sum(prices) >= 0.001:
        about = "about " if any(usage.estimated for usage in truth.usages) else ""
        assert float(re.search(rf"cost {about}\$([\d.]+)\.$", headline)[1]) == pytest.approx(sum(prices), abs=0.006)
    else:
        assert headline.endswith("and cost under $0.001." if sum(prices) else "at no cost.")


def check_what_if(headline, truth):
    assert truth.start.branch.changes[0] in headline


CHECKS = {name.removeprefix("check_"): check for name, check in dict(globals()).items() if name.startswith("check_")}


def test_each_count_and_name_follows_from_the_events(store):
    met = Counter()
    for seed in range(300):
        run_id = stored_random_run(store, seed)
        notes = notes_on(store, run_id)
        truth = Truth([entry.event for entry in store.entries(run_id)], notes)
        findings = Account(store.state(run_id), notes).findings
        is_a_team = len(truth.paths) > 1
        assert ("beginning" in findings) == ("changes" in findings) == is_a_team, seed
        assert ("dissent" in findings) == (is_a_team and bool(dissenters(truth))), seed
        assert (next(iter(findings)) == "what_if") == bool(truth.change), seed
        for kind in findings.keys() & CHECKS.keys():
            headline = plain(findings[kind].headline)
            try:
                CHECKS[kind](headline, truth)
            except AssertionError as error:
                raise AssertionError(f"Seed {seed}: {headline}") from error
            met[kind] += 1
    assert min(met[kind] for kind in CHECKS) >= 20


def quotations_in(text):
    """Pairs each quotation with the agents that its clause is about."""
    for clause in re.split(r"(?<=[.;]) ", text):
        for words in labels(clause):
            yield from ((agent, words) for agent in named(clause.partition("“")[0])[0])


def test_whatever_is_put_into_an_agents_mouth_is_its_own(store):
    met = Counter()
    for seed in range(150):
        run_id = stored_random_run(store, seed)
        state, notes = store.state(run_id), notes_on(store, run_id)
        truth, findings = Truth([entry.event for entry in store.entries(run_id)], notes), Account(state, notes).findings
        own = {agent: {*truth.words[agent], *truth.reasons[agent]} for agent in state.names}
        told = [plain(findings[kind].text) for kind in ("beginning", "changes", "dissent") if kind in findings]
        for agent, words in quotations_in(" ".join(told)):
            assert words in own[agent], (seed, agent, words)
            met["reason" if words in truth.reasons[agent] else "closed" if words.isdigit() else words.split()[0]] += 1

        parts = RunView(LIGHT).parts(state, replayed=False, notes=notes)
        for index, agent in enumerate(state.names):
            on_card = re.findall(r'(?:<bdi>|dir="auto">)(.*?)<', parts[f"position-{index}"])
            assert {words.strip("“”.") for words in on_card} <= own[agent], (seed, agent)
            assert len(state.names) == 1 or set(filter(None, truth.words[agent])) <= {
                each.strip("“”.") for each in on_card
            }
        figure = parts.pop("chart-evolution")["figure"] or {"data": [], "layout": {"meta": {}}}
        said = [[plain(each.text), each.quotations] for each in findings.values()]
        assert LANE not in str([said, parts, figure["data"], figure["layout"]["meta"]]), seed
        met["lane"] += LANE in str(figure)
    assert min(met[kind] for kind in ("reason", "closed", "Weigh", "Follow", "lane")) >= 15, met
