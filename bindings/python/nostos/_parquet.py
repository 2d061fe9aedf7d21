"""`FROM 'history/*.parquet'`, through pyarrow."""
import glob
import os
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from nostos import _arrow
from nostos._errors import IoError


def _paths(pattern: str) -> list[str]:
    if os.path.isfile(pattern):
        return [pattern]
    inside = os.path.join(glob.escape(pattern), "**", "*.parquet")
    paths = sorted(glob.glob(inside if os.path.isdir(pattern) else pattern, recursive=True))
    if not paths:
        raise IoError(f"cannot open {pattern}: no file matches")
    return paths


def _batches(paths: list[str], schema: Any) -> Iterator[Any]:
    """One at a time, so that memory does not grow while the plan is behind. A column that a file lacks is null."""
    import pyarrow.parquet

    for path in paths:
        with pyarrow.parquet.ParquetFile(os.path.abspath(path)) as file:
            for batch in file.iter_batches(columns=schema.names):
                for field in schema:
                    if field.name not in batch.schema.names:
                        batch = batch.append_column(field.name, pyarrow.nulls(batch.num_rows, field.type))
                yield batch.select(schema.names).cast(schema) if schema.names else batch


def read(pattern: bytes, columns: Any, out: int) -> None:
    import pyarrow.parquet

    paths = _paths(os.fsdecode(pattern))
    try:
        schemas = [pyarrow.parquet.read_schema(os.path.abspath(path)) for path in paths]
        schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
    except (OSError, pyarrow.ArrowException) as error:
        raise IoError(f"cannot read {os.fsdecode(pattern)}: {error}") from None
    if columns:
        names = takewhile(lambda name: name is not None, (columns[i] for i in count()))
        schema = pyarrow.schema([schema.field(name.decode()) for name in names])
    _arrow.move_stream(pyarrow.RecordBatchReader.from_batches(schema, _batches(paths if columns else [], schema)), out)
