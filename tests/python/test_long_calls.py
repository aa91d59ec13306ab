"""Threads, progress, Ctrl-C, fork and the interpreter's exit."""

import os
import pty
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest


class Enough(Exception):
    pass


def test_two_threads_are_inside_two_sweeps_at_once(long_sweep):
    scope = {}
    exec(long_sweep, scope)  # noqa: S102
    both = threading.Barrier(2, timeout=60)
    lines = []

    def meet(line):
        if line:
            lines.append(line)
            both.wait()
            raise Enough

    with ThreadPoolExecutor(2) as pool:
        sweeps = [pool.submit(scope["long_sweep"], progress=meet) for _ in range(2)]
    assert [type(sweep.exception()) for sweep in sweeps] == [Enough, Enough]
    assert all(line.startswith("Simulating") for line in lines)


def test_threads_may_share_a_job(job):
    def ask(workers):
        return job.sweep(workers=[workers, workers + 1]).to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(3, 7))) == list(map(ask, range(3, 7)))


def test_ctrl_c_stops_a_sweep_and_the_job_goes_on(long_sweep, interpreter):
    done = interpreter(
        long_sweep
        + """
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    long_sweep()
except KeyboardInterrupt:
    print(job.predict().outcome)
"""
    )
    assert (done.stdout, done.stderr) == ("succeeds\n", "")


def test_a_signal_ends_the_wait_for_aws_or_for_a_pipe(interpreter, tmp_path):
    (tmp_path / "aws").write_text("#!/bin/sh\nexec /bin/sleep 600\n")
    (tmp_path / "aws").chmod(0o755)
    script = """
import gluesim, os, signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
for path in ["s3://logs/run", f"/dev/fd/{os.pipe()[0]}"]:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        gluesim.load(path)
    except KeyboardInterrupt:
        print("stopped")
"""
    alone = os.environ | {"PATH": str(tmp_path), "TMPDIR": str(tmp_path)}
    assert interpreter(script, env=alone).stdout == "stopped\nstopped\n"
    assert os.listdir(tmp_path) == ["aws"]


def test_a_forked_child_can_sweep(log, interpreter):
    done = interpreter(f"""
import gluesim, multiprocessing
job = gluesim.load({log!r})
def cost(_):
    return job.sweep(workers=range(3, 7), threads=2).today.cost_usd
expected = cost(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(cost, range(2)) == [expected] * 2)
""")
    assert done.stdout == "True\n", done.stderr


def test_the_interpreter_exits_under_a_daemon_thread(long_sweep, interpreter):
    done = interpreter(
        long_sweep
        + """
import threading, time
threading.Thread(target=long_sweep, daemon=True).start()
time.sleep(0.3)
"""
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("front_end", ["python", "command"])
def test_a_terminal_shows_progress(front_end, long_sweep, tmp_path):
    words = [sys.executable, "-c", long_sweep + "long_sweep()"]
    if front_end == "command":
        (tmp_path / "job").write_text(
            '{"stages": [{"name": "a", "tasks": 20000, "time": "30s"}]}'
        )
        words = [os.environ["GLUESIM"], "sweep", tmp_path / "job", "--exhaustive"]
        words += ["--worker-type=all", "--workers=2..298", "--data-scale=1..8"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(words, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        try:
            while b"s)" not in shown and select.select([screen], [], [], 60)[0]:
                shown += os.read(screen, 1000)
        finally:
            child.terminate()
    os.close(screen)
    assert b"Simulating" in shown
    assert child.returncode == -signal.SIGTERM


def test_the_package_is_the_command_too(log, command):
    def run(*words):
        words = [sys.executable, "-m", "gluesim", *words]
        return subprocess.run(words, capture_output=True, text=True, check=False)

    assert run("predict", log).stdout == command("predict", log)
    refused = run("predict", log, "--data-scale=x")
    assert refused.returncode == 2
    assert refused.stderr.startswith("gluesim: --data-scale: ")
