"""Runs a function under Lightning Fabric, on one device or on several of one machine."""

import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.strategies import DDPStrategy
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from comicnet.devices import cpu_has_bfloat16
from comicpage.errors import KomawariError, require


def has_bfloat16(cuda: bool) -> bool:
    return torch.cuda.is_bf16_supported(including_emulation=False) if cuda else cpu_has_bfloat16()


def wants_cuda(device: str, count: int) -> bool:
    require(device != "cuda" or torch.cuda.is_available(), "device=cuda, but torch finds no CUDA device")
    cuda = device != "cpu" and torch.cuda.is_available()
    require(not cuda or count <= torch.cuda.device_count(), f"devices={count}, but torch finds fewer CUDA devices")
    return cuda


class _PrivateDdp(DDPStrategy):
    """The processes meet in a file and talk on loopback. Torch's own meeting place is a port open to the network."""

    def __init__(self, meeting: Path) -> None:
        # A step of `sam` uses only one of the ways into its neck.
        super().__init__(start_method="spawn", find_unused_parameters=True)
        self.meeting = meeting

    def setup_environment(self) -> None:
        if loopback := {"linux": "lo", "darwin": "lo0"}.get(sys.platform):
            for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
                os.environ.setdefault(variable, loopback)
        backend = "nccl" if self.root_device.type == "cuda" else "gloo"
        torch.distributed.init_process_group(
            backend, self.meeting.as_uri(), rank=self.local_rank, world_size=self.num_processes
        )
        super().setup_environment()


def _on_own_copy(fabric: Fabric, work: Callable[..., Any], arguments: bytes) -> Any:
    """Left to torch, the processes would share one set of weights in memory, and each would step it."""
    return work(fabric, *pickle.loads(arguments))


def launch(work: Callable[..., Any], cuda: bool, count: int, *arguments: Any) -> Any:
    """Call `work(fabric, *arguments)` on each device, and return what the first returns."""
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric.utilities").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        fabric = Fabric(
            accelerator="cuda" if cuda else "cpu",
            strategy=_PrivateDdp(Path(scratch, "meeting")) if count > 1 else "auto",
            devices=count,
            precision="bf16-mixed" if has_bfloat16(cuda) else "32-true",
            plugins=[LightningEnvironment()],  # under Slurm too, a run is one task that starts its own processes
        )
        try:
            if count == 1:
                return fabric.launch(work, *arguments)
            return fabric.launch(_on_own_copy, work, pickle.dumps(arguments))  # type: ignore[arg-type]
        except ProcessRaisedException as error:
            _, ours, message = str(error).strip().rpartition("KomawariError: ")
            if not ours:
                raise
            raise KomawariError(message) from error
        except ProcessExitedException as error:
            raise KomawariError(f"a training process died ({error}); the same command resumes") from error
