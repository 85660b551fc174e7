"""Tells a mistyped command from a prompt, which would start a run and perhaps a large download."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from massgen_core.cli.terminal import agrees, can_ask, say
from massgen_core.errors import InputError

_ONE_WORD = re.compile(r"[\w./\\@-]+", re.ASCII)
_OTHER_WORDS_FOR = {
    "runs": ("list", "ls", "history", "status", "logs", "sessions"),
    "show": ("view", "get", "cat"),
    "dashboard": ("ui", "gui", "web", "start", "open", "serve", "dash"),
    "resume": ("continue",),
    "compare": ("study", "eval", "benchmark"),
    "--list-examples": ("examples", "teams"),
    "--validate FILE": ("validate", "check"),
    "--test-team": ("test",),
    "--version": ("version",),
    "--help": ("help", "init", "setup", "config"),
}


def suggestion(word: str, commands: Sequence[str]) -> str:
    """A question that names the command which was probably meant, or ""."""
    meanings = {other: command for command, others in _OTHER_WORDS_FOR.items() for other in others}
    meanings |= {command: command for command in commands}
    for close in get_close_matches(word.lower(), meanings, n=1, cutoff=0.75):
        return f"Did you mean “massgen {meanings[close]}”?"
    return ""


def confirm_prompt(prompt: str, commands: Sequence[str], chose_a_team: bool) -> None:
    """Raises `InputError` unless it is meant as a prompt. Only a person at a terminal is asked; a script goes on."""
    if prompt in (*commands, "help"):
        raise InputError(f"“{prompt}” is not a prompt. Put a command first, as in massgen runs --json, or see --help.")
    if not (_ONE_WORD.fullmatch(prompt) and can_ask()):
        return
    advice = suggestion(prompt, commands)
    if chose_a_team and not advice:
        return
    say(f"“{prompt}” is not a command. {advice or 'See them with: massgen --help'}")
    if not agrees("Send it to the team as a prompt?"):
        raise InputError("Nothing was run.")
