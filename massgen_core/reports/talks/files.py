"""A talk as a file."""

from collections.abc import Callable
from typing import Literal

from massgen_core.reports.talks.makers import Handout

TalkFormat = Literal["pptx", "mp4"]


def talk_file(talk: Handout, format_: TalkFormat, on_progress: Callable[[str, float], None]) -> bytes:
    """Only a video takes long enough to tell `on_progress`. Each writer is slow to import."""
    if format_ == "mp4":
        from massgen_core.reports.talks.as_video import to_video

        return to_video(talk.slides, on_progress)
    from massgen_core.reports.talks.powerpoint.deck import to_pptx

    return to_pptx(talk.title, talk.slides)
