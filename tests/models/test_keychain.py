"""Keys that are remembered in the system's keychain."""

import pytest
from keyring.backends.chainer import ChainerBackend

from massgen_core import run
from massgen_core.config import keychain as remembered
from massgen_core.config.keychain import KeychainError, KeySlot
from massgen_core.config.loading import load_config
from massgen_core.config.schema import Backend
from massgen_core.errors import MissingKeyError, StoreError
from massgen_core.logfile import log, log_path
from massgen_core.models.routing import key_slots, missing_key
from massgen_core.teams.keys import keys_for
from tests.support import scenes
from tests.support.keychain import StandIn, using
from tests.support.processes import massgen, saved, stored_bytes, wait_until
from tests.support.wire import Say

KEY = "kept-in-the-keychain-4711"
OPENAI = KeySlot(variable="OPENAI_API_KEY", recipient="OpenAI")


def team_on(**backend):
    return load_config({"agent": {"id": "one", "backend": {"model": "gpt-6-luna", **backend}}}).team


def keyed(server):
    """A team whose server's key is remembered."""
    team = server.team("one", "two")
    for agent in team["agents"]:
        agent["backend"]["api_key_env"] = "LAB_KEY"
    remembered.remember(key_slots(Backend(**team["agents"][0]["backend"]))[0], KEY)
    return team


def test_a_remembered_key_serves_python_and_the_command_line_and_is_in_no_file_of_ours(server, keychain, home):
    team = keyed(server)
    server.script = scenes.with_exceptions(present=Say(status=401, error=f"Bad key {KEY}"))
    assert run("Hi", team).status == "completed"
    done = massgen("--config", saved(team), "Hi")
    assert done.returncode == 0
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}
    assert KEY not in done.stdout + done.stderr and KEY.encode() not in stored_bytes(home)


def test_it_is_removed_from_a_prompt_and_the_log_even_where_it_is_not_in_use(server, keychain, home):
    remembered.remember(OPENAI, KEY)
    assert run(f"Is {KEY} mine?", server.team("one")).prompt == "Is [key] mine?"
    log(f"Saw {KEY}")
    assert "Saw [key]" in log_path().read_text()
    assert KEY not in str([(seen.headers, seen.body) for seen in server.seen])
    assert KEY.encode() not in stored_bytes(home)


@pytest.mark.parametrize(
    "backend", [{"type": "openai"}, {}, {"type": "chatcompletion", "base_url": "https://api.openai.com/v1"}]
)
def test_a_providers_key_goes_to_that_provider(keychain, backend):
    remembered.remember(OPENAI, KEY)
    assert keys_for(team_on(**backend), {}) == {"one": KEY}


@pytest.mark.parametrize(
    "backend",
    [
        {"type": "openai", "base_url": "https://gateway.example/v1"},
        {"type": "openai", "base_url": "http://api.openai.com/v1"},
        {"type": "vllm", "api_key_env": "OPENAI_API_KEY"},
        {"type": "claude", "api_key_env": "OPENAI_API_KEY"},
    ],
)
def test_it_goes_nowhere_else_whatever_a_config_says(keychain, backend):
    remembered.remember(OPENAI, KEY)
    with pytest.raises(MissingKeyError, match="OPENAI_API_KEY"):
        keys_for(team_on(**backend), {})


def test_a_servers_key_does_not_go_to_another_port(keychain):
    first, second = (team_on(type="vllm", base_url=f"http://lab:{port}", api_key_env="LAB_KEY") for port in (1, 2))
    remembered.remember(key_slots(first.agents[0].backend)[0], KEY)
    assert keys_for(first, {}) == {"one": KEY}
    assert missing_key(second.agents[0].backend, {}) == "LAB_KEY"


def test_a_pasted_key_and_the_environments_come_first(keychain, monkeypatch):
    remembered.remember(OPENAI, KEY)
    assert keys_for(team_on(type="openai"), {"OPENAI_API_KEY": "pasted"}) == {"one": "pasted"}
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    assert keys_for(team_on(type="openai"), {}) == {"one": "from-the-environment"}


