"""What a run keeps in its folder as it goes: its curves, and the state from which it resumes."""

import csv
import io
import pickle
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from tensorboardX import SummaryWriter

from comicnet.learner import Learner
from comicnet.migrations import renamed_weights
from comicpage.errors import KomawariError
from comicpage.io.files import check_version, write_bytes
from komawari.training.optimisers import Optimisers
from komawari.training.stream import Difficulties

FORMAT_VERSION = 1


@dataclass
class RunState:
    step: int = 0
    best: float = -1.0
    rows: list[dict[str, float]] = field(default_factory=list)
    average: dict[str, torch.Tensor] = field(default_factory=dict)
    difficulties: Difficulties = field(default_factory=dict)

    def save(self, out: Path, learner: Learner, optimisers: Optimisers) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, list(dict.fromkeys(name for row in reversed(self.rows) for name in row)))
        writer.writeheader()
        writer.writerows(self.rows)
        write_bytes(out / "curves.csv", table.getvalue().encode())
        state = {"network": learner.network.state_dict(), "optimisers": optimisers.state_dict()}
        file = io.BytesIO()
        torch.save({"format_version": FORMAT_VERSION, **state, **vars(self)}, file)
        write_bytes(out / "resume.pt", file.getvalue())

    @classmethod
    def resume(cls, out: Path, learner: Learner, optimisers: Optimisers) -> "RunState":
        if not (path := out / "resume.pt").exists():
            return cls()
        try:
            state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
            check_version(path, state.pop("format_version"), FORMAT_VERSION)
            learner.network.load_state_dict(renamed_weights(state.pop("network")))
            state["average"] = renamed_weights(state.get("average", {}))
            optimisers.load_state_dict(state.pop("optimisers"))
        except (RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise KomawariError(f"{path}: is damaged; delete it to start this run again") from error
        return cls(**state)


class TensorBoardLog:
    """The curves for TensorBoard. They are written anew on resuming, so that no step shows twice."""

    def __init__(self, out: Path) -> None:
        shutil.rmtree(out / "tensorboard", ignore_errors=True)
        self.writer = SummaryWriter(str((out / "tensorboard").absolute()))
        self.written = 0

    def catch_up(self, record: RunState) -> None:
        for row in record.rows[self.written :]:
            for name in row.keys() - {"step"}:
                self.writer.add_scalar(name, row[name], row["step"])
        self.written = len(record.rows)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()
