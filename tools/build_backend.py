"""setuptools, with onnxruntime-web brought in before a wheel is built."""

from typing import Any

import web_runtime
from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403 - the other hooks are its own


def build_wheel(*arguments: Any, **options: Any) -> str:
    web_runtime.bring()
    return build_meta.build_wheel(*arguments, **options)
