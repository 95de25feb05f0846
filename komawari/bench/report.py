"""One HTML file that needs no other: the tables, precision-recall curves, and each model's wrong pages."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment
from matplotlib.figure import Figure
from PIL import Image

from comicpage.datasets.labelled import Sample
from comicpage.draw.overlay import thumbnail
from comicpage.geometry import iou_matrix
from comicpage.metrics.boxes import curves_of
from comicpage.metrics.frames import RIGHT_FROM, PageScore
from comicpage.page import CATEGORIES, Frame
from komawari.bench.evaluation import Outcome
from komawari.bench.tables import tables_of

MOST_SHOWN = 500  # wrong pages of a model: about 50 MB, which a browser still opens
PICTURE_SIZE, PICTURE_QUALITY = (700, 4000), 70  # a webtoon stays readable


def section_of(name: str, results: dict[str, dict[str, Any]], outcomes: dict[str, list[Outcome]]) -> dict[str, Any]:
    """A page's image is stored once, however many models get it wrong. The outlines are drawn over it as SVG."""
    wrong = {model: _wrong_pages(pages) for model, pages in outcomes.items() if any(page.frames for page in pages)}
    samples = [outcome.sample for outcome in next(iter(outcomes.values()))]
    shown = {page["number"] for pages in wrong.values() for page in pages[:MOST_SHOWN]}
    return {
        "name": name,
        "tables": list(tables_of(results)),
        "curves": _curves(outcomes),
        "wrong": {model: (len(pages), pages[:MOST_SHOWN]) for model, pages in wrong.items()},
        "pictures": {number: _picture(samples[number]) for number in sorted(shown)},
    }


def render_report(sections: list[dict[str, Any]]) -> bytes:
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return Environment(autoescape=True).from_string(template).render(sections=sections).encode(errors="replace")


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _curves(outcomes: dict[str, list[Outcome]]) -> str | None:
    curves = {model: curves_of([page.matches for page in pages]) for model, pages in outcomes.items()}
    if not (categories := [c for c in CATEGORIES if any(c in own for own in curves.values())]):
        return None
    figure = Figure((3.3 * len(categories) + 2, 3.4), layout="constrained")
    for axes, category in zip(figure.subplots(1, len(categories), squeeze=False)[0], categories, strict=True):
        # An empty line for a model that does not claim the category keeps the others' colours.
        points = (
            (own[category].recall, own[category].precision) if category in own else ([], []) for own in curves.values()
        )
        lines = [axes.plot(*line)[0] for line in points]
        axes.set(title=category, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    for text in figure.legend(lines, [name[-24:] for name in curves], loc="outside right upper").get_texts():
        text.set_parse_math(False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return _data_uri("svg+xml", file.getvalue())


def _wrong_pages(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """The worst first."""
    wrong = [(number, o, o.frames) for number, o in enumerate(outcomes) if o.frames and not o.frames.right]
    wrong.sort(key=lambda entry: entry[2].ious.sum() / (len(entry[2].ious) + entry[2].found))
    return [
        {
            "number": number,
            "name": f"{outcome.sample.folder.name}/{score.truth.name}",
            "fault": _fault(score),
            "width": score.truth.width,
            "height": score.truth.height,
            "sides": {
                "truth": _outlines(score.truth.frames, outcome.found.frames),
                "found": _outlines(outcome.found.frames, score.truth.frames),
            },
        }
        for number, outcome, score in wrong
    ]


def _fault(score: PageScore) -> str:
    missed = int((score.ious < RIGHT_FROM).sum())
    counts = f"{len(score.ious)} true frames, {score.found} found, {missed} missed or off"
    return counts if score.in_order else f"{counts}, in the wrong order"


def _outlines(frames: list[Frame], others: list[Frame]) -> list[dict[str, Any]]:
    overlaps = iou_matrix([frame.shape for frame in frames], [frame.shape for frame in others]).max(1, initial=0)
    return [
        {
            "points": " ".join(f"{x:.0f},{y:.0f}" for x, y in frame.corners),
            "centre": np.round(frame.shape.centroid.coords[0]).tolist(),
            "matched": overlap >= RIGHT_FROM,
        }
        for frame, overlap in zip(frames, overlaps, strict=True)
    ]


def _picture(sample: Sample) -> dict[str, Any]:
    small = thumbnail(sample.pixels(), *PICTURE_SIZE)
    file = io.BytesIO()
    Image.fromarray(small).save(file, "JPEG", quality=PICTURE_QUALITY)
    return {"address": _data_uri("jpeg", file.getvalue()), "width": sample.page.width, "height": sample.page.height}
