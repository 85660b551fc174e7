"""What an agent is told in an interview: all that it was shown and all that it wrote, and then the question.

A model recalls nothing between calls. So its part in the run is put before it as a conversation, each answer once.
"""

from collections.abc import Iterator

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.protocol import jobs
from massgen_core.protocol.labels import defused, spelled
from massgen_core.protocol.prompts import as_told
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import listed

_JOBS: dict[ev.StepKind, str] = {
    "answer": "",
    "revise": "Revise your answer, or keep it.",
    "vote": "Vote for the best answer.",
    "runoff": "The vote was tied. Vote between the answers of {}.",
    "rank": "Rank the others' answers.",
    "present": "Write the team's final answer.",
}
_HOW_TO_REPLY = (
    "Reply briefly, as yourself, from the conversation above. Where it does not show something, say that you do not "
    "know. You were not told who wrote each answer at the time."
)


def interview_start(state: RunState, agent: str, question: str) -> ev.RunStarted:
    """Makes a run of that agent alone and without tools, whose answer is its reply."""
    earlier = [each for each in state.inquiries.interviews if each.agent == agent and each.status == "done"]
    asked = (ev.Exchange(prompt=each.question, answer=each.reply) for each in earlier)
    member = state.team.agent(agent).without_any_tools()
    opening = f"You are {member.name} in this team. A question for you, which the other agents do not hear:"
    return ev.RunStarted(
        run_id=state.start.run_id,
        prompt=f"{opening}\n\n{question}\n\n{_HOW_TO_REPLY}",
        team=Team(agents=(member,), timeout_settings=state.team.timeout_settings),
        seed=state.start.seed + len(state.inquiries.asked),
        history=(*state.start.history, *_its_part(state, agent), *asked),
        attachments=state.attachments_for(agent),
    )


def _its_part(state: RunState, agent: str) -> Iterator[ev.Exchange]:
    names = {author: f"{name}'s answer" for author, name in state.roster} | {agent: "your own answer"}
    seen: set[tuple[str, int]] = set()
    told, notes = [state.start.prompt], state.notes_for(agent)
    for step in state.steps:
        told += [as_told(note) for note in notes if note.step == step.index]
        if not (said := _said(state, step, agent)):
            continue
        others = [step.standing[author] for author in step.shown[agent] if author != agent]
        told += [_block(state, answer) for answer in others if (answer.agent, answer.version) not in seen]
        seen |= {(answer.agent, answer.version) for answer in others}
        uses = [use for use in step.tool_uses if use.agent == agent]
        told += [f"Your tool {use.request.short_name} gave: {defused(use.result.text)}" for use in uses if use.result]
        if step.presents and len(step.shown[agent]) > 1:
            told.append(jobs.voters_reasons(state, names))
        told.append(_JOBS[step.kind].format(listed([state.names[answer.agent] for answer in others])))
        yield ev.Exchange(prompt="\n\n".join(filter(None, map(str.strip, told))), answer=said)
        told = []


def _block(state: RunState, answer: ev.AnswerSubmitted) -> str:
    what = "first answer" if answer.version == 1 else "revised answer"
    return f"{state.names[answer.agent]}'s {what}:\n<answer>{defused(answer.text)}</answer>"


def _said(state: RunState, step: Step, agent: str) -> str:
    """Gives what the agent wrote in a step, or nothing if it had no turn or did not finish it."""

    def whose(author: str) -> str:
        return "my own answer" if author == agent else f"{state.names[author]}'s answer"

    def reason(words: tuple[ev.Phrase, ...]) -> str:
        return f"\nMy reason: {spelled(words, whose)}" if words else ""

    outcome = step.outcomes.get(agent)
    if isinstance(outcome, ev.AnswerSubmitted):
        return outcome.text + f"\n\nIn short: {outcome.position}" * bool(outcome.position) + reason(outcome.because)
    if isinstance(outcome, ev.RevisionDropped) and outcome.repeats:
        return f"I wrote much the same as {whose(outcome.repeats)}.{reason(outcome.because)}"
    if isinstance(outcome, ev.VoteCast):
        deed = f"I rank {', then '.join(map(whose, outcome.ranking))}" if outcome.ranking else ""
        return f"{deed or f'I vote for {whose(outcome.choice)}'}.{reason(outcome.reason)}"
    return state.final.text if step.presents and state.final and state.final.presented and agent in step.shown else ""
