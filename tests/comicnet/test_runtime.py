import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from helpers import draw_heap

import komawari
from comicnet.checkpoints import describe
from comicnet.runtime import open_session
from komawari.models.table import MODELS


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_keep_to_the_cores_that_the_process_may_use():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert open_session(MODELS["fast"].weights).get_session_options().intra_op_num_threads == 1
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize(("name", "cause"), [("ssd", "is a ssd model"), ("yolo", "unknown model 'yolo'")])
def test_an_onnx_file_is_the_model_that_its_metadata_names(tmp_path, name, cause):
    model = onnx.load(MODELS["fast"].weights)
    onnx.helper.set_model_props(model, describe(name, {}))
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(komawari.KomawariError, match=cause):
        komawari.load(tmp_path / "other.onnx")


@pytest.mark.slow
def test_a_limit_on_threads_holds_for_every_library():
    program = """
import cv2, threadpoolctl
from comicnet.runtime import limit_threads, open_session
from komawari.models.table import MODELS
limit_threads(1)
session = open_session(MODELS["fast"].weights).get_session_options().intra_op_num_threads
print({session, cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())})
"""
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=variables, text=True) == "{1}\n"


def test_the_shipped_graph_gives_the_same_bits_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("comicnet.runtime.session_threads", lambda: 4)
    feed = {"image": np.asarray(draw_heap()), "rtl": np.array(False), "with_boxes": np.array(True)}
    one, *others = (open_session(MODELS["fast"].weights, threads).run(None, feed) for threads in (1, 2, 3, 4))
    assert all(np.array_equal(ours, theirs) for other in others for ours, theirs in zip(one, other, strict=True))
