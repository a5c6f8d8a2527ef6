"""Whether an image file is complete. Blender does not say when a full disk has cut one short."""

import io
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

import OpenEXR

PNG_SIGNATURE_BYTES = 8
JPEG_END = b"\xff\xd9"
TIFF_TYPES = {3: "H", 4: "I", 5: "Q", 8: "h", 9: "i", 10: "q", 11: "f", 12: "d"}  # the others are bytes
STRIP_OFFSETS, STRIP_LENGTHS = 273, 279  # TIFF's tags


def _is_whole_png(content: bytes) -> bool:
    """Chunks of a length, a name, data and a checksum, up to the one named IEND."""
    start, name = PNG_SIGNATURE_BYTES, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", content, start)
        end = start + 8 + length
        if struct.unpack_from(">I", content, end)[0] != zlib.crc32(content[start + 4 : end]):
            return False
        start = end + 4
    return True


def _is_whole_jpeg(content: bytes) -> bool:
    """The format keeps its end marker out of the compressed pixels."""
    return content.endswith(JPEG_END)


def _is_whole_tiff(content: bytes) -> bool:
    """A directory of tags, two of which list the strips of pixels. An unwritten strip has no length."""
    order = "<" if content.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(f"{order}I", content, 4)
    (count,) = struct.unpack_from(f"{order}H", content, directory)
    tags = {}
    for start in range(directory + 2, directory + 2 + 12 * count, 12):
        tag, kind, values, offset = struct.unpack_from(f"{order}HHII", content, start)
        form = f"{order}{values}{TIFF_TYPES.get(kind, 'B')}"
        is_in_place = struct.calcsize(form) <= 4
        tags[tag] = struct.unpack_from(form, content, start + 8 if is_in_place else offset)
    strips = zip(tags[STRIP_OFFSETS], tags[STRIP_LENGTHS], strict=False)
    return all(0 < length <= len(content) - offset for offset, length in strips)


def _is_whole_exr(content: bytes) -> bool:
    """The library leaves out a part whose pixels it cannot read."""
    declared, read = (
        len(OpenEXR.File(io.BytesIO(content), header_only=only).parts) for only in (True, False)
    )
    return read == declared > 0


CHECKS: dict[str, Callable[[bytes], bool]] = {
    ".png": _is_whole_png,
    ".exr": _is_whole_exr,
    ".jpg": _is_whole_jpeg,
    ".jpeg": _is_whole_jpeg,
    ".tif": _is_whole_tiff,
    ".tiff": _is_whole_tiff,
}


def is_whole(path: Path) -> bool:
    try:
        return CHECKS[path.suffix.lower()](path.read_bytes())
    except (struct.error, KeyError, RuntimeError):  # it ends too soon, or lacks a tag
        return False
