"""What the MCP specification asks of a client, on the wire."""

import asyncio
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import types
from starlette.background import BackgroundTask
from starlette.responses import Response

from massgen_core import run
from massgen_core.config.tools import McpServer
from massgen_core.tools.results import text_of
from massgen_core.tools.servers import ServerPool
from massgen_core.tools.tool import ToolError
from tests.support import mcp_server, sdk_server
from tests.support.sdk_server import OverHttp
from tests.support.tooling import equipped, trial_server, using

BOTH_PROTOCOLS = pytest.mark.parametrize("has_sessions", [True, False], ids=["2025", "2026"])


@asynccontextmanager
async def connected(config, **settings):
    pool = ServerPool()
    try:
        yield pool.take(McpServer(**config, **settings), {})
    finally:
        await pool.close()


async def tools_of(shared):
    return {tool.other_names[0]: tool for tool in (await shared.offer("office")).tools}


def called(http, tool, before=lambda: None, timeout=60, **arguments):
    """Gives the result's text, or the error. `before` happens between the listing and the call."""

    async def call():
        async with connected(http.config, timeout=timeout) as shared:
            tools = await tools_of(shared)
            await asyncio.to_thread(before)
            return (await tools[tool].call(arguments)).text

    try:
        return asyncio.run(call())
    except ToolError as error:
        return error


@BOTH_PROTOCOLS
def test_after_a_restart_a_write_is_sent_in_a_new_session_and_made_once(has_sessions):
    with OverHttp(has_sessions) as http:
        assert called(http, "send_email", http.restart, text="Hello") == "Sent."
        assert http.sent == ["Hello"] and http.requests.count("initialize") == 2 * has_sessions


def test_a_session_that_is_refused_with_400_is_renewed_too():
    with OverHttp() as http:
        http.refusals["tools/call"] = [Response("Bad Request: No valid session ID provided", 400)]
        assert called(http, "send_email", text="Hello") == "Sent." and http.requests.count("initialize") == 2


def test_calls_that_lose_their_session_together_share_one_new_session():
    async def calls():
        async with connected(http.config) as shared:
            lookup = (await tools_of(shared))["lookup"]
            await asyncio.to_thread(http.restart)
            return {each.text for each in await asyncio.gather(*(lookup.call({}) for _ in range(8)))}

    with OverHttp() as http:
        assert asyncio.run(calls()) == {"It is 09:41."} and http.requests.count("initialize") == 2


@BOTH_PROTOCOLS
def test_a_later_run_sees_the_tools_of_a_restarted_server(has_sessions):
    async def two_runs():
        async with connected(http.config) as shared:
            before = await tools_of(shared)
            await shared.release(at_once=False)
            await asyncio.to_thread(http.restart, lookup_marks=None)
            shared.take()
            return before["lookup"].conduct, (await tools_of(shared))["lookup"].conduct

    with OverHttp(has_sessions) as http:
        assert asyncio.run(two_runs()) == ("reads", "unmarked")


@BOTH_PROTOCOLS
def test_a_tool_that_has_lost_its_mark_in_a_restart_is_not_called(has_sessions):
    with OverHttp(has_sessions) as http:
        assert "no longer offers lookup" in str(called(http, "lookup", lambda: http.restart(lookup_marks=None)))


@BOTH_PROTOCOLS
@pytest.mark.parametrize("method", ["initialize", "server/discover", "tools/list", "tools/call"])
def test_a_request_is_sent_again_after_429(has_sessions, method):
    with OverHttp(has_sessions) as http:
        http.refusals[method] = [Response(status_code=429, headers={"retry-after": "0"})] * 2
        assert called(http, "send_email", text="Hello") == "Sent." and http.sent == ["Hello"]


@pytest.mark.parametrize(
    ("refusal", "cause", "is_unknown"),
    [
        (Response(status_code=429, headers={"retry-after": "3600"}), "a wait of 3600 s", False),
        (Response(status_code=429, headers={"retry-after": "Fri, 31 Dec 2100 23:59:59 GMT"}), "HTTP 429", False),
        (Response(status_code=401), "HTTP 401", False),
        (Response("<h1>Too large</h1>", 413), "HTTP 413", False),
        (Response(status_code=502), "error response", True),
    ],
)
def test_a_refused_write_was_not_made_and_one_that_met_a_fault_may_have_been(refusal, cause, is_unknown):
    with OverHttp() as http:
        http.refusals["tools/call"] = [refusal]
        error = called(http, "send_email", text="Hello")
        assert cause in str(error) and (error.is_unknown, http.requests.count("tools/call")) == (is_unknown, 1)


