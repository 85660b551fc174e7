"""The wheel, unpacked away from the checkout, and plain `streamlit run`."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.dashboard import Dashboard, expect_status, start_run
from tests.support.processes import ROOT, wait_until


def test_the_wheel_carries_its_teams_theme_and_pages(browser, server, tmp_path, monkeypatch):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True)
    monkeypatch.setitem(os.environ, "PYTHONPATH", str(site))
    with Dashboard(tmp_path, (site / "bin" / "massgen", "dashboard", "--no-browser", "--port")) as installed:
        page = browser.new_page(base_url=installed.url)
        page.goto("/")
        expect(page.get_by_label("Name", exact=True).first).to_have_value("Storyteller")
        expect(page.locator(".stApp")).to_have_css("background-color", "rgb(249, 249, 247)")
        start_run(page, server.team("one", "two"))
        expect_status(page, "completed")
        assert installed.engine().environ()["PYTHONPATH"].startswith(str(site))
        page.close()


def test_streamlit_run_starts_the_same_dashboard_and_its_engine_goes_with_it(browser, tmp_path):
    command = (
        sys.executable,
        "-m",
        "streamlit",
        "run",
        ROOT / "dashboard" / "app.py",
        "--server.headless=true",
        "--server.port",
    )
    with Dashboard(tmp_path, command) as plain:
        page = browser.new_page()
        page.goto(f"{plain.url}/runs")
        expect(page.get_by_text("No runs yet")).to_be_visible()
        page.close()
        engine = plain.engine()
    wait_until(lambda: not engine.is_running() or engine.status() == "zombie")
