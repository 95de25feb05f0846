"""Trains a selector on the candidates that `fast` or `sam` gives on generated pages, and calibrates its confidence.

python -m komawari.training.selector MODEL OUT.onnx PAGES [OPTION=VALUE ...]

The options are those of `komawari generate`. A subset is scored as a whole, and the loss asks that each wrong one
score below the best that can be made, by more the more frames it gets wrong.
"""

import io
import json
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import shapely
import torch
from scipy.optimize import linear_sum_assignment, minimize
from torch import Tensor

from comicnet.postprocess.candidates import HasLooks
from comicnet.postprocess.features import Candidates, describe_candidates
from comicnet.postprocess.params import PARAMS
from comicnet.postprocess.selection import INPUTS, best_subsets
from comicnet.postprocess.selector_network import SelectorNet
from comicnet.predictor import Predictor
from comicpage.errors import KomawariError
from comicpage.geometry import iou_matrix, overlap_matrix
from comicpage.io.files import write_bytes
from comicpage.metrics.frames import RIGHT_FROM
from comicpage.page import Page
from comicpage.runtime.progress import notify, progress
from komawari.generating import load_generator
from komawari.models.loader import load

EPOCHS, BATCH, LEARNING_RATE = 8, 24, 4e-3
MOST_CANDIDATES = 150
CALIBRATION_SHARE = 0.17  # of the pages, which the network does not see
MARGIN = 2.0  # for each frame that is missed or extra
UNSEEN_COST = 1.0  # more for a frame that no selected one shows: to a reader that is worse than a merged one


@dataclass
class Example:
    """One look at one page."""

    candidates: Candidates
    ious: np.ndarray  # (true frames, candidates)
    covers: np.ndarray  # likewise: the share of the frame that lies in the candidate

    @classmethod
    def of(cls, candidates: Candidates, truth: Page, map_size: tuple[int, ...]) -> "Example":
        scale = np.divide((truth.width, truth.height), map_size)
        found = shapely.make_valid([shapely.Polygon(outline * scale) for outline in candidates.outlines])
        true = [frame.shape for frame in truth.frames]
        ious, shared = (matrix(true, found).reshape(-1, len(found)) for matrix in (iou_matrix, overlap_matrix))
        covers = shared / np.array([shape.area for shape in true])[:, None]
        return cls(replace(candidates, points=candidates.points.astype(np.float16)), ious, covers)

    def errors(self, subsets: np.ndarray) -> np.ndarray:
        """Of each subset: its missed and extra frames. One that fits loosely counts as a part of both."""
        fits = (subsets[:, None] * self.ious).max(2, initial=0)
        credit = np.interp(fits, (0.5, RIGHT_FROM - 0.05, RIGHT_FROM + 0.05, 0.95, 1), (0, 0.25, 0.65, 0.95, 1))
        unseen = (1 - subsets @ self.covers.T).clip(0).sum(1)
        return len(self.ious) + subsets.sum(1) - 2 * credit.sum(1) + UNSEEN_COST * unseen

    def is_right(self, subset: np.ndarray) -> bool:
        return subset.sum() == len(self.ious) and bool((self.ious[:, subset].max(1, initial=0) >= RIGHT_FROM).all())

    def ideal(self) -> np.ndarray:
        rows, columns = linear_sum_assignment(self.ious, maximize=True)
        return np.isin(np.arange(self.ious.shape[1]), columns[self.ious[rows, columns] > RIGHT_FROM - 0.02])

    def near_misses(self) -> np.ndarray:
        """The ideal subset; with each candidate's place reversed; and with each in place of its main rival."""
        ideal, (small, large) = self.ideal(), self.candidates.pairs.T
        iou = np.zeros((len(ideal),) * 2)
        iou[small, large] = iou[large, small] = self.candidates.overlaps[:, 0]
        flipped = ideal ^ np.eye(len(ideal), dtype=bool)
        return np.concatenate([ideal[None], flipped, (flipped & (iou < 0.3))[~ideal]])


def collect(model: Predictor, pixels: np.ndarray, truth: Page) -> list[Example]:
    """A page's examples, one for each look that the model may take. None if the maps suggest no frame."""
    if not isinstance(prepared := model.prepare(pixels), HasLooks):
        raise KomawariError("this model does not select its frames among candidates")
    looks = [(describe_candidates(evidence, pixels), evidence.maps.shape[:0:-1]) for evidence in prepared.looks()]
    return [Example.of(look, truth, size) for look, size in looks if look and all(other for other, _ in looks)]


