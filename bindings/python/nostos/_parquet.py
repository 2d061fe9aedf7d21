"""`FROM 'history/*.parquet'`, through pyarrow."""
import glob
import os
from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from nostos import _arrow
from nostos._errors import IoError
from nostos._foreign import several_types


def _paths(pattern: str) -> list[str]:
    if os.path.isfile(pattern):
        return [pattern]
    inside = os.path.join(glob.escape(pattern), "**", "*.parquet")
    paths = sorted(glob.glob(inside if os.path.isdir(pattern) else pattern, recursive=True))
    if not paths:
        raise IoError(f"cannot open {pattern}: no file matches")
    return paths


def _common_type(kinds: list[Any]) -> Any:
    import pyarrow

    def plain(kind: Any) -> Any:
        kind = kind.value_type if pyarrow.types.is_dictionary(kind) else kind
        if pyarrow.types.is_timestamp(kind):
            return pyarrow.timestamp(kind.unit, "UTC")
        return pyarrow.large_string() if pyarrow.types.is_string_view(kind) else kind

    if all(kind == kinds[0] for kind in kinds):
        return kinds[0]
    try:
        schemas = [pyarrow.schema({"value": plain(kind)}) for kind in kinds]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except pyarrow.ArrowException:
        return several_types()


def _common_schema(schemas: list[Any]) -> Any:
    """Names ignore case, as in a query, except those that one file has in several spellings."""
    import pyarrow

    exact = {key for schema in schemas for key, uses in Counter(map(str.lower, schema.names)).items() if uses > 1}
    columns: dict[str, list[Any]] = {}
    for schema in schemas:
        for field in schema:
            columns.setdefault(field.name if field.name.lower() in exact else field.name.lower(), []).append(field)
    return pyarrow.schema([(fields[0].name, _common_type([field.type for field in fields]))
                           for fields in columns.values()])


def _batches(paths: list[str], whole: Any, wanted: Any) -> Iterator[Any]:
    """One at a time, so that memory does not grow while the plan is behind. A column that a file lacks is null."""
    import pyarrow.parquet

    known = set(whole.names)
    by_key = {name.lower(): name for name in known}
    for path in paths:
        with pyarrow.parquet.ParquetFile(os.path.abspath(path)) as file:
            spellings = {name if name in known else by_key[name.lower()]: name for name in file.schema_arrow.names}
            for batch in file.iter_batches(columns=[spellings[name] for name in wanted.names if name in spellings]):
                columns = [batch[spellings[field.name]].cast(field.type) if field.name in spellings
                           else pyarrow.nulls(batch.num_rows, field.type) for field in wanted]
                yield pyarrow.RecordBatch.from_arrays(columns, schema=wanted) if columns else batch


def read(pattern: bytes, columns: Any, out: int) -> None:
    import pyarrow.parquet

    paths = _paths(os.fsdecode(pattern))
    try:
        schemas = [pyarrow.parquet.read_schema(os.path.abspath(path)) for path in paths]
        schema = _common_schema(schemas)
    except (OSError, pyarrow.ArrowException) as error:
        raise IoError(f"cannot read {os.fsdecode(pattern)}: {error}") from None
    wanted = schema
    if columns:
        names = takewhile(lambda name: name is not None, (columns[i] for i in count()))
        wanted = pyarrow.schema([schema.field(name.decode()) for name in names])
    batches = _batches(paths if columns else [], schema, wanted)
    _arrow.move_stream(pyarrow.RecordBatchReader.from_batches(wanted, batches), out)
