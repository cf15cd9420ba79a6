"""From a finished run to weights that can come with the package."""

from pathlib import Path

from golfswing_baselines.checkpoints.checkpoint import read_tensors, write_tensors
from golfswing_baselines.checkpoints.header import MODEL_FILE, Origin


def save_compact(run: Path, path: Path, origin: Origin) -> None:
    """The run's model with its matrices in half precision. A norm's variance could not be stored so."""
    tensors, header = read_tensors(run / MODEL_FILE)
    tensors |= {name: tensor.half() for name, tensor in tensors.items() if tensor.ndim > 1}
    write_tensors(path, tensors, header | {"origin": origin.model_dump()})
