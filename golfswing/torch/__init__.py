"""Map-style torch datasets that read a release's Parquet files directly. Needs the `torch` extra."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError("golfswing.torch needs PyTorch: `pip install torch`.", name="torch")

from golfswing.torch.images import CropDataset, DetectionDataset, collate_lists
from golfswing.torch.windows import WindowDataset

__all__ = ["CropDataset", "DetectionDataset", "WindowDataset", "collate_lists"]