def _run(network: SelectorNet, examples: list[Example]) -> list[tuple[Tensor, Tensor]]:
    """Each example's scores and penalties, from one pass over all."""
    parts = [example.candidates for example in examples]
    counts = [len(part.shapes) for part in parts]
    starts = np.cumsum([0, *counts[:-1]])
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in INPUTS}
    joined["pairs"] = np.concatenate([part.pairs + start for part, start in zip(parts, starts, strict=True)])
    joined["points"] = joined["points"].astype(np.float32)
    unary, penalties = network(*map(torch.from_numpy, joined.values()))
    return list(zip(unary.split(counts), penalties.split([len(part.pairs) for part in parts]), strict=True))


def _loss(example: Example, unary: Tensor, penalties: Tensor) -> Tensor:
    found, _ = best_subsets(example.candidates, unary.detach().numpy(), penalties.detach().numpy())
    subsets = np.array(list({row.tobytes(): row for row in (*found, *example.near_misses())}.values()))
    small, large = example.candidates.pairs.T
    together = subsets[:, small] & subsets[:, large]
    allowed = ~together[:, example.candidates.overlaps[:, 0] > PARAMS.same_frame_iou].any(1)
    subsets, together = subsets[allowed], together[allowed]
    errors = torch.from_numpy(example.errors(subsets)).float()
    errors -= errors.min()
    scores = torch.from_numpy(subsets).float() @ unary - torch.from_numpy(together).float() @ penalties
    # The root keeps pages that cannot be read from outweighing the rest.
    gap = (scores + MARGIN * errors.clamp(max=3)).logsumexp(0) - (scores - 4 * MARGIN * errors).logsumexp(0)
    return (gap + 4).sqrt() - 2


def fit_network(examples: list[Example]) -> SelectorNet:
    torch.manual_seed(0)
    network, rng = SelectorNet(), np.random.default_rng(0)
    examples = [example for example in examples if len(example.candidates.shapes) <= MOST_CANDIDATES]
    batches = max(1, len(examples) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, EPOCHS * batches, pct_start=0.15)
    for epoch in range(EPOCHS):
        losses = []
        for rows in np.array_split(rng.permutation(len(examples)), batches):
            batch = [examples[row] for row in rows]
            loss = torch.stack(
                [_loss(e, *outputs) for e, outputs in zip(batch, _run(network, batch), strict=True)]
            ).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        notify(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}")
    return network


@torch.no_grad()
def calibrate(network: SelectorNet, examples: list[Example]) -> list[float]:
    """The coefficients of a logistic regression from a selection's signs to whether its page is right."""
    rows, outcomes = [], []
    for example in examples:
        ((unary, penalties),) = _run(network, [example])
        subsets, signs = best_subsets(example.candidates, unary.numpy(), penalties.numpy())
        rows.append(signs)
        outcomes.append(example.is_right(subsets[0]))
    reachable = np.mean([example.is_right(example.ideal()) for example in examples])
    notify(f"held-out pages with every frame right: {np.mean(outcomes):.3f}, of {reachable:.3f} that could be")
    signed = np.array(rows) * np.where(outcomes, 1, -1)[:, None]
    return minimize(lambda w: np.logaddexp(0, -signed @ w).sum() + 0.05 * w @ w, np.zeros(signed.shape[1])).x.tolist()


def export(network: SelectorNet, example: Example, calibration: dict[str, object]) -> bytes:
    inputs = replace(example.candidates, points=example.candidates.points.astype(np.float32))
    file, axes = io.BytesIO(), dict(zip(INPUTS, ({0: "n"}, {0: "n"}, {0: "m"}, {0: "m"}), strict=True))
    with warnings.catch_warnings(action="ignore"):
        tensors = tuple(torch.from_numpy(getattr(inputs, name)) for name in INPUTS)
        torch.onnx.export(network, tensors, file, input_names=list(INPUTS), dynamic_axes=axes, dynamo=False)  # type: ignore[arg-type]
    model = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(model, {"calibration": json.dumps(calibration)})
    return model.SerializeToString()


def train_selector(pages: list[tuple[list[Example], bool]]) -> bytes:
    """From each page's examples, and whether it has no frame, to the selector's ONNX file."""
    held = round(CALIBRATION_SHARE * len(pages))
    calibration, training = ([e for examples, _ in part for e in examples] for part in (pages[:held], pages[held:]))
    network = fit_network(training)
    empty = [frameless for examples, frameless in pages if not examples]
    fitted = {"coefficients": calibrate(network, calibration), "empty": (sum(empty) + 1) / (len(empty) + 2)}
    return export(network, training[0], fitted)


def main(model: str, out: str, count: str, *options: str) -> None:
    predictor, generator = load(model), load_generator(*options)
    pages = []
    with progress("Finding candidates", int(count)) as advance:
        for pixels, truth in map(generator.page, range(int(count))):
            pages.append((collect(predictor, pixels, truth), not truth.frames))
            advance(1)
    write_bytes(Path(out), train_selector(pages))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
