"""Answers in a notebook, the example notebook, and the manual's Python."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import gluesim
import nbclient
import nbformat
import pytest


def picture_in(html):
    (data,) = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,([^"]*)"', html)
    return " ".join(ElementTree.fromstring(base64.b64decode(data)).itertext())


def test_users_text_stays_text():
    name = '<img src=x onerror="a()">&$x$\x01'
    html = gluesim.predict(
        {"stages": [{"name": name, "tasks": 4, "time": "9s"}]}
    )._repr_html_()
    assert "<img src=x" not in html
    assert "$x$" not in html
    assert name[:-1] in picture_in(html)


def test_a_sweeps_picture_names_the_pick_and_the_cell_keeps_to_itself(job):
    sweep = job.sweep(workers=range(3, 9), deadline="130s")
    html = sweep._repr_html_()
    assert f"recommended: {sweep.recommended.config.workers} x G.1X" in picture_in(html)
    assert not re.search(r"<(script|link|html|body)|https?:", html)
    rules = re.search(r"<style>\n(.*)\n</style>", html, re.DOTALL)[1].splitlines()
    assert all(re.match(r"(div)?\.gluesim ", rule) for rule in rules)


def test_the_example_goes_from_a_log_to_a_decision(long_sweep):
    notebook = nbformat.read("examples/size_a_job.ipynb", as_version=4)
    last = len(notebook.cells)
    stop_soon = """
import signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 1.5)
try:
    long_sweep()
except KeyboardInterrupt:
    pass
"""
    notebook.cells.append(nbformat.v4.new_code_cell(long_sweep + stop_soon))
    nbclient.NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": "examples"}}
    ).execute()
    outputs = [
        output for cell in notebook.cells[:last] for output in cell.get("outputs", [])
    ]
    assert any(
        "<img" in output.get("data", {}).get("text/html", "") for output in outputs
    )
    assert re.match(
        r"Set WorkerType to \S+ and NumberOfWorkers to \d+", outputs[-1].text
    )
    (progress,) = notebook.cells[last].outputs
    assert progress.data == {}, "the line of progress is shown, and then removed"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_python_runs(page):
    blocks = re.findall(
        r"^```python\n(.*?)^```", Path(page).read_text(), re.MULTILINE | re.DOTALL
    )
    scope = {}
    for block in blocks:
        if not re.search(r"boto3|[^#\n]*\"s3://", block):
            exec(block, scope)  # noqa: S102
    assert isinstance(scope["job"], gluesim.Job)
