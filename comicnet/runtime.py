"""Runs ONNX checkpoints, without torch, and decides how many threads a model takes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
from threadpoolctl import threadpool_limits

from comicnet.devices import usable_cores
from comicpage.errors import KomawariError, first_line

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MOST_THREADS = 4  # one page is too little work for more
_thread_limit = MOST_THREADS


def limit_threads(count: int) -> None:
    """Set this process's threads: of the sessions that are opened later, and of the libraries that are loaded now."""
    global _thread_limit
    _thread_limit = count
    cv2.setNumThreads(count)
    threadpool_limits(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def session_threads() -> int:
    """onnxruntime's own default counts the host's cores, even in a container that may use one."""
    return min(usable_cores(), _thread_limit)


def open_session(model: Path | bytes, threads: int = MOST_THREADS) -> "InferenceSession":
    """Load an ONNX file, or its bytes, to run on the processor."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that started it before importing us
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(session_threads(), threads)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would burn CPU time
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        name = model if isinstance(model, Path) else "the export"
        raise KomawariError(f"{name}: not an ONNX model, or damaged ({first_line(error)[-60:]})") from error
