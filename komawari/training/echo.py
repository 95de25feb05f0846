"""Data echoing: each batch that is drawn serves several steps, so that a GPU need not wait for the processors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

GAP = 20  # draws between two uses of a batch

Batch = TypeVar("Batch")


@dataclass
class Echo:
    uses: int  # of each batch

    @property
    def span(self) -> int:
        """How many draws a batch is kept for."""
        return (self.uses - 1) * GAP

    def draws(self, start: int, steps: int) -> range:
        """The batches that the steps from `start` on need."""
        return range(max(0, start // self.uses - self.span), -(-steps // self.uses)) if start < steps else range(0)

    def play(self, batches: Iterable[Batch], start: int, steps: int) -> Iterator[tuple[Batch, int | None]]:
        """From the batches of `draws`: each step's batch, and the number of its draw if this is its first use."""
        kept: dict[int, Batch] = {}
        for draw, batch in zip(self.draws(start, steps), batches, strict=True):
            kept[draw] = batch
            kept.pop(draw - self.span - 1, None)
            for step in range(max(start, draw * self.uses), min(steps, (draw + 1) * self.uses)):
                use = step % self.uses
                yield (kept[(draw - use * GAP) % (draw + 1)], None) if use else (batch, draw)
