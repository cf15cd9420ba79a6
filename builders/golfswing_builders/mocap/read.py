"""Any supported mocap file, read into `Markers`."""

from pathlib import Path

from golfswing_builders.mocap.c3d import read_c3d
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.nexus import read_nexus
from golfswing_builders.mocap.trc import read_trc
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import Units

READERS = {".c3d": read_c3d, ".csv": read_nexus, ".txt": read_nexus, ".trc": read_trc}


def read_mocap(path: Path, units: Units | None = None) -> Markers:
    """The markers of a C3D, Nexus CSV or TRC file, in metres. `units` is for a file that states none."""
    try:
        if not path.is_file():
            raise GolfSwingError(
                "this is a folder. Name a C3D, CSV or TRC file in it."
                if path.is_dir()
                else "no such file. Check the path."
            )
        if not (reader := READERS.get(path.suffix.lower())):
            raise GolfSwingError("this is no mocap file. Give a C3D (.c3d), Nexus CSV (.csv) or TRC (.trc).")
        if not (size := path.stat().st_size):
            raise GolfSwingError("the file is empty. Copy or export it again.")
        limits.MOCAP_BYTES.check(size)
        return reader(path, units)
    except OSError as error:
        raise GolfSwingError(f"{path}: cannot be read: {error.strerror}.") from None
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {error}") from None
