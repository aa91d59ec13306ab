"""The stubs keep step with the command's flags and its JSON."""

import ast
import re
from pathlib import Path

import gluesim
import pytest

PACKAGE = Path(gluesim.__file__).parent


def classes_in(*files):
    """Each class's annotations, with those that it inherits."""
    classes = {}
    for file in files:
        for node in ast.parse((PACKAGE / file).read_text()).body:
            if isinstance(node, ast.ClassDef):
                fields = classes[node.name] = {}
                for base in node.bases:
                    fields |= classes.get(ast.unparse(base), {})
                for line in node.body:
                    if isinstance(line, ast.AnnAssign) and line.target.id[0] != "_":
                        fields[line.target.id] = line.annotation
    return classes


KEYWORDS = classes_in("_keywords.pyi")
SHAPES = classes_in("_answers.py", "_fields.pyi")


def test_every_command_is_a_function(command):
    listed = re.findall(r"^  ([a-z]+)  ", command("--help"), re.MULTILINE)
    functions = {name.rstrip("_") for name in gluesim.__all__ if name.islower()}
    assert functions - {"load"} == set(listed) - {"man", "completion"}


@pytest.mark.parametrize(
    "name", [name for name in gluesim.__all__ if name.islower() and name != "load"]
)
def test_every_flag_is_typed_and_documented(name, command):
    text = command(name.rstrip("_"), "--help").partition("\nOptions:")[2]
    flags = re.findall(r"^  (?:-\w, )?--([a-z0-9-]+)", text, re.MULTILINE)
    wanted = {flag.replace("-", "_") for flag in flags} - {"help"} | {"progress"}
    if name != "fleet":
        wanted.discard("format")
    documented = re.findall(
        r"^    (\w+)[ :]", getattr(gluesim, name).__doc__, re.MULTILINE
    )
    assert set(documented) == wanted
    typed = KEYWORDS[name.rstrip("_").title() + "Keywords"]
    by_name = {"changes", "shard"} if name == "fleet" else set()
    assert typed.keys() | by_name == wanted, "mend python/gluesim/_keywords.pyi"


def conforms(value, kind, seen):
    if isinstance(kind, ast.BinOp):
        return conforms(value, kind.left, seen) or conforms(value, kind.right, seen)
    if isinstance(kind, ast.Subscript):
        if kind.value.id == "dict":
            return isinstance(value, dict) and all(
                conforms(item, kind.slice.elts[1], seen) for item in value.values()
            )
        return isinstance(value, list) and all(
            conforms(item, kind.slice, seen) for item in value
        )
    name = ast.unparse(kind).removeprefix("_fields.")
    if name not in SHAPES or value is None:
        return name == ("None" if value is None else type(value).__name__)
    seen.add(name)
    for field, annotation in SHAPES[name].items():
        assert conforms(getattr(value, field), annotation, seen), f"{name}.{field}"
    return True


def test_every_typed_field_is_in_the_json_with_that_type(job, log, job_runs):
    answers = [
        job.predict(),
        job.sweep(workers=[4, 5]),
        job.check(max_cost=1),
        job.inspect(),
        gluesim.explain("bench/accuracy/logs/window_dedup/G.1Xx10.zstd"),
        gluesim.backtest(log, "bench/accuracy/logs/star_join/G.1Xx10.zstd"),
        gluesim.fleet(job_runs()),
    ]
    seen = set()
    for answer in answers:
        assert conforms(answer, ast.Name(type(answer).__name__), seen)
    assert seen >= classes_in("_fields.pyi").keys()


def test_a_missing_field_lists_those_that_there_are(job):
    run = job.predict()
    for owner in (run, run.range):
        with pytest.raises(AttributeError, match=r'no field "cost".*cost_usd'):
            _ = owner.cost
        assert "cost_usd" in dir(owner)
