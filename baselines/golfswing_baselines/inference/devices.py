"""Where a model runs. In training, accelerate looks after devices, mixed precision and several processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import torch

from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from accelerate import Accelerator


def choose_device(name: str) -> torch.device:
    """`name` is "auto" (a CUDA GPU if there is one), "cpu" or "cuda"."""
    if name == "cuda" and not torch.cuda.is_available():
        raise GolfSwingError("PyTorch sees no GPU here. Give --device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def accelerated(device: str, precision: str) -> Iterator["Accelerator"]:
    """Yield the accelerator of one training run. torchrun and `accelerate launch` give it more processes.

    `precision` is "fp32", "bf16", "fp16", or "auto": half precision where the hardware does it natively.
    """
    from accelerate import Accelerator, InitProcessGroupKwargs  # Slow to import, and not needed to predict.
    from accelerate.state import AcceleratorState

    on_cpu = choose_device(device).type == "cpu"
    if precision == "auto" and on_cpu:
        precision = "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    elif precision == "auto":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif precision == "fp16" and on_cpu:
        raise GolfSwingError("fp16 needs a GPU. On a CPU, give --precision bf16 or fp32.")
    # The other processes wait while the first validates.
    patience = InitProcessGroupKwargs(timeout=timedelta(hours=2))
    # accelerate keeps its settings for the whole process, and would refuse a second run with others.
    AcceleratorState._reset_state(reset_partial_state=True)
    accelerator = Accelerator(
        cpu=on_cpu, mixed_precision="no" if precision == "fp32" else precision, kwargs_handlers=[patience]
    )
    try:
        yield accelerator
    finally:
        accelerator.end_training()
        AcceleratorState._reset_state(reset_partial_state=True)