def test_a_write_may_have_been_made_if_the_server_went_down_after_taking_it_but_not_if_before():
    with OverHttp() as http:
        resumable = "id: 1\nretry: 500\ndata:\n\n"
        taken = Response(resumable, media_type="text/event-stream", background=BackgroundTask(http.go_down))
        http.refusals["tools/call"] = [taken]
        assert called(http, "send_email", text="Hello").is_unknown
    with OverHttp() as http:
        error = called(http, "send_email", http.__exit__, text="Hello")
        assert "Nothing answers" in str(error) and not error.is_unknown


@pytest.mark.parametrize("settings", [{}, {"json_response": True}, {"has_sessions": False}])
def test_a_reply_is_read_up_to_its_limit(settings):
    with OverHttp(**settings) as http:
        assert called(http, "large", size=1_200_000) == "x" * 1_200_000
        assert isinstance(called(http, "large", size=8_100_000), ToolError)


def test_structured_data_is_given_beside_a_summary_and_never_twice():
    with OverHttp() as http:
        assert called(http, "sales") == 'Found 1 row.\n{"Hull": 412}'
        assert called(http, "rooms").count("seats") == 2 and called(http, "lookup") == "It is 09:41."


@pytest.mark.parametrize(
    ("texts", "data", "expected"),
    [
        (['{\n "b": 2, "a": "\\u00e9"}'], {"a": "é", "b": 2}, '{\n "b": 2, "a": "\\u00e9"}'),
        (["Two", '{"a": 1}'], {"a": 1}, 'Two\n{"a": 1}'),
        (['{"a": 1}'], {"a": 1, "b": 2}, '{"a": 1}\n{"a": 1, "b": 2}'),
        (["12"], {"result": "12"}, "12"),
        ([""], {"rows": []}, '{"rows": []}'),
        ([], None, "It replied with nothing."),
    ],
)
def test_a_copy_of_the_data_is_known_however_it_is_laid_out(texts, data, expected):
    content = [types.TextContent(text=text) for text in texts]
    assert text_of(types.CallToolResult(content=content, structured_content=data)) == expected


@pytest.mark.parametrize("paging", ["empty-page", "empty-cursor", "empty-cursor-restarts", "empty-cursor-is-refused"])
def test_every_page_of_tools_is_read_once(paging):
    async def names():
        async with connected(trial_server(f"--{paging}")) as shared:
            return [tool.other_names[0] for tool in (await shared.offer("trial")).tools]

    assert asyncio.run(names()) == mcp_server.TOOLS


def test_a_tool_without_a_schema_costs_no_tool_and_a_result_without_content_keeps_its_data():
    async def use():
        async with connected(trial_server("--careless")) as shared:
            tools = await tools_of(shared)
            return list(tools), (await tools["echo"].call({})).text

    assert asyncio.run(use()) == (mcp_server.TOOLS, '{"rows": 2}')


@pytest.mark.parametrize("transport", ["2025", "2026", "stdio"])
def test_a_changed_list_brings_new_tools_and_withdraws_one_that_lost_its_mark(server, transport):
    # A notice of the change has a stream of its own, so a call in between gives it the time to arrive.
    server.script = using(*((f"mcp__office__{name}", {}) for name in ("rooms", "upgrade", "rooms", "clock", "lookup")))
    with OverHttp(has_sessions=transport == "2025") as http:
        stdio = {"name": "office", "command": sys.executable, "args": [sdk_server.__file__]}
        team = equipped(server.team("one"), mcp_servers=[stdio if transport == "stdio" else http.config])
        record = run("Go.", team, allow_tools=True)
    first, last = server.seen[0], server.seen[-1]
    assert set(first.offered) ^ set(last.offered) == {"mcp__office__lookup", "mcp__office__clock"}
    assert [call.ok for call in record.tool_calls] == [True, True, True, True, False]


@BOTH_PROTOCOLS
def test_a_servers_instructions_reach_those_who_write_and_no_voter(server, has_sessions):
    with OverHttp(has_sessions) as http:
        run("Go.", equipped(server.team("one", "two"), mcp_servers=[http.config]), allow_tools=True)
    told = {seen.purpose for seen in server.seen if "day, month, year" in str(seen.body["messages"])}
    assert told == {"answer", "present"}
