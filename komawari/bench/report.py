"""One HTML file that needs no other: the tables, precision-recall curves, and each model's worst pages."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment
from matplotlib.figure import Figure

from comicpage.draw.overlay import draw_overlay, thumbnail
from comicpage.io.images import encoded
from comicpage.metrics.boxes import curves_of
from komawari.bench.evaluation import Outcome
from komawari.bench.tables import tables_of

WORST = 6


def section_of(name: str, results: dict[str, dict[str, Any]], outcomes: dict[str, list[Outcome]]) -> dict[str, Any]:
    return {
        "name": name,
        "tables": list(tables_of(results)),
        "curves": _curves(outcomes),
        "worst": {model: _worst(pages) for model, pages in outcomes.items()},
    }


def render_report(sections: list[dict[str, Any]]) -> bytes:
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return Environment(autoescape=True).from_string(template).render(sections=sections).encode(errors="replace")


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _curves(outcomes: dict[str, list[Outcome]]) -> str | None:
    curves = {model: curves_of([page.matches for page in pages]) for model, pages in outcomes.items()}
    if not (categories := list(next(iter(curves.values())))):
        return None
    figure = Figure((3.3 * len(categories) + 2, 3.4), layout="constrained")
    for axes, category in zip(figure.subplots(1, len(categories), squeeze=False)[0], categories, strict=True):
        lines = [axes.plot(curve[category].recall, curve[category].precision)[0] for curve in curves.values()]
        axes.set(title=category, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    for text in figure.legend(lines, [name[-24:] for name in curves], loc="outside right upper").get_texts():
        text.set_parse_math(False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return _data_uri("svg+xml", file.getvalue())


def _worst(outcomes: list[Outcome]) -> list[dict[str, str]]:
    def quality(outcome: Outcome) -> float:
        score = outcome.frames
        return 2 * score.ious.sum() / (len(score.ious) + score.found) if score else 1

    pictures = []
    for outcome in sorted((o for o in outcomes if o.frames and not o.frames.right), key=quality)[:WORST]:
        small, truth = thumbnail(outcome.sample.pixels(), 420, 460), outcome.sample.page
        both = np.hstack([draw_overlay(small, truth), small[:, :8] * 0 + 255, draw_overlay(small, outcome.found)])
        name = f"{outcome.sample.folder.name}/{truth.name}"
        caption = f"{name}: {len(truth.frames)} true frames, {len(outcome.found.frames)} found"
        pictures.append({"caption": caption, "address": _data_uri("jpeg", encoded(both, "JPEG"))})
    return pictures
