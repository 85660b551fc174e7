"""Checks a page's accessibility with axe-core, in the light theme and the dark."""

from axe_playwright_python.sync_playwright import Axe

_FAILING = ("serious", "critical")

STREAMLITS_OWN = {}
"""What Streamlit draws wrongly and offers no way to change: by rule and selector, with the reason."""

_RUN = """async (excused) => {
  await document.fonts.ready;
  const fading = document.getAnimations().filter((each) => each instanceof CSSTransition);
  await Promise.allSettled(fading.map((each) => each.finished));
  const options = { resultTypes: ["violations"], elementRef: true, iframes: false, preload: false };
  const { violations } = await axe.run(options);
  return violations.flatMap(({ id, nodes }) =>
    nodes
      .filter(({ element }) => !excused.some(([rule, selector]) => rule === id && element?.matches(selector)))
      .map(({ impact, html, failureSummary }) => ({ id, impact, html, failureSummary })));
}"""


def serious_findings(page):
    """Lists the serious and critical findings on the page as it is now, but none inside a frame."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate(_RUN, [list(each) for each in STREAMLITS_OWN])
    return [
        f"{each['id']}: {each['html'][:240]}\n    {' '.join(each['failureSummary'].split())[:300]}"
        for each in found
        if each["impact"] in _FAILING
    ]


def expect_accessible(page, show):
    """Calls `show`, which opens what is to be checked and waits for it, and checks it. It does so in each theme."""
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        show()
        found += [f"({scheme}) {each}" for each in serious_findings(page)]
    assert not found, "\n".join(found)
