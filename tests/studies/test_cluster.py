import asyncio

import pytest
from distributed import LocalCluster

from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.studies.driver import Driver
from massgen_core.studies.orders import prepare_study
from massgen_core.studies.plan import make_plan
from tests.support.processes import massgen, record_of, saved, spawn, wait_until
from tests.support.quiz import mix, sums, sums_file, takers
from tests.support.wire import Say

pytestmark = pytest.mark.cluster


def test_two_workers_keep_to_one_limit_and_stop_with_the_study_or_its_command(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-workers-own-key")
    team = server.team("ash", "birch")
    for agent in team["agents"]:
        agent["backend"] |= {"type": "openai", "model": "gpt-4.1-mini", "max_concurrent_calls": 4}
        agent["backend"]["api_key"] = "${OPENAI_API_KEY}"
    plan = make_plan([mix(team, "team")], sums(8), "a test")
    server.script = lambda seen: Say(wait_s=200) if seen.answers else f"Reply {server.seen.index(seen)}."

    def stop_once_voting(_):
        if len(server.asked("ballot")) >= 4:
            store.ask_to_stop(plan.id)

    options = {"n_workers": 2, "threads_per_worker": 4, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Store() as store:
        order = prepare_study(store, plan, cluster=cluster.scheduler_address)
        progress = asyncio.run(Driver(store, order, SharedResources(), stop_once_voting).finish())
        wait_until(lambda: all(seen.hung_up for seen in server.asked("ballot")))
        assert (progress.status, len(server.seen)) == ("stopped", 8)
        assert progress.known_cost_usd > 4 * (100 * 0.4e-6 + 20 * 1.6e-6)

        command = spawn("compare", "--config", saved(team), "--questions", sums_file(8), "--cluster", order.cluster)
        wait_until(lambda: len(server.asked("ballot")) == 8)
        command.kill()
        wait_until(lambda: all(seen.hung_up for seen in server.asked("ballot")))
        assert len(server.seen) == 16


def test_a_search_runs_its_team_on_a_cluster_from_the_first_answers(server):
    server.script = takers
    with LocalCluster(n_workers=1, threads_per_worker=4, host="127.0.0.1", dashboard_address=None) as cluster:
        models, questions = saved(server.team("third0", "third1", "third2")), sums_file(12)
        options = ["--cluster", cluster.scheduler_address, "--json"]
        record = record_of(massgen("recommend", "--models", models, "--questions", questions, *options))
    assert (record["status"], record["pick"]["accuracy"], len(record["pick"]["agents"])) == ("completed", 1, 3)
    assert len(server.seen) == 36
