import json

import pytest

from massgen_core.config.examples import example_names
from massgen_core.config.loading import load_config, parse_config, to_yaml
from massgen_core.errors import ConfigError
from tests.support.processes import upstream

CLEAN = "agents:\n  - id: one\n    backend:\n      type: openai\n      model: gpt-4o\n      temperature: 0.5\n"


def parse(text, name="team.yaml"):
    return parse_config(text if isinstance(text, bytes) else text.encode(), name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "# My team\n\n---\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("agents", "Agents").replace("type: openai", "Type: OpenAI").replace("0.5", '"0.5"'),
        CLEAN + "  -\norchestrator:\n",
        "agent: {id: one, backend: {type: openai, model: gpt-4o, temperature: .5}}",
        json.dumps(
            {"agents": [{"id": "one", "backend": {"type": "openai", "model": "gpt-4o", "temperature": 0.5}}]},
            indent="\t",
        ),
    ],
)
def test_a_config_as_people_save_it_gives_the_same_team(text):
    assert parse(text) == parse(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no team in it"),
        ("- one\n- two", "has no team in it"),
        ("agents: []", "no list of agents"),
        ("agents:\n\t- id: one", "line 2: not valid YAML.*indented with a tab"),
        (f"```yaml\n{CLEAN}```", "line 1.*Remove the ``` lines"),
        (CLEAN.replace("id: ", "id:\u00a0"), "no-break space"),
        (CLEAN.replace("openai", "opnai"), r"line 4 \(agents\[1\].backend.type\).*Did you mean “openai”"),
        (CLEAN.replace("openai", "claude_code"), "“claude_code” has no model API.*type: claude"),
        (CLEAN.replace("      model: gpt-4o\n", ""), r"line 3 \(agents\[1\].backend.model\): missing"),
        (CLEAN.replace("0.5", "0,5"), "line 6.*decimal point"),
        (CLEAN.replace("openai", "chatcompletion"), "needs a base_url"),
        (CLEAN + "      base_url: localhost:8000", "must be a web address"),
        (CLEAN + "      base_url: http://me:hunter2@localhost", "cannot hold a password"),
        (CLEAN + CLEAN.removeprefix("agents:\n"), "two agents have the id “one”"),
        (CLEAN + "    id: two\n", "line 7: “id” is already set on line 2"),
        (CLEAN + "orchestrator: {max_rounds: 11}", "max_rounds.*less than or equal to 10"),
        (CLEAN + "orchestrator: {min_rounds: 3, max_rounds: 2}", "Raise max_rounds"),
        ("agents: [" + "{backend: {model: gpt-4o}}," * 65 + "]", "65 agents; the limit is 64"),
        ("agents: [gpt-4o]", "should hold “key: value” settings"),
        (CLEAN + "#" * 1_000_000, "larger than the limit"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 30)),
            "aliases are expanded",
        ),
        ("agents: &loop [*loop]", "aliases are expanded"),
        ("[" * 100_000, "nesting depth"),
        ("name: Caf\xe9".encode("cp1252"), "not UTF-8"),
        ("agents: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_config_names_the_place_and_the_fix(text, message):
    with pytest.raises(ConfigError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "rest", ['api_key: "sk-planted-1234', "api_key: [sk-planted-1234]", "base_url: http://a:sk-planted-1234@b"]
)
def test_an_error_never_quotes_a_key(rest):
    with pytest.raises(ConfigError) as raised:
        parse(f"{CLEAN}      {rest}")
    assert "planted" not in str(raised.value)


def test_unknown_keys_are_named_and_a_missing_capability_gets_one_warning():
    agent = "  - backend: {type: claude, model: x, temprature: 1, cwd: work, enable_mcp_command_line: true}\n"
    config = parse(f"agents:\n{agent}{agent}ui: {{display_type: simple}}")
    assert [agent.id for agent in config.team.agents] == ["agent1", "agent2"]
    for capability in ("Shell commands", "Writable workspaces"):
        assert sum(capability in warning for warning in config.warnings) == 1
    assert "Did you mean “temperature”?" in config.warnings[0]
    assert config.warnings[-1].endswith("ignored: ui.")


def test_variables_are_expanded_but_a_secret_only_into_the_key(monkeypatch):
    monkeypatch.setenv("MODEL", "gpt-4o")
    monkeypatch.setenv("MY_KEY", "sk-planted-1234")
    config = parse("agent:\n  system_message: ${MY_KEY}\n  backend:\n    model: ${MODEL}\n    api_key: ${MY_KEY}")
    backend = config.team.agents[0].backend
    assert (backend.model, backend.api_key_env) == ("gpt-4o", "MY_KEY")
    assert "planted" not in config.team.model_dump_json()


@pytest.mark.parametrize("name", example_names())
def test_every_packaged_team_loads_cleanly_and_survives_saving(name):
    config = load_config(name)
    assert config.warnings == () and config.team.name and config.team.description
    assert parse(to_yaml(config.team)).team == config.team


def test_saving_leaves_the_key_out():
    assert "planted" not in to_yaml(parse(CLEAN + "      api_key: sk-planted-1234").team)


def test_a_unique_part_of_an_examples_name_is_enough():
    assert load_config("@examples/gpt5_nano") == load_config("@examples/providers/openai/gpt5_nano")
    with pytest.raises(ConfigError, match="matches several"):
        load_config("@examples/teams")


def test_massgens_own_configs_load_or_are_refused_by_name():
    refused, capabilities = {}, {}
    for path in upstream("massgen/configs").rglob("*.yaml"):
        try:
            capabilities[path.stem] = [
                w.split(" are not")[0] for w in load_config(path).warnings if "without them" in w
            ]
        except ConfigError as error:
            refused[path.stem] = str(error)
    assert list(refused) == ["five_agents_weather_mcp_test"] and "claude_code" in refused[next(iter(refused))]
    assert {name: found for name, found in capabilities.items() if found} == {
        "single_gpt5nano_image_understanding": ["Uploads named in a config"],
    }


def test_nested_capabilities_are_found_unless_they_are_switched_off():
    config = parse(
        CLEAN
        + "memory: {enabled: false}\norchestrator:\n  coordination: {enable_subagents: true}\n"
        + "  timeout: {orchestrator_timeout_seconds: 5}"
    )
    assert [warning.split(" ")[0] for warning in config.warnings] == ["Subagents", "These"]
    assert config.team.timeout_settings.orchestrator_timeout_seconds == 5


@pytest.mark.parametrize(
    ("text", "cause"), [('// mine\n{"agents": []}', "no comments"), ('{"agents": [],\n}', "comma"), ("", "is empty")]
)
def test_a_slip_in_json_is_named(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse(text, "team.json")
