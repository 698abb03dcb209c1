"""Text files as people save them, and written back the same way."""

from __future__ import annotations

import codecs
import json
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError

MAX_BYTES = 4_000_000
# The encoding that each byte order mark stands for. These codecs add no mark, so a file keeps its own byte order.
MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class TextFile(NamedTuple):
    """A file's text, and what it takes to write other text in the same encoding."""

    path: Path
    text: str = ""
    encoding: str = "utf-8"
    # Its byte order mark, if it has one.
    mark: bytes = b""

    @property
    def newline(self) -> str:
        """The line ending that it uses."""
        for ending in ("\r\n", "\n", "\r"):
            if ending in self.text:
                return ending
        return "\n"

    def encode(self, text: str) -> bytes:
        """Return the bytes that replace the file's own, if it is to hold this text."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise UsageError(f"{self.path} is in {self.encoding}, which has no {letter!r}. Save it as UTF-8.") from None


def read_text(path: Path, content: bytes | None = None) -> TextFile:
    """Read a file, or `content` in its place, in whatever encoding it has. A missing file reads as an empty one."""
    data = _read_start(path) if content is None else content
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, the limit for a configuration file.")
    mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
    # json's guess tells UTF-8 from UTF-16 that has no mark. Older Windows editors write cp1252.
    encodings = [MARKS[mark]] if mark else [json.detect_encoding(data), "cp1252"]
    for encoding in encodings:
        try:
            text = data[len(mark) :].decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return TextFile(path, text, encoding, mark)
    raise UsageError(f"{path} is not text in any encoding that the editor writes. Save it as UTF-8.")


def _read_start(path: Path) -> bytes:
    """Read just enough of a file to tell whether it is over the limit."""
    try:
        with open(path, "rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
