"""From a preset or a checkpoint's header to a configuration, and from that to a model."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from golfswing.files.textfiles import read_toml
from golfswing_baselines.data.parts import parts_for
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.registry import MODELS, folded_name, known_name, model_folder
from golfswing_baselines.models.settings import Config
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

PRESETS = ("small", "paper")
_FROM_SCRATCH = "from_scratch"


def build_model(config: Config) -> Model[Any]:
    """The model that `config` describes, with random weights, on torch's default device."""
    return _model_class(config.model)(config)


def parse_config(data: Mapping[str, Any], source: object) -> Config:
    """Check `data` as the configuration of the model that it names. Errors name `source`."""
    name = known_name(str(data.get("model")))
    return validate(_model_class(name).config_type, {**data, "model": name}, source)


def preset_path(model: str, preset: str) -> Path:
    """`preset` is one of `PRESETS`, or a file like them."""
    if preset.lower() == "paper" and MODELS[known_name(model)].shipped:
        raise GolfSwingError(f"{model} is not in the paper, and has only the preset small.")
    if preset.lower() in PRESETS:
        return model_folder(model) / f"{preset.lower()}.toml"
    if not Path(preset).is_file():
        raise GolfSwingError(f"'{preset}' is neither a preset nor a file. {suggest(preset, PRESETS)}")
    return Path(preset)


def preset_backbone(model: str, preset: str) -> str | None:
    """The pretrained backbone that a preset names."""
    return read_toml(preset_path(model, preset)).get("pretrained")


def preset_model(preset: str) -> str | None:
    """The model that a preset's file names."""
    named = None if preset.lower() in PRESETS else read_toml(Path(preset)).get("model")
    return None if named is None else str(named)


def load_preset(
    model: str,
    preset: str,
    part: str | None = None,
    changes: Sequence[str] = (),
    *,
    from_scratch: bool = False,
    skeleton: Skeleton = GOLFPOSE,
) -> Config:
    """A model's configuration from a preset: `small`, `paper` or the path of a TOML file.

    The preset's tables `when.PART` and `when.from_scratch` apply on top of it, and then `changes`, each
    written as "table.key=value". `from_scratch` also drops the preset's pretrained backbone. `skeleton` is
    that of the release to train on; `part` defaults to all of it.
    """
    path, model = preset_path(model, preset), known_name(model)
    data = read_toml(path)
    if folded_name(named := str(data.setdefault("model", model))) != model:
        raise GolfSwingError(f"{path} configures {named}, not {model}.")
    skeleton = GOLFPOSE if MODELS[model].shares_points else skeleton
    data["part"] = str(part or data.get("part") or parts_for(MODELS[model].task, skeleton)[0]).strip().lower()
    data["skeleton"] = skeleton
    if from_scratch:
        data.pop("pretrained", None)
    cases = data.pop("when", {})
    if not isinstance(cases, dict) or not all(isinstance(case, dict) for case in cases.values()):
        raise GolfSwingError(f"{path}: `when` must hold tables, such as [when.golfer.training].")
    known = (*MODELS[model].parts(skeleton), *MODELS[model].parts(GOLFPOSE), _FROM_SCRATCH)
    if unknown := sorted(cases.keys() - known):
        raise GolfSwingError(f"{path}: when: unknown key '{unknown[0]}'. {suggest(unknown[0], known)}")
    layers: list[dict[str, Any]] = [
        cases.get(data["part"], {}),
        cases.get(_FROM_SCRATCH, {}) if from_scratch else {},
    ]
    for layer in (*layers, *map(_parse_change, changes)):
        data = _merged(data, layer)
    return parse_config(data, f"{path} with {', '.join(changes)}" if changes else path)


def _parse_change(change: str) -> dict[str, Any]:
    key, equals, value = change.partition("=")
    # A shell takes the quotes off a word, so a value that is not TOML is tried as text.
    for text in (change, f"{key}='{value.strip()}'") if equals and "." in key else ():
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            continue
    raise GolfSwingError(f"--set {change}: write TABLE.KEY=VALUE, as in training.learning_rate=0.001.")


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged


def _model_class(name: str) -> type[Model[Any]]:
    module = import_module(f"golfswing_baselines.models.{model_folder(name).name}.model")
    found: type[Model[Any]] = getattr(module, MODELS[name].class_name)
    return found
