"""Files are replaced whole or not at all."""

import os
import stat
import sys
from pathlib import Path

import pytest

from massgen_core.logfile import log, log_path
from massgen_core.store.runs import Store
from massgen_core.system.atomic import replace_files
from tests.support.processes import massgen
from tests.support.table import Table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It uses /dev/full and a limit on files' size")

ROOM_BYTES = 100_000


def with_little_room():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM_BYTES, ROOM_BYTES))


@pytest.fixture
def stored():
    with Store() as store:
        store.add(Table("a").say(a="Many words. " * ROOM_BYTES).log)


def test_an_export_that_does_not_fit_leaves_the_old_file_and_one_line_of_error(stored, tmp_path):
    (tmp_path / "run.json").write_text("The old export.")
    done = massgen("export", "table", "-o", "run.json", preexec_fn=with_little_room)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "Cannot write run.json" in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == {
        "run.json": "The old export."
    }


def test_a_result_that_is_sent_to_a_full_disk_is_not_called_our_fault(stored):
    done = massgen("show", "table", preexec_fn=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "disk became full" in line and "fault" not in line


def test_no_file_of_several_is_replaced_unless_all_can_be(tmp_path):
    picture = tmp_path / "chart.png"
    picture.write_bytes(b"old")
    with pytest.raises(OSError, match="No space"):
        replace_files({picture: b"new", Path("/dev/full"): b"text"})
    assert (list(tmp_path.iterdir()), picture.read_bytes()) == ([picture], b"old")


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    real, link = tmp_path / "real.md", tmp_path / "link.md"
    real.write_text("old")
    real.chmod(0o660)
    link.symlink_to(real)
    replace_files({link: b"new"})
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o660)


def test_a_log_that_cannot_be_written_says_so_and_prints_nothing(capfd):
    import resource

    assert log("A first line.")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    log_path().write_bytes(b"x" * ROOM_BYTES)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM_BYTES, limits[1]))
    try:
        was_written = log("A second line.")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (was_written, capfd.readouterr().err) == (False, "")
