"""A release's Croissant metadata (version 1.1): https://mlcommons.org/croissant/."""

from typing import Any

import pyarrow as pa

from golfswing.sharing.citation import citation
from golfswing.sharing.statements import about_faces, who_labelled
from golfswing.store.layout import config_files
from golfswing.store.release import Release
from golfswing_schemas.tables import CONFIGS, Config

#: Its place in a release. The paths in it are relative to that folder.
CROISSANT_FILE = "croissant.json"

_TERMS = (
    "arrayShape", "citeAs", "column", "containedIn", "equivalentProperty", "extract", "field", "fileObject",
    "fileProperty", "fileSet", "format", "includes", "isArray", "isLiveDataset", "jsonPath", "key", "md5",
    "parentField", "path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate",
    "separator", "source", "subField", "transform",
)  # fmt: skip
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_MEANINGS = {
    "keypoints_2d": "x and y of each keypoint, in pixels of the stored picture. NaN is missing.",
    "keypoints_3d": "x, y and z of each keypoint, in metres in the camera's frame. NaN is missing.",
    "keypoints_world": "x, y and z of each keypoint, in metres in the world. NaN is missing.",
    "visibility": "For each keypoint: 0 no label in the picture, 1 hidden, 2 in view.",
}


def croissant(release: Release) -> dict[str, Any]:
    """The JSON-LD of a release, with a record set for each stored table and one that names the keypoints."""
    manifest = release.stored_manifest
    stored = [c for c in CONFIGS if config_files(manifest, c)]
    configs = [config for config in stored if not (config == "frames" and manifest.pictures_on_demand)]
    records = [_record_set(release, config) for config in configs]
    if names := manifest.skeleton.keypoints:
        records.append(_keypoint_names(names))
    credit = manifest.credit
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": manifest.name,
        "version": manifest.version,
        "description": f"{manifest.identity}. {manifest.description}".strip(),
        "creator": [{"@type": "sc:Person", "name": name} for name in manifest.authors],
        "license": manifest.license,
        "citeAs": citation(manifest),
        "isBasedOn": credit and credit.url,
        "conditionsOfAccess": " ".join(one.terms for one in (credit, manifest.access) if one),
        "rai:dataAnnotationProtocol": who_labelled(manifest),
        "rai:personalSensitiveInformation": about_faces(release),
        "distribution": [_file_set(config) for config in configs],
        "recordSet": records,
    }
    return {key: value for key, value in metadata.items() if value}


def _file_set(config: Config) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": f"{config}-files",
        "name": f"{config}-files",
        "encodingFormat": "application/x-parquet",
        "includes": "frames/*/*.parquet" if config == "frames" else f"{config}/*.parquet",
    }


def _record_set(release: Release, config: Config) -> dict[str, Any]:
    files = {"fileSet": {"@id": f"{config}-files"}}
    of_path = files | {"extract": {"fileProperty": "fullpath"}, "transform": {"regex": r".*?/([^/.]+)"}}
    fields = [_field(config, "split", "sc:Text", source=of_path)]
    for column in release.schema(config):
        if column.name == "check" and release.manifest.format_version == 1:  # Not stored, but worked out.
            continue
        source = files | {"extract": {"column": column.name}}
        if column.name == "image":
            source |= {"transform": {"jsonPath": "bytes"}}
            fields.append(_field(config, column.name, "sc:ImageObject", source=source))
            continue
        kind, shape = column.type, []
        while pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            shape.append(getattr(kind, "list_size", -1))
            kind = kind.value_type
        more: dict[str, Any] = {"isArray": True, "arrayShape": ",".join(map(str, shape))} if shape else {}
        if column.name in _MEANINGS:
            more["description"] = _MEANINGS[column.name]
        fields.append(_field(config, column.name, _data_type(kind), source=source, **more))
    return {"@type": "cr:RecordSet", "@id": config, "name": config, "field": fields}


def _keypoint_names(names: tuple[str, ...]) -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": "keypoints",
        "name": "keypoints",
        "field": [_field("keypoints", "index", "sc:Integer"), _field("keypoints", "name", "sc:Text")],
        "data": [{"keypoints/index": index, "keypoints/name": name} for index, name in enumerate(names)],
    }


def _field(records: str, name: str, data_type: str, **more: Any) -> dict[str, Any]:
    return {"@type": "cr:Field", "@id": f"{records}/{name}", "name": name, "dataType": data_type, **more}


def _data_type(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind):
        return "sc:Integer"
    if pa.types.is_floating(kind):
        return "sc:Float"
    return "sc:Boolean" if pa.types.is_boolean(kind) else "sc:Text"
