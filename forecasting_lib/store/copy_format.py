"""Arrow tables in the binary format of PostgreSQL's COPY, which it stores sooner than CSV.

A row is its number of fields, and then each field as its length and its bytes. Numbers are big-endian.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"
_NULL = b"\xff\xff\xff\xff"
_EPOCH = np.datetime64("2000-01-01")


def encoded(rows: pa.RecordBatch) -> pa.Buffer:
    fields = [_fields(column) for column in rows.columns]
    joined = pc.binary_join_element_wise(
        len(fields).to_bytes(2), *fields, b"", null_handling="replace", null_replacement=_NULL
    )
    return joined.buffers()[2][: pc.sum(pc.binary_length(joined)).as_py()]


def _fields(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type):
        lengths = pc.binary_length(column).fill_null(0).to_numpy().astype(">i4")
        return pc.binary_join_element_wise(_as_bytes(lengths, None), column.cast(pa.binary()), b"")
    zero = pa.scalar(0, pa.int32() if column.type.bit_width < 64 else pa.int64()).cast(column.type)
    values = (column.fill_null(zero) if column.null_count else column).to_numpy(zero_copy_only=False)
    if values.dtype.kind == "M":
        values = (values - _EPOCH).astype(f"i{column.type.byte_width}")
    fields = np.empty(len(values), [("length", ">i4"), ("value", values.dtype.newbyteorder(">"))])
    fields["length"], fields["value"] = values.itemsize, values
    return _as_bytes(fields, column.is_valid().buffers()[1] if column.null_count else None)


def _as_bytes(values: np.ndarray, validity: pa.Buffer | None) -> pa.Array:
    ends = np.arange(len(values) + 1, dtype=np.int32) * np.int32(values.itemsize)
    return pa.Array.from_buffers(
        pa.binary(), len(values), [validity, pa.py_buffer(ends), pa.py_buffer(values.view("u1"))]
    )
