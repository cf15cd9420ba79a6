"""A network as a function of numpy arrays, whether ONNX Runtime or torch runs it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from torch import nn

#: From a network's inputs to its outputs. Several threads may call it at once.
Engine = Callable[..., Sequence[NDArray[Any]]]


class OnnxEngine:
    """Each call runs on one core, as calls side by side are quicker than cores that share a call."""

    def __init__(self, path: Path, weights: Mapping[str, NDArray[Any]] | None = None) -> None:
        """`weights` are for a graph that holds none."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        if weights:
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
            options.add_external_initializers(list(weights), values)
        try:
            # From bytes, so that a model cannot name other files to be read.
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no other base.
            raise GolfSwingError(f"{path}: ONNX Runtime cannot load it ({error}). Export it again.") from None
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, dict(zip(self._inputs, inputs, strict=True))))


def torch_engine(module: "nn.Module") -> Engine:
    """For a module that returns a tuple. It runs on the device that its parameters are on."""
    import torch

    def run(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
        device = next(module.parameters()).device
        with torch.inference_mode():
            return [out.cpu().numpy() for out in module(*(torch.as_tensor(x, device=device) for x in inputs))]

    return run
