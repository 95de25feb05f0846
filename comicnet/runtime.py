"""Runs ONNX checkpoints, without torch."""

from pathlib import Path
from typing import TYPE_CHECKING

from comicnet.devices import usable_cores
from comicpage.errors import KomawariError, first_line

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MOST_THREADS = 4  # one page is too little work for more


def open_session(model: Path | bytes, threads: int = MOST_THREADS) -> "InferenceSession":
    """Load an ONNX file, or its bytes, to run on the processor."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(usable_cores(), threads)  # its own default counts the host's cores
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would burn CPU time
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        name = model if isinstance(model, Path) else "the export"
        raise KomawariError(f"{name}: not an ONNX model, or damaged ({first_line(error)[-60:]})") from error
