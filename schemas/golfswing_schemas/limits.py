"""How large an input may be. Each limit lies well above real use. See docs/reference/limits.md."""

from dataclasses import dataclass

from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: int, subject: object = None) -> None:
        """Call this on a size that is known or claimed, before spending memory on it.

        Leave out `subject` where a caller puts the file's name before the message.
        """
        if amount > self.most:
            where = "" if subject is None else f"{subject}: "
            raise GolfSwingError(
                f"{where}{amount:,} {self.unit} is past the limit of {self.most:,}. {self.remedy}"
            )


_MB, _GB = 10**6, 10**9
_RIGHT_FILE = "Check that this is the right file."
_CROP = "Crop the trial, or export it without device data and unlabelled markers."
_FEWER = "Leave out predictions of low confidence, or score a smaller split."

#: Recipes, marker sets and calibration files.
SETTINGS_BYTES = Limit(10 * _MB, "bytes", _RIGHT_FILE)
JSON_BYTES = Limit(_GB, "bytes", "Check that this is the right file, or divide it.")

#: Reading takes some 15 times a file's size in memory.
MOCAP_BYTES = Limit(250 * _MB, "bytes", _CROP)
MOCAP_LINES = Limit(5_000_000, "lines", _CROP)
MARKERS = Limit(10_000, "markers", "Export the trial without unlabelled markers.")
MOCAP_FRAMES = Limit(2**20, "frames", "Crop the trial.")
MOCAP_POSITIONS = Limit(25_000_000, "positions (frames × markers)", _CROP)

#: An id keeps 20 bits for the frame.
VIDEO_FRAMES = Limit(2**20, "frames", "Split the recording.")
PICTURE_PIXELS = Limit(100_000_000, "pixels", "Record or export at a lower resolution.")
PICTURE_BYTES = Limit(500 * _MB, "bytes", _RIGHT_FILE)

#: Poses, predictions and clicks.
CSV_BYTES = Limit(250 * _MB, "bytes", "Save a table of this size as Parquet or npz.")
TABLE_BYTES = Limit(2 * _GB, "bytes, unpacked,", _FEWER)
TABLE_NUMBERS = Limit(250_000_000, "numbers", _FEWER)
PREDICTIONS = Limit(20_000_000, "predictions", _FEWER)

#: Importing.
IMPORT_FILE_BYTES = Limit(_GB, "bytes", _RIGHT_FILE)
IMPORT_ZIP_BYTES = Limit(200 * _GB, "bytes, unpacked,", "Unpack it, and give the folder.")
IMPORT_NUMBERS = Limit(250_000_000, "numbers in the labels", "Import fewer classes or pictures.")
IMPORT_SWINGS = Limit(20_000, "swings", _RIGHT_FILE)
IMPORT_FRAMES = Limit(2_000_000, "frames", _RIGHT_FILE)
