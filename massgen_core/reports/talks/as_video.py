"""A talk as an MP4 of about a minute. Its captions are part of the picture, since chat apps show no others."""

import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from markupsafe import Markup
from PIL import Image

from massgen_core.errors import InputError
from massgen_core.reports import browser
from massgen_core.reports.as_html import FILES
from massgen_core.reports.export_types import OnProgress
from massgen_core.reports.talks.as_html import STYLES, slide_html
from massgen_core.reports.talks.brief import words_on
from massgen_core.reports.talks.excerpts import excerpts_on
from massgen_core.reports.talks.layout import HEIGHT_PX, WIDTH_PX
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.slides import Slide
from massgen_core.reports.typeface import font_faces
from massgen_core.text.sentences import sentences_of

HOW_TO_GET_FFMPEG = (
    "A video needs ffmpeg, which was not found. Install it with “brew install ffmpeg”, “winget install ffmpeg” or "
    "“sudo apt install ffmpeg”. Or run “pip install imageio-ffmpeg” where this program is installed."
)

_LENGTH_S = 60
_SHORTEST_SHOT_S, _LONGEST_SHOT_S = 3, 12
_CAPTION_CHARS, _CHART_AS_WORDS = 130, 10
_FRAMES_PER_S, _FADING_FRAMES = 15, 5
_SHARE_FOR_DRAWING = 0.5
_ENCODING = shlex.split(
    # Some chat apps take a video with no sound track for an animation, and loop it without controls.
    "-f lavfi -i anullsrc=r=44100:cl=mono -c:a aac -b:a 16k "
    "-vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
    "-c:v libx264 -preset veryfast -tune stillimage -crf 20 -movflags +faststart"
)


class Shot(NamedTuple):
    slide: Slide
    caption: str
    seconds: float


def find_ffmpeg() -> str:
    """Finds the ffmpeg on the path, or else that of the `video` extra. Raises `InputError` if there is none."""
    if found := shutil.which("ffmpeg"):
        return found
    try:
        from imageio_ffmpeg import get_ffmpeg_exe

        return str(get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        raise InputError(HOW_TO_GET_FFMPEG) from None


def shots_of(slides: Sequence[Slide]) -> list[Shot]:
    """Gives each caption time for what there is to read. A talk, or each item of a collection, has about a minute."""
    weighted = []
    for slide in slides:
        captions = _captions(slide)
        quoted = [excerpt.markdown for each, excerpt in excerpts_on(slide).items() if not each.is_folded]
        to_look = words_on(replace(slide, lead="")) + sum(map(words_in, quoted)) + _CHART_AS_WORDS * bool(slide.figure)
        weighted += [(slide, caption, words_in(caption) + (to_look + 1) / len(captions)) for caption in captions]
    items = max(sum(slide.key.endswith("/question") for slide in slides), 1)
    total = sum(weight for _, _, weight in weighted) / items
    return [
        Shot(slide, caption, min(max(_LENGTH_S * weight / total, _SHORTEST_SHOT_S), _LONGEST_SHOT_S))
        for slide, caption, weight in weighted
    ]


def _captions(slide: Slide) -> list[str]:
    captions: list[str] = []
    lead = slide.lead
    starts = [0, *(sentence.start for sentence in sentences_of(lead)[1:])]
    for start, end in zip(starts, [*starts[1:], len(lead)], strict=True):
        if captions and len(captions[-1]) + end - start <= _CAPTION_CHARS:
            captions[-1] += lead[start:end]
        else:
            captions.append(lead[start:end])
    return [caption.strip() for caption in captions]


def to_video(slides: Sequence[Slide], on_progress: OnProgress) -> bytes:
    ffmpeg = find_ffmpeg()
    shots = shots_of(slides)
    with TemporaryDirectory() as folder:
        playlist, video = Path(folder, "frames.txt"), Path(folder, "talk.mp4")
        playlist.write_text("\n".join(_playlist(_frames(shots, _drawn(shots, on_progress)), Path(folder))))
        length_s = sum(shot.seconds for shot in shots)
        command = [ffmpeg, "-nostdin", "-v", "error", "-progress", "pipe:1", "-f", "concat", "-i", str(playlist)]
        command += [*_ENCODING, "-r", str(_FRAMES_PER_S), "-t", f"{length_s:.2f}", str(video)]
        _encode(command, length_s, on_progress)
        return video.read_bytes()


def film_page() -> str:
    """Gives the page from which the frames are shot."""
    return str(FILES.macros("slide").film(Markup(font_faces() + FILES.text(*STYLES)), FILES.script("film.js")))


def _drawn(shots: list[Shot], on_progress: OnProgress) -> Iterator[Image.Image]:
    on_progress("Drawing the slides", 0)
    with browser.opened(film_page(), WIDTH_PX, printing=False, height_px=HEIGHT_PX, scale=1) as page:
        for number, shot in enumerate(shots, 1):
            page.evaluate("pose => poseSlide(...pose)", [slide_html(shot.slide), shot.caption, number / len(shots)])
            yield Image.open(BytesIO(page.screenshot())).convert("RGB")
            on_progress("Drawing the slides", _SHARE_FOR_DRAWING * number / len(shots))


def _frames(shots: list[Shot], pictures: Iterable[Image.Image]) -> Iterator[tuple[Image.Image, float]]:
    """Fades each picture into the next, and keeps no more than those two, since a collection has hundreds."""
    before: Image.Image | None = None
    for picture, shot in zip(pictures, shots, strict=True):
        fading = [Image.blend(before, picture, n / _FADING_FRAMES) for n in range(1, _FADING_FRAMES)] if before else []
        yield from ((frame, 1 / _FRAMES_PER_S) for frame in fading)
        yield picture, shot.seconds - len(fading) / _FRAMES_PER_S
        before = picture


def _playlist(frames: Iterable[tuple[Image.Image, float]], folder: Path) -> list[str]:
    """Writes the frames, and lists them for `concat`, which needs the last one twice."""
    entries = []
    for number, (frame, seconds) in enumerate(frames):
        frame.save(folder / f"{number}.png", compress_level=1)
        entries.append(f"file {number}.png\nduration {seconds:.3f}")
    return [*entries, entries[-1]]


def _encode(command: list[str], length_s: float, on_progress: OnProgress) -> None:
    complaints = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                name, is_progress, value = line.strip().partition("=")
                if name == "out_time_us" and value.isdigit():
                    encoded = min(int(value) / 1e6 / length_s, 1)
                    on_progress("Encoding", _SHARE_FOR_DRAWING + (1 - _SHARE_FOR_DRAWING) * encoded)
                elif not is_progress:
                    complaints.append(line.strip())
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        cause = complaints[0] if complaints else f"it ended with code {process.returncode}"
        raise InputError(f"ffmpeg could not make the video: {cause}. It needs a build with libx264.")
