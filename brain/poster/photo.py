"""The author's photo."""

from __future__ import annotations

import io
from pathlib import Path

from PIL import Image, ImageOps

from hw.support.errors import UserError

_MAX_PIXELS = (1600, 1600)


def read_photo(name: str, words_file: Path) -> bytes:
    """As an upright JPEG. What a camera notes in the file, such as where the photo was taken, is left behind."""
    path = next((each for each in (words_file.parent / name, Path(name)) if each.is_file()), None)
    if path is None:
        raise UserError(f"{words_file}: there is no photo {name!r:.80}. Put it in {words_file.parent.resolve()}.")
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "GIF", "BMP")) as image:
            photo = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise UserError(f"Cannot read the photo {path}. Save it as a JPEG or a PNG file.") from None
    photo.thumbnail(_MAX_PIXELS)
    paper, file = Image.new("RGB", photo.size, "white"), io.BytesIO()
    paper.paste(photo, mask=photo)
    paper.save(file, "JPEG", quality=88)
    return file.getvalue()
