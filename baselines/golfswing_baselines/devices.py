"""Where a model runs, and in what precision it trains."""

import torch

from golfswing_schemas.errors import GolfSwingError

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str, local_rank: int = 0) -> torch.device:
    """`name` is "auto" (a CUDA GPU if there is one), "cpu" or "cuda"."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if local_rank >= (count := torch.cuda.device_count()):
        raise GolfSwingError(
            f"PyTorch sees {count} GPUs here, and each process needs its own. Give --device cpu."
        )
    torch.cuda.set_device(local_rank)
    return torch.device("cuda", local_rank)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """`name` is "fp32", "bf16", "fp16", or "auto": half precision where the hardware does it natively."""
    if name != "auto":
        return _TYPES[name]
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
