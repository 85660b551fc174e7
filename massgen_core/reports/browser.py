"""Has Chrome or Chromium turn an exported HTML page into a PDF, pictures and a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Error, Page, ViewportSize, sync_playwright

from massgen_core.errors import InputError
from massgen_core.reports.as_markdown import RECORDING
from massgen_core.reports.chrome import HOW_TO_GET_ONE, find_browser

_A4_TEXT_WIDTH_PX, _FILM_WIDTH_PX, _PICTURE_WIDTH_PX = 672, 1000, 720
_PREVIEW_WIDTH_PX = 1200
_FOOTER = (
    '<div style="width:100%;font:8px sans-serif;color:#636b7b;text-align:center"><span class="pageNumber"></span></div>'
)
_MOST_FILM_FRAMES = 36
_FRAME_MS, _STEP_MS, _END_MS = 350, 1800, 4500


class NoBrowserError(InputError):
    """There is no Chrome or Chromium."""


def to_pdf(html: str) -> bytes:
    with opened(html, _A4_TEXT_WIDTH_PX, printing=True) as page:
        margin = {"top": "16mm", "bottom": "18mm", "left": "16mm", "right": "16mm"}
        footer = {"display_header_footer": True, "header_template": "<span></span>", "footer_template": _FOOTER}
        return page.pdf(format="A4", margin=margin, print_background=True, outline=True, tagged=True, **footer)  # type: ignore[arg-type]


def pictures(html: str) -> dict[str, bytes]:
    """Draws each chart as a PNG, and the replay as a GIF, by file name."""
    with opened(html, _FILM_WIDTH_PX, printing=False) as page:
        found = {}
        if page.locator(".mg-demo").count():
            found[RECORDING] = _film(page)
        page.evaluate("width => article.spreadCharts(width)", _PICTURE_WIDTH_PX)
        for plot in page.locator("[data-plot]:has(.main-svg)").all():
            found[f"{plot.get_attribute('data-plot')}.png"] = plot.screenshot()
        return found


def link_previews(html: str) -> dict[str, bytes]:
    """Draws each element with a `data-preview` as a PNG, by that name."""
    with opened(html, _PREVIEW_WIDTH_PX, printing=False, scale=1) as page:
        return {
            each.get_attribute("data-preview") or "": each.screenshot() for each in page.locator("[data-preview]").all()
        }


def _film(page: Page) -> bytes:
    total, stops = page.evaluate("[article.replay.frames.length, article.replay.pace.stops]")
    stride = max(1, total // _MOST_FILM_FRAMES)
    held_ms = dict.fromkeys(range(1, total, stride), _FRAME_MS)
    held_ms |= dict.fromkeys(stops, _STEP_MS)
    held_ms[total] = _END_MS
    moments = sorted(held_ms)
    shots = []
    for moment in moments:
        page.evaluate("moment => article.film(moment)", moment)
        shots.append(Image.open(BytesIO(page.locator(".mg-demo .mg-frame").screenshot(scale="css"))))
    size = (max(shot.width for shot in shots), max(shot.height for shot in shots))
    frames = [Image.new("RGB", size, "white") for _ in shots]
    for frame, shot in zip(frames, shots, strict=True):
        frame.paste(shot)
    durations = [held_ms[moment] for moment in moments]
    file = BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


@contextmanager
def opened(html: str, width_px: int, printing: bool, height_px: int = 900, scale: float = 2) -> Iterator[Page]:
    """Opens a page with no network, and yields it once its script has set `data-ready` on its body."""
    path = find_browser()
    if not path:
        raise NoBrowserError(HOW_TO_GET_ONE)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path)
            size: ViewportSize = {"width": width_px, "height": height_px}
            page = browser.new_page(viewport=size, device_scale_factor=scale, offline=True)
            page.emulate_media(media="print" if printing else "screen", color_scheme="light")
            page.set_content(html)
            page.wait_for_selector("body[data-ready]", state="attached", timeout=120_000)
            yield page
        except Error as error:
            cause = error.message.splitlines()[0]
            raise InputError(f"{Path(path).name} could not draw the page ({cause}). Set CHROMIUM to another.") from None
