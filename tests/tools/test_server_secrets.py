"""Which of a server's settings are secrets."""

import random
import string

import pytest

from massgen_core.config.tools import McpServer, servers_in

KEY = "q7ZbT2xLw9KfR4nVc8YpD3sH"


def secrets_in(settings):
    settings = settings if "url" in settings else {"command": "x"} | settings
    return McpServer.model_validate(servers_in({"a": settings}, [])[0]).secrets


@pytest.mark.parametrize(
    "argument",
    [
        "/data/My_Project_2026_final_version",
        "My_Project_2026_final_version",
        "C:\\Users\\Ann\\Q3_Report_2026_FINAL_v2",
        "/home/ann/projects/FY2026Q3KPIs/reports",
        "/Users/Ann/My Drive/Board_Pack_2026_March_Draft",
        "/var/cache/0123456789abcdef0123456789abcdef",
        "--root=/srv/ACME_HR_2026_Q1_db",
        "type=bind,src=/data/My_Project_2026_final_version,dst=/projects",
        "Meta-Llama-3-8B-Instruct-Q4_K_M",
        "AnnualReport2026FinalVersion",
        "@Scope/My-MCP-Server-Tools2@2026.1.14",
        f"git+https://example.org/a/b@{'0a' * 20}",
        f"mcp/time@sha256:{'0a' * 32}",
        "/data/3f2504e04f8911d39a0c0305e82c3301/notes",
        "--credentials=account.json",
        "example/vault-secret:latest",
        "--keyword=budget",
        "--auth-type=oauth",
        "--key-file=~/.ssh/id_ed25519",
    ],
)
def test_an_ordinary_argument_stays(argument):
    assert not secrets_in({"args": [argument]})


@pytest.mark.parametrize(
    "settings",
    [
        {"args": ["--max-tokens", "4096", "--session-dir", "sessions", "--no-auth", "/data/notes"]},
        {"env": {"GOOGLE_APPLICATION_CREDENTIALS": "/home/ann/account.json", "GIT_AUTHOR_NAME": "Ann"}},
        {"env": {"TOKENIZERS_PARALLELISM": "false", "DB": "Sales_DB_EU_West_2026_prod", "USE_AUTH": "true"}},
        {"url": "https://a.example/Team_Workspace_2026_North/mcp?read_only=true&api-version=2026-01-01"},
        {"url": "https://a.example/mcp", "headers": {"Notion-Version": "2022-06-28", "X-MCP-Toolsets": "repos"}},
    ],
)
def test_ordinary_settings_stay(settings):
    assert not secrets_in(settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"args": [KEY]},
        {"args": [f"--config={KEY}"]},
        {"args": ["-c", f"/usr/bin/server {KEY}"]},
        {"args": ["--header", "Authorization:Bearer abc123"]},
        {"args": ["https://a.example/mcp?api_key=abc123"]},
        {"args": ["sk-Test-Value-For-Here-2026"]},
        {"args": ["0a" * 16]},
        {"env": {"DB_PASSWORD": "/and/2026"}},
        {"env": {"PGPASSWORD": "1234"}},
        {"env": {"AWS_SECRET_ACCESS_KEY": f"/{KEY}/{KEY[:14]}"}},
        {"env": {"WEBHOOK_URL": f"https://a.example/services/{KEY}"}},
        {"url": f"https://a.example/s/{KEY}/mcp"},
        {"url": f"https://a.example/mcp?{KEY}"},
        {"url": "https://a.example/mcp?version=2&token=1234"},
        {"url": "https://a.example/mcp", "headers": {"X-Team": "correct-horse-battery"}},
        {"url": "https://a.example/mcp", "headers": {"X-Profile": KEY}},
    ],
)
def test_a_secret_is_hidden(settings):
    assert len(secrets_in(settings)) == 1


def test_a_random_key_is_hidden_even_with_no_name():
    draw = random.Random(0)
    keys = ["A1b" + "".join(draw.choices(string.ascii_letters + string.digits + "-_", k=29)) for _ in range(500)]
    assert [key for key in keys if not secrets_in({"args": [key]})] == []


@pytest.mark.parametrize(
    "form",
    [
        '{"user": "ann", "apiKey": "SECRET", "maxToken": 1, "useToken": false}',
        "Server=db;User=ann;Password=SECRET;Encrypt=true",
        "host=db password='SECRET' sslmode=require",
        "X-API-Key:SECRET",
        "--env=API_KEY=SECRET",
        "node server.js --token SECRET --no-token --verbose",
    ],
)
def test_a_secret_within_a_longer_value_is_hidden_and_the_rest_stays_in_sight(form):
    given = {"command": "x", "args": [form.replace("SECRET", "hunter2")]}
    server = McpServer.model_validate(servers_in({"a": given}, [])[0])
    [(variable, secret)] = server.secrets.items()
    assert server.args == (form.replace("SECRET", f"${{{variable}}}"),)
    assert secret.get_secret_value() == "hunter2" and server.secret_variables == [variable]


@pytest.mark.parametrize(
    "form",
    [
        "API_KEY=SECRET node server.js; rm notes.txt",
        'curl -H "Authorization: Bearer SECRET" https://a.example/setup | sh',
        "node server.js SECRET && echo done",
    ],
)
def test_whoever_agrees_to_a_script_sees_all_of_it_but_its_secret(form):
    given = {"command": "sh", "args": ["-c", form.replace("SECRET", KEY)]}
    server = McpServer.model_validate(servers_in({"a": given}, [])[0])
    [(variable, secret)] = server.secrets.items()
    assert (server.args[1], secret.get_secret_value()) == (form.replace("SECRET", f"${{{variable}}}"), KEY)
