"""Making the ONNX graph of a model from its torch code. The graph names its weights, and holds none.

`python -m golfswing_baselines.checkpoints.tracing` remakes the graphs that ship. That is needed after a
change to a network's code, and not for new weights.
"""

import warnings
from typing import Any

import onnx
import torch
from onnxscript import optimizer
from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.checkpoints.graphs import graph_path
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.mobile_pose.crops import SIDE_PX
from golfswing_baselines.models.mobile_pose.decoding import PoseWithDecoding
from golfswing_baselines.models.mobile_pose.inference import NetworkOutput
from golfswing_baselines.models.ray_lifter.decoding import LifterWithDecoding
from golfswing_baselines.models.registry import SHIPPED, shipped_weights


def with_decoding(model: Model[Any]) -> tuple[nn.Module, dict[str, Tensor], tuple[str, ...]]:
    """The module that a graph stands for, an example of each of its inputs, and the names of its outputs."""
    if model.config.model == "mobile-pose":
        pictures = torch.zeros(2, SIDE_PX, SIDE_PX, 3, dtype=torch.uint8)
        return PoseWithDecoding(model.network).eval(), {"pictures": pictures}, NetworkOutput._fields
    inputs = {
        "rays": torch.ones(2, model.config.network.frames, model.config.target.point_count, 3),
        "up": torch.zeros(3),
        "jitter": torch.zeros(1),
        "lens_known": torch.zeros(1),
    }
    return LifterWithDecoding(model.network).eval(), inputs, ("points", "log_zoom")


def trace(model: Model[Any]) -> onnx.ModelProto:
    """Each tensor of the model's checkpoint, but for scalars, is an external initializer of the same name."""
    module, inputs, outputs = with_decoding(model)
    with warnings.catch_warnings(action="ignore"):  # The exporter warns of its own internals.
        program = torch.onnx.export(
            module,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=[{0: "batch"}] + [None] * (len(inputs) - 1),
            opset_version=20,
            optimize=False,
            verbose=False,
        )
    if program is None:
        raise RuntimeError("torch's exporter returned no graph")
    weights = {name: tensor for name, tensor in model.network.state_dict().items() if tensor.ndim}
    # While the graph is simplified the weights are inputs, so that none is folded into a constant.
    graph = program.model.graph
    for name in weights:
        if (value := graph.initializers.pop(f"network.{name}", None)) is not None:
            value.name, value.const_value = name, None
            graph.inputs.append(value)
    optimizer.optimize(program.model)
    ClearMetadataAndDocStringPass()(program.model)  # It holds the paths of the source files.

    proto = program.model_proto
    del proto.graph.input[len(inputs) :], proto.graph.value_info[:]
    for entry in (*proto.graph.input, *proto.graph.output, *proto.graph.initializer):
        entry.ClearField("metadata_props")
    for name, tensor in weights.items():
        proto.graph.initializer.add(
            name=name,
            dims=tensor.shape,
            data_type=onnx.TensorProto.FLOAT,
            data_location=onnx.TensorProto.EXTERNAL,
        ).external_data.add(key="location", value="weights")
    return proto


if __name__ == "__main__":
    for name in SHIPPED:
        graph_path(name).write_bytes(trace(load_checkpoint(shipped_weights(name)).model).SerializeToString())
