"""The slides of a run in which people took part."""

from dataclasses import replace

from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.reports.talks.as_html import slide_html
from tests.support import takeover
from tests.talks.test_slides import slides_of

BOTH_POLLS = {"first": {"@1 ash": 2}, "latest": {"@2 ash": 2, "@1 cedar": 1}}


def talk_on(table, **inquiries):
    return slides_of(replace(table.state, inquiries=Inquiries(**inquiries)), has_phones=True)


def test_an_agents_reply_is_formatted_and_its_html_stays_text():
    reply = "I had **two** reasons.\n\n| Case | Value |\n|---|---|\n| Keeps | 18 |\n\n<img src=x onerror=alert(1)>"
    asked = Interview(id="i", agent="ash", moment=1, after_notes=1, question="Why?", reply=reply, status="done")
    html = slide_html(talk_on(takeover.with_the_note(), asked=(asked,))["interviews"])
    assert "<strong>two</strong>" in html and "<table" in html and "<img" not in html
