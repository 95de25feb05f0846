"""What the models share, and the two small ones: `fast` and `ssd`."""

import os

# onnxruntime and the Hugging Face hub report their use to their makers, unless these are set when they are imported.
# Every package that uses either imports this one first, and child processes inherit the variables.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
