"""A talk as a file."""

from typing import Literal

from massgen_core.reports.export_types import OnProgress
from massgen_core.reports.talks.makers import Handout

TalkFormat = Literal["pptx", "mp4"]


def talk_file(talk: Handout, format_: TalkFormat, on_progress: OnProgress) -> bytes:
    """Writes a talk as PowerPoint or video. Only a video takes long enough to tell `on_progress`."""
    if format_ == "mp4":
        from massgen_core.reports.talks.as_video import to_video  # slow to import

        return to_video(talk.slides, on_progress)
    from massgen_core.reports.talks.powerpoint.deck import to_pptx  # slow to import

    return to_pptx(talk.title, talk.slides)
