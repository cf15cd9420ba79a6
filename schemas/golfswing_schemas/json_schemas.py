"""JSON Schemas for editors and other languages. `make schemas` writes them."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel

from golfswing_schemas.camera import Cameras
from golfswing_schemas.keypoint_rules import MarkerSet
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.quality import Quality
from golfswing_schemas.recipe import Recipe

MODELS: dict[str, type[BaseModel]] = {
    "cameras.schema.json": Cameras,
    "manifest.schema.json": Manifest,
    "marker-set.schema.json": MarkerSet,
    "quality.schema.json": Quality,
    "recipe.schema.json": Recipe,
}

if __name__ == "__main__":
    for name, model in MODELS.items():
        text = json.dumps(model.model_json_schema(), indent=1, ensure_ascii=False)
        Path(sys.argv[1], name).write_text(text + "\n", encoding="utf-8", newline="\n")
