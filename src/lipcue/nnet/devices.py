"""The device that networks train on."""

import logging
import os
import warnings
from functools import cache

import torch

from lipcue.core.errors import LipcueError

log = logging.getLogger(__name__)


def device() -> torch.device:
    """The one that --device names, or else the GPU if it works."""
    return _chosen(os.environ.get("LIPCUE_DEVICE") or "auto")


def fastest_dtype() -> torch.dtype:
    """bfloat16 is three times as fast as float32 in hardware, and far slower when emulated."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@cache
def _chosen(wanted: str) -> torch.device:
    if wanted != "cpu":
        if not (problem := _gpu_problem()):
            log.info("training on the GPU, %s", torch.cuda.get_device_name())
            return torch.device("cuda")
        if wanted == "cuda":
            raise LipcueError(f"--device cuda: {problem}; use --device cpu, or another torch")
        if torch.cuda.is_available():
            log.warning("%s; a build of torch for an older CUDA may suit it", problem)
    log.info("training on the CPU")
    return torch.device("cpu")


def _gpu_problem() -> str:
    """A GPU counts as available even where this build of torch has no kernels for it."""
    if not torch.cuda.is_available():
        return "torch finds no GPU"
    try:
        with warnings.catch_warnings(action="ignore"), torch.enable_grad():
            weights = torch.ones(2, 2, 3, device="cuda", requires_grad=True)
            convolved = torch.nn.functional.conv1d(weights, weights)[..., 0]
            (convolved @ convolved).sum().backward()
            torch.cuda.synchronize()
    except (AssertionError, RuntimeError) as error:
        return f"the GPU cannot run this torch ({str(error).strip().splitlines()[0]})"
    return ""
