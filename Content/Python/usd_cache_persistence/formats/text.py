"""Text files as people save them, and written back the same way."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.errors import UsageError

MAX_BYTES = 4_000_000
# Decoded without a mark, a file is written back in its own byte order.
MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def newline(self) -> str:
        return next((ending for ending in ("\r\n", "\n", "\r") if ending in self.text), "\n")

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise UsageError(f"{self.path} is in {self.encoding}, which has no {letter!r}. Save it as UTF-8.") from None


def read_text(path: Path, content: bytes | None = None) -> TextFile:
    """A missing file reads as an empty one. `content` stands in for the file's."""
    try:
        with open(path, "rb") if content is None else io.BytesIO(content) as stream:
            data = stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return TextFile(path)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, the limit for a configuration file.")
    mark = next(filter(data.startswith, MARKS), b"")
    for encoding in [MARKS[mark]] if mark else [json.detect_encoding(data), "cp1252"]:
        with contextlib.suppress(UnicodeDecodeError):
            if "\0" not in (text := data[len(mark) :].decode(encoding)):
                return TextFile(path, text, encoding, mark)
    raise UsageError(f"{path} is not text in any encoding that the editor writes. Save it as UTF-8.")
