"""An answer as a notebook's cell.

Viewers strip scripts, styles and inline SVG from a notebook that they do not trust. So a
picture is an <img>, in colours that can be read on white and on black.
"""

from __future__ import annotations

import base64
import math
import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from ._core import format_seconds, format_usd

_WIDTH = 640
_INK, _BLUE, _ORANGE = "#7b838c", "#3b82f6", "#dd6b14"
_MOST_BARS = 12
_STYLE = """<style>
.gluesim { max-width: 60rem; overflow-wrap: anywhere; }
.gluesim > p:first-of-type { font-weight: 600; }
div.gluesim h2 { font-size: 1.05em; font-weight: 600; margin: 1em 0 .3em; }
div.gluesim table { display: block; overflow-x: auto; overflow-wrap: normal; margin: .5em 0 1em; color: inherit; }
div.gluesim table :is(th, td) { text-align: left; padding: .2em .6em; }
div.gluesim table .figure { text-align: right; }
div.gluesim pre { white-space: pre-wrap; }
</style>"""

_Json = dict[str, Any]


def _text(x: float, y: float, words: str, anchor: str, colour: str = _INK) -> str:
    words = "".join(letter if letter.isprintable() else " " for letter in words)
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">'
        f"{escape(words)}</text>"
    )


def _image(shapes: Iterable[str], height: int, meaning: str) -> str:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="12">'
        f"{''.join(shapes)}</svg>"
    )
    data = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{meaning}" src="data:image/svg+xml;base64,{data}">'


def _axis(
    values: list[float], start: float, end: float
) -> tuple[Callable[[float], float], list[float]]:
    """A logarithmic scale over the values, and where to mark it."""
    low, high = min(values) / 1.05, max(values) * 1.05
    marks = [low * (high / low) ** (step / 4) for step in range(5)]
    span = math.log(high / low)
    return lambda value: start + (end - start) * math.log(value / low) / span, marks


def _cost_against_time(sweep: _Json) -> str:
    def is_drawn(run: _Json | None) -> bool:
        return bool(
            run
            and run.get("outcome") in ("succeeds", None)
            and run.get("wall_seconds")
            and run.get("cost_usd")
        )

    sound = [r for r in sweep["candidates"] if is_drawn(r) and not r.get("ruled_out")]
    frontier = [run for run in sound if run.get("on_frontier", True)]
    frontier.sort(key=lambda run: run["wall_seconds"])
    if len(frontier) < 2:
        return ""
    today = sweep["today"] if sweep.get("has_today", True) else None
    named: list[tuple[str, Any, str, int]] = [("today", today, _INK, 22)]
    if sweep["keep_today"]:
        named = [("today, and recommended", sweep["today"], _ORANGE, -12)]
    else:
        named += [("recommended", sweep["recommended"], _ORANGE, -12)]
    named = [entry for entry in named if is_drawn(entry[1])]
    runs = frontier + [entry[1] for entry in named]
    left, right, top, bottom = 64, _WIDTH - 36, 30, 236
    x, times = _axis([run["wall_seconds"] for run in runs], left, right)
    y, costs = _axis([run["cost_usd"] for run in runs], bottom, top)

    def dot(run: _Json, radius: int, colour: str) -> str:
        at = f'cx="{x(run["wall_seconds"]):.1f}" cy="{y(run["cost_usd"]):.1f}"'
        return f'<circle {at} r="{radius}" fill="{colour}"/>'

    meaning = "Cost against time, for the sizes that none beats on both"
    grid = "".join(f"M{left} {y(cost):.0f}H{right}" for cost in costs)
    shapes = [f'<path d="{grid}" stroke="{_INK}" opacity=".25"/>']
    shapes += [_text(left, 14, meaning + " (logarithmic scales)", "start")]
    shapes += [_text(left - 8, y(c) + 4, format_usd(c), "end") for c in costs]
    shapes += [_text(x(t), bottom + 30, format_seconds(t), "middle") for t in times]
    shapes += [dot(run, 3, _BLUE) for run in frontier]
    for role, run, colour, offset in named:
        at, config = x(run["wall_seconds"]), run["config"]
        most = "up to " if config.get("auto_scaling") else ""
        label = f"{role}: {most}{config['workers']} x {config['worker_type']}"
        anchor = "start" if at < 0.65 * _WIDTH else "end"
        shapes += [dot(run, 6, colour)]
        shapes += [_text(at, y(run["cost_usd"]) + offset, label, anchor, colour)]
    return _image(shapes, bottom + 40, meaning)


def _timeline(items: list[_Json], critical: list[str], noun: str) -> str:
    def length(item: _Json) -> float:
        return float(item["end_seconds"] - item["start_seconds"])

    items = [item for item in items if item.get("end_seconds")]
    if not items:
        return ""
    longest = sorted(items, key=length, reverse=True)[:_MOST_BARS]
    left = 250
    scale = (_WIDTH - left - 64) / max(item["end_seconds"] for item in items)
    meaning = f"When each {noun} runs"
    if len(longest) < len(items):
        meaning += f": the {len(longest)} longest of {len(items):,}"
    if critical:
        meaning += ", with the critical path in orange"
    shapes = [_text(left, 14, meaning, "start")]
    for row, item in enumerate(sorted(longest, key=lambda one: one["start_seconds"])):
        y, x = 26 + 20 * row, left + scale * item["start_seconds"]
        width = max(2, scale * length(item))
        name = f"{item.get('id', '')} {item['name']}"
        colour = _ORANGE if item["name"] in critical else _BLUE
        shapes += [
            _text(0, y + 11, name if len(name) < 37 else name[:35] + "…", "start"),
            f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="14" fill="{colour}"/>',
            _text(x + width + 5, y + 11, format_seconds(length(item)), "start"),
        ]
    return _image(shapes, 32 + 20 * len(longest), meaning)


def _picture(answer: _Json) -> str:
    if "candidates" in answer:
        return _cost_against_time(answer)
    run = answer.get("recommended") or answer
    if "critical_path" in run:
        return _timeline(run["jobs"], run["critical_path"], "job")
    return _timeline(answer.get("stages", []), [], "stage")


def cell(document: str, answer: _Json) -> str:
    """The answer's document, with a picture after its opening paragraphs."""
    # MathJax would set what lies between two prices as a formula.
    document = document.replace("$", "<span>$</span>")
    # One that ends in a colon belongs to what follows it.
    opening = re.match(r"(<p>.*[^:]</p>\n)*", document)
    cut = opening.end() if opening else 0
    return (
        f'<div class="gluesim tex2jax_ignore mathjax_ignore">{_STYLE}\n'
        f"{document[:cut]}{_picture(answer)}\n{document[cut:]}</div>"
    )


def frame(page: str) -> str:
    return (
        '<iframe title="gluesim report" sandbox="allow-scripts" width="100%" '
        f'height="720" style="border: 0" srcdoc="{escape(page)}"></iframe>'
    )
