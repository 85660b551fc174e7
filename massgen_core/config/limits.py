"""The stated limits on input."""

from massgen_core.errors import InputError
from massgen_core.text.formats import storable

MAX_AGENTS = 64
MAX_ROUNDS = 10
MAX_PROMPT_CHARS = 200_000
MAX_CONFIG_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 50_000_000
MAX_PORTABLE_BYTES = 200_000_000
"""The limit on a portable run, which is higher since it holds its attached files beside all that was written."""
MAX_QUESTIONS = 100_000
MAX_NOTES = 50
MAX_INQUIRIES = 200
"""The limit on a run's interviews and probes together."""
MAX_REPEATS = 30
MAX_VOTES = 2000
"""The limit on the votes in one of the room's polls."""


def checked_prompt(prompt: str) -> str:
    """The prompt without surrounding space, or an error if it is empty or too long."""
    prompt = prompt.strip()
    if not prompt:
        raise InputError("The prompt is empty. Type a question or a task for the team.")
    if len(prompt) > MAX_PROMPT_CHARS:
        raise InputError(f"The prompt has {len(prompt):,} characters; the limit is {MAX_PROMPT_CHARS:,}. Shorten it.")
    return storable(prompt)
