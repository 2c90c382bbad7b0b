"""A floor drawn in a paint program. An arena keeps it as packed paints (see `sim.floor`), so that it needs no file."""

from __future__ import annotations

import base64
import warnings
import zlib
from typing import TYPE_CHECKING, Any

from hw.support.errors import UserError
from sim.floor import FIRST_GREY, GREYS, RGB

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

MAX_SIDE = 800  # pixels that are kept
MAX_PIXELS = 40_000_000  # in a file
_MAX_PACKED = 100_000  # characters, which every settings.json and a server's status carry
_LEAST_CHROMA = 60  # of 255; paler than this is a grey
# Hues of 256, each up to the next: red, brown or yellow, yellow, green, blue, red.
_HUES = ((0, 5), (12, 7), (32, 4), (52, 3), (125, 2), (215, 5))
_BROWN, _YELLOW = 7, 4


def read_picture(path: str) -> dict[str, Any]:
    import numpy as np
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(), Image.open(path) as file:
            warnings.simplefilter("ignore")
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            drawn = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise UserError(f"{path} has more than {MAX_PIXELS // 10**6} million pixels. Save it smaller.") from None
    except (OSError, ValueError, SyntaxError) as error:
        why = getattr(error, "strerror", None) or "it is no picture, or is cut short"
        raise UserError(f"Cannot read {path}: {why}. Save the floor as a PNG file beside the arena file.") from None
    if drawn.mode.startswith("I"):  # 16 bits, which `convert` would clip
        drawn = Image.fromarray((np.asarray(drawn) >> 8).astype(np.uint8))
    picture = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn.convert("RGBA")).convert("RGB")
    side = MAX_SIDE
    while True:  # a grainy photograph is kept coarser
        picture.thumbnail((side, side), Image.Resampling.BOX)
        packed = base64.b64encode(zlib.compress(_paints(picture), 9)).decode()
        if len(packed) <= _MAX_PACKED:
            return {"columns": picture.width, "rows": picture.height, "paints": packed}
        side = side * 3 // 4


def _paints(picture: Picture) -> bytes:
    import numpy as np

    hue, _, value = np.moveaxis(np.asarray(picture.convert("HSV")), 2, 0)
    starts, colours = np.array(_HUES).T
    colour = colours[np.searchsorted(starts, hue, "right") - 1]
    colour[(colour == _BROWN) & (value > 210)] = _YELLOW  # orange
    grey = FIRST_GREY + np.rint(np.asarray(picture.convert("L")) / 255 * (GREYS - 1))
    paints = np.where(np.ptp(np.asarray(picture), axis=2) >= _LEAST_CHROMA, colour, grey).astype(np.uint8)
    return paints[::-1].tobytes()


def paints_of(picture: dict[str, Any]) -> bytes:
    try:
        columns, rows = picture["columns"], picture["rows"]
        paints = zlib.decompressobj().decompress(base64.b64decode(picture["paints"]), MAX_SIDE * MAX_SIDE)
        if type(columns) is type(rows) is int and columns > 0 and len(paints) == columns * rows:  # noqa: SIM102
            if max(paints) < len(RGB):
                return paints
    except (KeyError, TypeError, ValueError, zlib.error):
        pass
    raise UserError('The arena\'s picture is damaged. Name its file again, like picture = "floor.png".')
