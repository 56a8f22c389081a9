"""Real worker processes: joblib's, and Dask's around a scheduler on loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

from enose.study import run_sweep
from enose.study.sweep import workers
from support.sweeps import CLASSIFY, MOOD, read_table, wait_until, write_scenario

TESTS = str(Path(__file__).parents[2])


def test_a_dying_worker_costs_only_its_own_point_and_the_rest_match_one_process(enose):
    command = ("sweep", write_scenario(CLASSIFY), "--vary", "rig.adc.bits=6", "--vary")
    finished = enose(*command, f"{MOOD}=a,b,dies", "--jobs", 2, "--out", "two")
    enose(*command, f"{MOOD}=a,b", "--jobs", 1, "--out", "one")
    two = read_table("two")
    assert finished.code == 1
    assert two["error"].str.contains("died", na=False).tolist() == [False, False, True]
    pd.testing.assert_frame_equal(
        two[:2].drop(columns="error"), read_table("one").drop(columns="error"), check_exact=True
    )


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the processes of its two workers and of itself."""
    pytest.importorskip("distributed")
    file, environment = tmp_path / "scheduler.json", os.environ | {"PYTHONPATH": TESTS}
    with ExitStack() as stack:

        def start(program, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.{program}", "--scheduler-file", file]
            command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen([*command, *arguments], env=environment))
            stack.callback(process.kill)
            return process

        scheduler = start("dask_scheduler", "--port", "0")
        options = ("--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        processes = [start("dask_worker", *options) for _ in range(2)]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], [*processes, scheduler]


def test_a_cluster_that_loses_a_worker_gives_the_same_table(enose, cluster, tmp_path):
    (address, processes), gate = cluster, tmp_path / "gate"
    gate.mkdir()
    settings = {
        "vary": {"rig.adc.bits": [6, 8, 10]},
        "overrides": {"repeats": 2, MOOD.replace("mood", "gate"): str(gate)},
    }
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_sweep, write_scenario(CLASSIFY), "cluster", scheduler=address, **settings)
        try:
            wait_until(lambda: running.done() or len(list(gate.iterdir())) == 2)  # both are inside a run
            processes[0].kill()
            processes[0].wait()
        finally:
            (gate / "open").touch()
        assert running.result().failures.empty
    assert not (gate / str(os.getpid())).exists()
    run_sweep("small.toml", "here", jobs=1, **settings)
    for name in ("table.csv", "summary.csv", "results.json"):
        assert Path("cluster", name).read_bytes() == Path("here", name).read_bytes()


def test_a_worker_without_the_package_and_a_scheduler_that_dies_are_named(enose, cluster, monkeypatch):
    from distributed import Client

    (address, processes), command = cluster, ("sweep", write_scenario(), "--repeats", 2, "--scheduler")
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        client.run(exec, "import sys; sys.modules['enose.study'] = None")
    lacking = enose(*command, address, "--out", "lacking")
    assert (lacking.code, "Install enose-bench on" in lacking.err) == (2, True)

    def submit_and_die(client, *arguments, submit=Client.submit, **options):
        processes[-1].kill()
        client._timeout = 0.5  # how long it tries to connect again
        return submit(client, *arguments, **options)

    monkeypatch.setattr(Client, "run", lambda *arguments: None)
    monkeypatch.setattr(Client, "submit", submit_and_die)
    lost = enose(*command, address, "--out", "lost")
    assert (lost.code, "has gone" in lost.err) == (2, True)


def test_a_scheduler_that_does_not_answer_is_named(enose, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_S", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        finished = enose("sweep", write_scenario(), "--repeats", 2, "--scheduler", address)
    assert (finished.code, f"No Dask scheduler answers at {address}" in finished.err) == (2, True)
