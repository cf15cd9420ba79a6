"""Any supported mocap file, read into `Markers`."""

from pathlib import Path

from golfswing_builders.mocap.c3d import read_c3d
from golfswing_builders.mocap.markers import KINDS, Markers
from golfswing_builders.mocap.text.motive import read_motive
from golfswing_builders.mocap.text.nexus import read_nexus
from golfswing_builders.mocap.text.qtm import read_qtm
from golfswing_builders.mocap.text.table import read_rows
from golfswing_builders.mocap.text.trc import read_trc
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, naming
from golfswing_schemas.recipe import Units

_TEXT = (".csv", ".tsv", ".txt", ".trc")
_NOT_READ = {
    ".tak": "a take of OptiTrack's Motive. Export its markers from Motive as C3D or CSV",
    ".qtm": "a measurement of Qualisys's QTM. Export its markers from QTM as C3D or TSV",
    ".x2d": "Vicon's raw camera data. Reconstruct and label the trial in Nexus, and give its C3D",
    ".mot": "OpenSim's joint angles or forces. Give the TRC file of markers",
    ".bvh": "a skeleton's joint angles. Export the markers as C3D or TRC",
    ".fbx": "an animation. Export the markers as C3D or TRC",
}


def is_mocap(path: Path) -> bool:
    """Whether the name is that of a mocap file, of a kind that is read or not."""
    return path.suffix.lower() in (".c3d", *_TEXT, *_NOT_READ)


def read_mocap(path: Path, units: Units | None = None) -> Markers:
    """The markers of a mocap file, in metres. `units` is for a file that states none."""
    with naming(path):
        try:
            _require_mocap(path)
            return read_c3d(path, units) if path.suffix.lower() == ".c3d" else _read_text(path, units)
        except OSError as error:
            raise GolfSwingError(f"cannot be read: {error.strerror}.") from None


def _require_mocap(path: Path) -> None:
    if path.is_dir():
        raise GolfSwingError("this is a folder. Name a mocap file in it.")
    if not path.is_file():
        raise GolfSwingError("no such file. Check the path.")
    if kind := _NOT_READ.get(path.suffix.lower()):
        raise GolfSwingError(f"this is {kind}.")
    if not is_mocap(path):
        raise GolfSwingError(f"this is no mocap file. The kinds that are read are {KINDS}.")
    if not (size := path.stat().st_size):
        raise GolfSwingError("the file is empty. Copy or export it again.")
    limits.MOCAP_BYTES.check(size)


def _read_text(path: Path, units: Units | None) -> Markers:
    """Each format is told by its header, as a spreadsheet may have saved it under any of the suffixes."""
    rows = read_rows(path)
    first_cells = {row.cell(0).lower() for row in rows}
    if "no_of_frames" in first_cells:
        return read_qtm(rows, units)
    if "format version" in first_cells:
        return read_motive(rows, units)
    if "datarate" in first_cells or path.suffix.lower() == ".trc":
        return read_trc(rows, units)
    return read_nexus(rows, units)
