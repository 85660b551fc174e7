"""What we rely on that Streamlit does not promise. After an upgrade, a failure here names what has changed.

`test_reruns.py` and `test_containment.py` cover the order of reruns, `requested_page` and `rerun_after_error`.
"""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import streamlit
from playwright.sync_api import expect

from massgen_core.transfer.recordings import recordings
from tests.support.dashboard import Dashboard
from tests.support.processes import ROOT

DASHBOARD = ROOT / "dashboard"
PUBLIC_MODULES = {"streamlit", "streamlit.typing"}
NAME_IN_STREAMLITS_PAGE = re.compile(r"""(?<=[."'])st[A-Z]\w+""")

CHECKS = {
    "import_without_plotly": """
internals.import_without_plotly()
assert "streamlit" in sys.modules and "plotly" not in sys.modules, "Streamlit has imported Plotly all the same"
import plotly
""",
    "deliver_every_drawing": """
from types import SimpleNamespace
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
def left_after_a_rerun_of(fragments):
    session = SimpleNamespace(_browser_queue=ForwardMsgQueue())
    for place, fragment in enumerate(["outer", "inner"]):
        drawn = ForwardMsg()
        drawn.delta.fragment_id = fragment
        drawn.metadata.delta_path[:] = [0, place]
        session._browser_queue.enqueue(drawn)
    AppSession._clear_queue(session, fragments)
    return [each.delta.fragment_id for each in session._browser_queue.flush()]
assert left_after_a_rerun_of(["outer"]) == ["inner"], "Streamlit no longer drops only the outer fragment's drawing"
internals.deliver_every_drawing()
assert (left_after_a_rerun_of(["outer"]), left_after_a_rerun_of(None)) == (["outer", "inner"], [])
""",
    "skip_component_scan": """
from streamlit.components.v2 import manifest_scanner
from streamlit.components.v2.component_manager import BidiComponentManager
listed, real = [], importlib.metadata.distributions
importlib.metadata.distributions = lambda **options: listed.append(True) or []
BidiComponentManager().discover_and_register_components(start_file_watching=False)
assert listed, "Streamlit no longer scans the installed packages this way"
listed.clear()
internals.skip_component_scan()
BidiComponentManager().discover_and_register_components(start_file_watching=False)
assert not listed, "Replacing scan_component_manifests no longer stops the scan"
""",
    "stop_printing_exceptions": """
from streamlit import error_util
internals.stop_printing_exceptions()
error_util.handle_user_script_exception(ValueError("Printed"), lambda error: True)
""",
    "component_data": """
from streamlit.testing.v1 import AppTest
page = AppTest.from_string("from dashboard import components; components.sheet('a', 'Text')", default_timeout=60).run()
assert not page.exception, page.exception
assert "pandas" not in sys.modules, "Streamlit now imports pandas for a component's bytes too"
""",
}


def scripts_and_styles(*folders):
    return [file for folder in folders for file in folder.rglob("*") if file.suffix in (".js", ".css")]


@pytest.mark.parametrize("function", CHECKS)
def test_a_use_of_streamlits_python_still_has_its_effect(function):
    code = f"import importlib.metadata, sys\nfrom dashboard import streamlit_internals as internals\n{CHECKS[function]}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "Printed" not in result.stdout + result.stderr


def test_streamlit_knows_every_setting_that_we_give_it():
    def names(table, prefix=""):
        for name, value in table.items():
            if isinstance(value, dict):
                yield from names(value, f"{prefix}{name}.")
            else:
                yield prefix + name

    given = set(names(tomllib.loads((DASHBOARD / ".streamlit/config.toml").read_text())))
    assert given - set(streamlit.config.get_config_options()) == set()


def test_streamlits_page_still_has_every_element_that_our_scripts_and_styles_name():
    theirs = "".join(file.read_text("utf-8") for file in Path(streamlit.__file__).parent.glob("static/**/*.js"))
    ours = "".join(file.read_text("utf-8") for file in scripts_and_styles(DASHBOARD, ROOT / "massgen_core"))
    named = set(NAME_IN_STREAMLITS_PAGE.findall(ours))
    assert "stMain" in named
    assert named - set(re.findall(r"\bst[A-Z]\w+", theirs)) == set()


def test_only_the_three_files_for_them_use_streamlits_internals():
    users = {file.name for file in scripts_and_styles(DASHBOARD) if NAME_IN_STREAMLITS_PAGE.search(file.read_text())}
    for file in DASHBOARD.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            modules = []
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                modules = [node.module]
            if any(module.startswith("streamlit") and module not in PUBLIC_MODULES for module in modules):
                users.add(file.name)
    assert users == {"streamlit_internals.py", "streamlit.js", "streamlit.css"}


def test_our_script_still_sets_the_icon_hides_itself_and_follows_a_link_without_a_reload(page):
    page.goto("/")
    expect(page.locator('link[rel~="icon"]')).to_have_attribute("href", "/live/icon.svg")
    expect(page.locator(".st-key-unseen-page")).to_have_count(1)
    assert page.evaluate("document.querySelector('.st-key-unseen-page').checkVisibility()") is False
    page.evaluate("window.notReloaded = true")
    page.locator(".mg-recordings a").last.click()
    expect(page.locator(".mg-card").first).to_be_visible()
    assert list(recordings())[-1] in page.url
    assert page.evaluate("window.notReloaded")
    assert page.evaluate("document.querySelector('.stMain').scrollTop") == 0


def test_a_page_whose_dashboard_has_stopped_names_our_command(browser, tmp_path):
    with Dashboard(tmp_path) as stopping:
        page = browser.new_page()
        page.goto(f"{stopping.url}/runs")
        expect(page.get_by_text("No runs yet")).to_be_visible()
        expect(page.locator('link[rel~="icon"]')).to_have_attribute("href", "/live/icon.svg")  # our script has loaded
    expect(page.get_by_role("dialog")).to_contain_text("massgen dashboard")
    expect(page.get_by_role("dialog")).not_to_contain_text("Streamlit")
    page.close()
