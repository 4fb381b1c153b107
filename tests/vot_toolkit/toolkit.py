"""The real `vot` command and its result files."""

import json
import os
import subprocess
import sys

import numpy as np


def vot(workspace, *arguments, **variables):
    environment = os.environ | {
        "REQUESTS_CA_BUNDLE": str(workspace / "missing"),  # Ends the update check before it connects.
        "TMPDIR": str(workspace.parent),
        "VOT_RESULTS_BINARY": "0",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, "-m", "vot", *arguments]
    done = subprocess.run(
        command, cwd=workspace, env=environment | variables, capture_output=True, text=True, timeout=600
    )
    return done.stdout + done.stderr


def rows(path):
    """Regions as rows of four numbers; a code, such as 1 for a start, fills its row."""
    return np.array([np.resize(np.array(line.split(","), float), 4) for line in path.read_text().split()])


def analysis(workspace):
    vot(workspace, "analysis", "--name", "scores")
    results = json.loads((workspace / "analysis/scores.json").read_text())["results"]
    return {experiment: own["results"] for experiment, own in results.items()}
