"""Finds Chrome or Chromium."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

HOW_TO_GET_ONE = (
    "PDFs, pictures and videos need Chrome or Chromium, and neither was found. Install one, or run "
    "“python -m playwright install chromium”. If it is in an unusual place, set CHROMIUM to its path."
)

_NAMES = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)


def find_browser() -> str | None:
    """Finds `CHROMIUM` if it is set, else an installed browser, else the one that Playwright has downloaded."""
    if chosen := os.environ.get("CHROMIUM"):
        return shutil.which(chosen)
    for name in _NAMES:
        if installed := shutil.which(name):
            return installed
    return _downloaded()


def _downloaded() -> str | None:
    from playwright.sync_api import sync_playwright  # slow to import

    def look() -> str | None:
        with sync_playwright() as playwright:
            return shutil.which(playwright.chromium.executable_path)

    with ThreadPoolExecutor(1) as thread:  # Playwright refuses to start in a thread that has an event loop
        return thread.submit(look).result()