def test_a_key_that_is_replaced_or_forgotten_elsewhere_is_so_here_too(keychain):
    team = team_on(type="openai")
    remembered.remember(OPENAI, "the-first-of-two")
    assert keys_for(team, {}) == {"one": "the-first-of-two"}
    remembered.remember(OPENAI, KEY)
    assert keys_for(team, {}) == {"one": KEY}
    assert massgen("--list-saved").stdout == "In the keychain: OPENAI_API_KEY for OpenAI\n"
    assert massgen("--forget-keys").stdout == "Forgot OPENAI_API_KEY for OpenAI.\n"
    assert keychain.held() == []
    with pytest.raises(MissingKeyError):
        keys_for(team, {})


def test_someone_who_remembered_nothing_never_meets_the_keychain(server, keychain):
    keychain.be("locked")
    assert run("Hi", server.team("one")).status == "completed"
    assert massgen("--config", "@examples/teams/openai", "Hi").returncode == 1
    assert massgen("--forget-keys").stdout == "No key is remembered.\n"
    assert keychain.times_asked() == 0


def test_a_locked_keychain_is_asked_once_for_a_team_and_again_at_the_next_try(keychain):
    remembered.remember(OPENAI, KEY)
    team, before = load_config("@examples/teams/openai").team, keychain.times_asked()
    keychain.be("locked")
    assert missing_key(team.agents[0].backend, {}) is None
    with pytest.raises(MissingKeyError, match="If it is locked, unlock it"):
        keys_for(team, {})
    assert remembered.all_keys() == []
    assert keychain.times_asked() == before + 1
    assert missing_key(team.agents[0].backend, {}) == "OPENAI_API_KEY"  # so a page offers its field
    keychain.be("open")
    assert set(keys_for(team, {}).values()) == {KEY}


def test_a_keychain_that_waits_for_a_password_is_given_up_on_and_its_late_answer_is_used(keychain, monkeypatch):
    remembered.remember(OPENAI, KEY)
    monkeypatch.setattr(remembered, "UNLOCKING_S", 0.05)
    keychain.be("prompting")
    with pytest.raises(MissingKeyError, match="unlock it"):
        keys_for(team_on(type="openai"), {})
    keychain.be("open")
    assert wait_until(remembered.all_keys) == [KEY]
    assert keys_for(team_on(type="openai"), {}) == {"one": KEY}


def test_a_key_that_could_not_be_deleted_is_not_called_forgotten(keychain):
    remembered.remember(OPENAI, KEY)
    keychain.be("locked")
    with pytest.raises(KeychainError, match="may still be in it"):
        remembered.forget(OPENAI)
    assert remembered.remembered() == [OPENAI]


def test_a_key_that_was_deleted_in_the_systems_own_program_can_still_be_forgotten(keychain):
    remembered.remember(OPENAI, KEY)
    keychain.entry(remembered.SERVICE, str(OPENAI)).unlink()
    remembered.forget(OPENAI)
    assert remembered.remembered() == []


def test_a_key_that_cannot_be_listed_is_taken_out_again(keychain, home):
    home.write_text("A file stands where the data folder should.")
    with pytest.raises(StoreError):
        remembered.remember(OPENAI, KEY)
    assert keychain.held() == []


def test_with_no_keychain_the_advice_is_a_dotenv_file(home):
    assert wait_until(remembered.is_absent)
    with pytest.raises(KeychainError, match=r"no keychain.*OPENAI_API_KEY=….*\.env"):
        remembered.remember(OPENAI, KEY)
    assert not home.exists()


class AdvisedAgainst(StandIn):
    priority = 0.5


class InAFile(StandIn):
    priority = 9
    file_path = "keyring_pass.cfg"


@pytest.mark.parametrize("backend", [AdvisedAgainst, InAFile])
def test_a_keychain_that_is_only_a_file_is_refused_even_behind_others(keychain, backend):
    chain = type("Chain", (ChainerBackend,), {"backends": [backend()]})
    for offered in (backend(), chain()):
        with using(offered), pytest.raises(KeychainError, match="no keychain"):
            remembered.remember(OPENAI, KEY)
    assert keychain.times_asked() == 0
