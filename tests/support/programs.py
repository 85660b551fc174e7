"""Installs the programs that the tests need, where they are missing: Chromium and ffmpeg."""

import os
import shutil
import subprocess
import sys

from massgen_core.errors import InputError
from massgen_core.reports.chrome import find_browser
from massgen_core.reports.talks.as_video import find_ffmpeg


def from_debian(*packages):
    """Whether that worked."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    subprocess.run(["apt-get", "update", "-qq"], check=False)
    return subprocess.run(["apt-get", "install", "-y", "-qq", *packages], check=False).returncode == 0


def install():
    if not (find_browser() or from_debian("chromium")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    try:
        find_ffmpeg()
    except InputError:
        if not from_debian("--no-install-recommends", "ffmpeg"):
            subprocess.run(
                [sys.executable, "scripts/install.py", "--python", sys.executable, "imageio-ffmpeg"], check=True
            )


if __name__ == "__main__":
    install()
