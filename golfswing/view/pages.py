"""Self-contained HTML pages: everything is escaped, and pictures are embedded."""

import base64
import io
import math
import warnings
from functools import cache
from typing import TYPE_CHECKING

import cv2
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from golfswing.arrays import Bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(package: str, template: str, **values: object) -> str:
    """Fill `package`'s `templates/<template>`, which extends `page.html` with blocks `title` and `body`.

    The filter `number(digits)` writes None and NaN as "n/a".
    """
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> Environment:
    """It keeps the templates that it has compiled."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("golfswing")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    return environment


def figure_uri(figure: "Figure") -> str:
    """For an `<img src>`. Make the figure with `Figure()`, not pyplot, which would keep it alive."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # matplotlib's font lacks many scripts. Such a name shows as boxes here, and in full in the page.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
    return _uri("image/png", buffer.getvalue())


def picture_uri(bgr: Bytes) -> str:
    """A picture as a JPEG, for an `<img src>`."""
    return _uri("image/jpeg", cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())


def _uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _number(value: float | None, digits: int = 1) -> str:
    return "n/a" if value is None or math.isnan(value) else f"{value:.{digits}f}"
