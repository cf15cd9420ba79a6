"""npz files of pickled dicts, as the authors' code loads them, which numpy 1.24 and numpy 2 both open."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, obj: object) -> Any:
        if not isinstance(obj, np.ndarray):
            return NotImplemented
        # numpy's own recipe starts from a function in numpy._core, which numpy 1.24 lacks.
        return np.ndarray, ((0,),), obj.__reduce__()[2]


def write_pickled_npz(path: Path, **members: dict[str, Any]) -> None:
    """Each member is read with `np.load(path, allow_pickle=True)[name].item()`."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in members.items():
            holder = np.array(value, dtype=object)
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(holder))
                _PortablePickler(file, protocol=4).dump(holder)
