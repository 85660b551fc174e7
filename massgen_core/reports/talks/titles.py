"""A prompt as a talk's title, which is never cut off in the middle of a sentence."""

from massgen_core.reports.titles import title_from


def prompt_title(prompt: str) -> str:
    return title_from(prompt, otherwise="A question for AI agents")
