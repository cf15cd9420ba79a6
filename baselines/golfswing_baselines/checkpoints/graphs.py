"""The shipped models as ONNX. Each has a graph with no weights, which takes any checkpoint of its shape."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.files.atomic import new_file
from golfswing.store.files import file_sha256
from golfswing_baselines.checkpoints.header import (
    KEY,
    ONNX_SUFFIX,
    Header,
    find_checkpoint,
    is_exported,
    opened_tensors,
    parse_header,
    read_header,
)
from golfswing_baselines.checkpoints.migrations import renamed
from golfswing_baselines.inference.engines import OnnxEngine
from golfswing_baselines.inference.extras import require_extra, require_onnx
from golfswing_baselines.models.registry import MODELS, SHIPPED, folded_name, model_folder, shipped_weights
from golfswing_schemas.errors import GolfSwingError

#: The settings of a network that its graph does not depend on.
_NOT_IN_GRAPH = ("drop_path", "frozen_norms", "frozen_stages", "step_s")
Weights = dict[str, NDArray[np.float32]]


def graph_path(model: str) -> Path:
    return model_folder(model) / f"graph{ONNX_SUFFIX}"


def open_onnx(path: Path) -> tuple[OnnxEngine, Header] | None:
    """An exported model or a checkpoint, in ONNX Runtime. None if it fits no shipped graph."""
    require_onnx("onnxruntime")
    if is_exported(path):
        engine = OnnxEngine(path)
        header = parse_header(engine.metadata, path)
        if header is None or header.model not in SHIPPED:
            raise GolfSwingError(
                f"{path}: `run` takes only ONNX files that `golfswing-baseline export` wrote."
            )
        return engine, header
    header = read_header(path)
    if (weights := _fitting_weights(path, header)) is None:
        return None
    return OnnxEngine(graph_path(header.model), weights), header


def export_onnx(name: str, out: Path) -> Header:
    """Write one ONNX file with a model's graph, weights and header. `name` is as for `find_checkpoint`."""
    require_onnx("onnx")
    import onnx

    only = f"Only {' and '.join(SHIPPED)} can be exported."
    if folded_name(name) in MODELS.keys() - SHIPPED and not Path(name).exists():
        raise GolfSwingError(only)
    checkpoint = find_checkpoint(name)
    header = read_header(checkpoint)
    if header.model not in SHIPPED:
        raise GolfSwingError(f"{checkpoint} is {header.model}. {only}")
    with new_file(out) as staged:
        if weights := _fitting_weights(checkpoint, header):
            model = onnx.load_model_from_string(graph_path(header.model).read_bytes())
        else:
            require_extra(f"{checkpoint} differs in shape from the shipped model, so it needs")
            from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
            from golfswing_baselines.checkpoints.tracing import trace

            loaded = load_checkpoint(checkpoint).model
            model, weights = trace(loaded), {n: t.numpy() for n, t in loaded.network.state_dict().items()}
        for tensor in model.graph.initializer:
            if tensor.name in weights:
                tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name], tensor.name))
        origin = header.origin.model_dump() | {"exported_from": file_sha256(checkpoint)}
        stored = {"config": header.config, "origin": origin}
        model.metadata_props.add(key=KEY, value=json.dumps(stored))
        staged.write_bytes(model.SerializeToString())
    return header


def _fitting_weights(path: Path, header: Header) -> Weights | None:
    """A checkpoint's weights, if it is of a shipped model and has the same settings and shapes as that."""
    if header.model not in SHIPPED:
        return None
    shipped = shipped_weights(header.model)
    if _settings(header.config.get("network", {})) != _settings(read_header(shipped).config["network"]):
        return None
    with opened_tensors(path, "numpy") as file, opened_tensors(shipped, "numpy") as own:
        shapes = _shapes(file)
        if {renamed(name): shape for name, shape in shapes.items()} != _shapes(own):
            return None
        return {renamed(name): file.get_tensor(name).astype(np.float32) for name in shapes}


def _settings(network: Any) -> Any:
    """Those that shape the graph, though perhaps none of its tensors, as the number of heads does."""
    if not isinstance(network, dict):
        return network
    return {name: _settings(value) for name, value in network.items() if name not in _NOT_IN_GRAPH}


def _shapes(file: Any) -> dict[str, list[int]]:
    """Of the tensors that a graph takes: floats of a kind that numpy has, but not training's scalars."""
    tensors = {name: file.get_slice(name) for name in file.offset_keys()}
    shapes = {name: one.get_shape() for name, one in tensors.items() if one.get_dtype() in ("F16", "F32")}
    return {name: shape for name, shape in shapes.items() if shape}
