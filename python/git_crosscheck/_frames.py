"""DataFrames as JSON Lines, without importing pandas or Polars.

Their own writers will not do: pandas moves each time to UTC and rounds floats, and needs another
package for Parquet.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import IO, Any, Protocol


class Frame(Protocol):
    """A DataFrame of pandas or Polars."""

    @property
    def columns(self) -> Any: ...

    def __len__(self) -> int: ...


def write_rows(frame: Any, file: IO[bytes]) -> int:
    """Writes a line for each row, and returns how many there are."""
    if hasattr(frame, "iter_rows"):
        rows = frame.iter_rows()
    elif hasattr(frame, "itertuples"):
        # After `set_index("hash")`, the index is a column like any other.
        named = [name for name in frame.index.names if name not in (None, *frame.columns)]
        frame = frame.reset_index(level=named) if named else frame
        rows = frame.itertuples(index=False, name=None)
    else:
        hint = "; call collect() on it first" if hasattr(frame, "collect") else ""
        kind = type(frame).__name__
        raise TypeError(f"expected a path, or a DataFrame of pandas or Polars, not {kind}{hint}")
    keys = [json.dumps(_header(column)) for column in frame.columns]
    count = 0
    for row in rows:
        # A dict would hide all but one of the columns that share a name.
        cells = (f"{key}:{json.dumps(_plain(cell))}" for key, cell in zip(keys, row, strict=True))
        file.write(f"{{{','.join(cells)}}}\n".encode())
        count += 1
    return count


def _header(column: object) -> str:
    if isinstance(column, tuple):
        return ".".join(str(level) for level in column if level != "")
    return str(column)


def _plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str):
        return value if value.isascii() else _without_surrogates(value)
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value if math.isfinite(value) else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return _text_of(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if hasattr(value, "tolist"):
        # An array or a scalar of NumPy. One that has no Python type gives itself.
        converted = value.tolist()
        return str(value) if type(converted) is type(value) else _plain(converted)
    if isinstance(value, Iterable):
        return [_plain(inner) for inner in value]
    return str(value)


def _without_surrogates(text: str) -> str:
    """Those of `surrogateescape` stand for the bytes of a legacy encoding."""
    try:
        return text.encode().decode()
    except UnicodeEncodeError:
        escaped = range(0xDC80, 0xDD00)
        legacy = {code: bytes([code & 0xFF]).decode("cp1252", "replace") for code in escaped}
        return text.translate(legacy).encode(errors="replace").decode()


def _text_of(value: bytes) -> str:
    """Bytes that are no UTF-8 are an id if they have the length of one, as in Parquet."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex() if len(value) in (20, 32) else value.decode("cp1252", "replace")
