"""Run from the repository's root, with the package importable and GLUESIM naming the command."""

import json
import os
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import gluesim
import pytest


@pytest.fixture(scope="session")
def log():
    return "bench/accuracy/logs/star_join/G.1Xx5.zstd"


@pytest.fixture(scope="session")
def job(log):
    return gluesim.load(log)


@pytest.fixture(scope="session")
def command():
    """What the command prints."""

    def run(*words):
        words = [os.environ["GLUESIM"], *map(str, words)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def command_json(command):
    return lambda *words: json.loads(command(*words, "--format", "json"))


@pytest.fixture(scope="session")
def interpreter():
    """Runs a script in a Python of its own."""

    def run(script, **options):
        words = [sys.executable, "-c", script]
        return subprocess.run(
            words, capture_output=True, text=True, timeout=120, check=False, **options
        )

    return run


@pytest.fixture(scope="session")
def job_runs():
    """An answer of boto3's get_job_runs, with runs on two sizes."""

    def answer(name="nightly"):
        runs = []
        for day in range(1, 13):
            start = datetime(2024, 3, day, tzinfo=timezone(timedelta(hours=2)))
            workers, seconds = (10, 600 + day) if day > 6 else (5, 640 + day)
            runs.append(
                {
                    "Id": f"jr_{name}{day}",
                    "JobName": name,
                    "JobRunState": "SUCCEEDED",
                    "StartedOn": start,
                    "CompletedOn": start + timedelta(seconds=seconds + 8),
                    "ExecutionTime": seconds,
                    "WorkerType": "G.1X",
                    "NumberOfWorkers": workers,
                    "GlueVersion": "5.0",
                    "Arguments": {"--password": "hunter2-planted"},
                }
            )
        return {"JobRuns": runs, "ResponseMetadata": {"HTTPStatusCode": 200}}

    return answer


@pytest.fixture(scope="session")
def long_sweep():
    """Source text for a call that would take many minutes."""
    return """
import gluesim
stages = [{"name": "a", "tasks": 20000, "time": "30s"}]
job = gluesim.load({"cluster": {"worker_type": "G.1X", "workers": 10}, "stages": stages})
def long_sweep(**keywords):
    job.sweep(worker_type="all", workers=range(2, 299), exhaustive=True, data_scale=range(1, 9), **keywords)
"""
