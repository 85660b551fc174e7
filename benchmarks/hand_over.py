"""Lets a model that cannot be called answer the product's prompts, through files."""

from hashlib import sha256
from pathlib import Path

from tests.support.loopback import Seen
from tests.support.wire import Say


class HandOver:
    """A model's script that takes its replies from files, and leaves a file for each prompt that has none yet."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.waiting: set[Path] = set()

    def __call__(self, seen: Seen) -> str | Say:
        return self.reply_to(seen.prompt) or Say(status=401, error="It has no reply yet.")

    def reply_to(self, text: str) -> str | None:
        name = sha256(text.encode()).hexdigest()[:10]
        prompt, reply = (self._folder / f"{name}.{kind}.txt" for kind in ("prompt", "reply"))
        if reply.exists():
            return reply.read_text(encoding="utf-8")
        prompt.write_text(text, encoding="utf-8")
        self.waiting.add(prompt)
        return None
