"""Where the product keeps its data, and how its child processes are set up."""

import os
import re
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

PACKAGES_FOLDER = Path(__file__).parents[2]
APART_FROM_CTRL_C: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
}
"""The arguments that start a child in its own process group, so that its parent stops it and Ctrl-C does not."""

_OWN_NAME = re.compile(
    r"(runs\.db|massgen\.log).*|live|models|teams|servers|exams|(last-team|remembered|allowed-tools)\.yaml"
    r"|(prices|study-form-\w+)\.json"
)


def data_home() -> Path:
    """The data folder: `MASSGEN_HOME` if that is set, and otherwise the system's usual place for the user's data."""
    if chosen := os.environ.get("MASSGEN_HOME"):
        return Path(chosen).expanduser().absolute()
    return user_data_path("massgen-dashboard", appauthor=False)


def make_private_home(home: Path) -> None:
    """Makes the data folder if need be, and closes it to other accounts. Raises `OSError` if it cannot be made.

    A folder that holds other things too, such as a project's, keeps its permissions, and only our part is closed.
    """
    home.mkdir(0o700, parents=True, exist_ok=True)
    (home / "live").mkdir(0o700, exist_ok=True)
    if not home.stat().st_mode & 0o077:
        return
    entries = list(home.iterdir())
    ours = [each for each in entries if _OWN_NAME.fullmatch(each.name)]
    is_ours_alone = len(ours) == len(entries) and not home.stat().st_mode & stat.S_ISVTX  # /tmp can be empty
    for path in [home] if is_ours_alone else ours:
        with suppress(OSError):  # some disks have no permissions
            path.chmod(stat.S_IMODE(path.stat().st_mode) & 0o700)


def child_environment() -> dict[str, str]:
    """The environment for our child processes, which must import this very copy of the package."""
    search = [str(PACKAGES_FOLDER)]
    if inherited := os.environ.get("PYTHONPATH"):
        search.append(inherited)
    return {**os.environ, "PYTHONPATH": os.pathsep.join(search), "HF_HUB_DISABLE_TELEMETRY": "1"}
