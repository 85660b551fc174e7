"""How our JavaScript modules reach the browser."""

from pathlib import Path

from massgen_core import run
from massgen_core.render.html.scripts import packed_script
from tests.support.dashboard import import_module
from tests.support.processes import massgen

OVERTAKE_A_DRAWING = """() => {
  const seen = [];
  const draw = component("body", class { show = ({ text }) => seen.push(text); close = () => seen.push("closed"); });
  const cleanUps = ["first", "second"].map((text) =>
    draw({ data: new TextEncoder().encode(JSON.stringify({ text })), parentElement: document }));
  cleanUps[0]();
  seen.push("still open");
  cleanUps[1]();
  return seen;
}"""


def test_scripts_in_one_page_share_a_module_whatever_its_text(page, tmp_path):
    text = "</script> <!-- 100% #1 ✓ 𝑥"
    (tmp_path / "inner").mkdir()
    (tmp_path / "shared.js").write_text(f'export const seen = ["{text}"]; // no line break', encoding="utf-8")
    (tmp_path / "one.js").write_text('import { seen } from "./shared.js";\nseen.push("one");\n')
    (tmp_path / "inner/two.js").write_text(
        'import "../one.js";\nimport {\n  seen,\n} from "../shared.js";\nexport { seen };'
    )
    one, two = (packed_script(tmp_path / name) for name in ("one.js", "inner/two.js"))
    page.set_content(f"<script>{one}</script><script>window.two = {two}</script>")
    assert page.evaluate("async () => (await two).seen") == [text, "one"]


def test_a_component_outlives_the_clean_up_of_a_drawing_that_was_overtaken(page):
    import_module(page, "streamlit.js")
    assert page.evaluate(OVERTAKE_A_DRAWING) == ["first", "second", "still open", "closed"]


def test_an_exported_file_runs_its_own_modules_and_no_other_script(browser, server):
    run_id = run("Tell a story.", server.team("ash", "birch")).id
    assert massgen("export", run_id, "--format", "html", "-o", "case.html").returncode == 0
    file, code = Path("case.html").absolute(), "window.ran=1"
    planted = f'<script>{code}</script><script src="data:,{code}"></script><img src=x onerror="{code}">'
    planted += f'<script type="module" src="data:text/javascript,{code}"></script>'
    file.write_text(file.read_text("utf-8").replace("<noscript>", f"{planted}<noscript>"), "utf-8")
    page = browser.new_page(offline=True)
    page.goto(file.as_uri())
    page.wait_for_selector("body[data-ready] .mg-demo .mg-card", state="attached")
    assert page.evaluate("window.ran") is None
    page.close()
