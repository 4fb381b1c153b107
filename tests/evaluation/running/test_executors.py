import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest

from cvcf.evaluation import dask_cluster, evaluate
from cvcf.evaluation.running.executors import local_processes
from tests.evaluation.scenes import Spotter, write_otb

ROOT = Path(__file__).parents[3]


@pytest.fixture
def dataset(tmp_path):
    for length in range(10, 16):
        write_otb(tmp_path / "set" / f"s{length}", length)
    return tmp_path / "set"


def boxes_of(result):
    return {
        (label, name): runs[0].boxes.tolist()
        for label, own in result.trajectories.items()
        for name, runs in own.items()
    }


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def test_workers_use_one_thread_and_leave_ours_alone():
    before = dict(os.environ)
    with local_processes(1) as executor:
        assert executor.submit(cv2.getNumThreads).result() == 1
    assert dict(os.environ) == before


def test_a_killed_run_resumes(dataset, tmp_path):
    log, output = tmp_path / "log", tmp_path / "out"
    script = (
        "import sys; from cvcf.evaluation import evaluate; from tests.evaluation.scenes import Spotter;"
        "evaluate(sys.argv[1], Spotter(log=sys.argv[2], pause=0.03), output=sys.argv[3], jobs=1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, dataset, log, output], cwd=ROOT, stdout=-1, stderr=-2
    ) as run:
        wait_until(lambda: len(list(output.rglob("*.npz"))) >= 2)
        run.kill()
        run.communicate(timeout=30)  # The pipe closes only when the worker has ended too.
    stored, started = len(list(output.rglob("*.npz"))), len(list(log.iterdir()))
    result = evaluate(dataset, Spotter(log=str(log), pause=0.03), output=output)
    assert len(list(log.iterdir())) - started == 6 - stored
    assert result.summary["Spotter"]["op"] == 1


def test_a_cluster_that_loses_a_worker_gives_the_local_results(dataset, tmp_path):
    distributed = pytest.importorskip("distributed")
    log = tmp_path / "log"
    local = evaluate(dataset, [Spotter(shift=3), "cv2.KCF"], jobs=2)
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)]
        workers = [subprocess.Popen(command, cwd=ROOT) for _ in range(2)]
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            with dask_cluster(cluster.scheduler_address) as executor, ThreadPoolExecutor(1) as background:
                trackers = [Spotter(shift=3, log=log, pause=0.03), "cv2.KCF"]
                running = background.submit(evaluate, dataset, trackers, executor=executor)
                wait_until(lambda: list(log.glob(f"{workers[0].pid}-*")))
                workers[0].kill()
                remote = running.result(timeout=60)
            command = [sys.executable, "-m", "cvcf", "eval", dataset, "--tracker", "cv2.KCF"]
            command += ["--output", tmp_path / "out", "--scheduler", cluster.scheduler_address]
            subprocess.run(command, check=True, timeout=60)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(list(log.iterdir())) > 6  # The killed worker's sequence ran again.
    assert not remote.failed
    assert boxes_of(remote) == boxes_of(local)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["cv2.KCF"]["success"] == local.summary["cv2.KCF"]["success"]
