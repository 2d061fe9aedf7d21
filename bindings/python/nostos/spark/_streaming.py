"""Keys are hashed into a fixed number of parts, and each part's engine is saved as bytes in Spark's state.

Spark's stateful operator hands rows over through pandas, which would turn integers with nulls into floats. So they
pass it packed as Arrow, in parcels.
"""
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import reduce
from typing import Any

import pandas
import pyarrow.compute
from pyspark import TaskContext
from pyspark.sql import functions as F

from nostos._errors import DataError, UsageError
from nostos._values import nanoseconds
from nostos.spark._job import Job
from nostos.spark._part import Part, runs_of

_PARCEL = "part long, input long, task long, piece long, newest long, rows binary"
_MILLISECOND = 10**6


def _packed(batch: Any) -> bytes:
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def _unpacked(parcel: bytes) -> Any:
    return pyarrow.ipc.open_stream(parcel).read_all()


def _pack(batches: Iterable[Any]) -> Iterator[Any]:
    task = TaskContext.get().partitionId()
    for piece, batch in enumerate(batch for batch in batches if batch.num_rows):
        if batch["time"].null_count:
            raise DataError("a streaming row's time is null; filter the DataFrame, or name another with nostos.Table")
        shared = {"input": batch["input"][0].as_py(), "task": task, "piece": piece,
                  "newest": pyarrow.compute.max(batch["time"]).as_py() // 1000}
        parcels = [{"part": part, **shared, "rows": _packed(rows)}
                   for part, rows in runs_of(batch.sort_by("part"), "part")]
        yield pyarrow.RecordBatch.from_pylist(parcels)


def _unpack(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        for parcel in batch["rows"].to_pylist():
            yield from _unpacked(parcel).to_batches()


def _advance(job: Job, lateness: int, frames: Iterable[Any], state: Any) -> Iterator[Any]:
    parcels = sorted((parcel.input, parcel.task, parcel.piece, parcel.rows)
                     for frame in frames for parcel in frame.itertuples())
    watermark = state.getCurrentWatermarkMs()
    part = Part(job, state=bytes(state.get[0]) if state.exists else b"", lateness=lateness)
    with part.engine:
        for number, _ in job.divided():
            if tables := [_unpacked(parcel[-1]) for parcel in parcels if parcel[0] == number]:
                part.push(number, pyarrow.concat_tables(tables).sort_by("time"))
            if watermark > 0:
                part.heartbeat(number, watermark * _MILLISECOND)
        state.update((part.engine.save(),))
    # So that a part without new rows hears that time has moved on.
    state.setTimeoutTimestamp(max(watermark, 1))
    if results := [_packed(batch) for batch in part.results()]:
        yield pandas.DataFrame({"rows": results})


def run(job: Job, frames: list[Any], parts: int, lateness: timedelta) -> Any:
    allowed = nanoseconds(lateness)
    inputs = []
    for number, each in job.divided():
        if not frames[number].isStreaming or each.time is None:
            raise UsageError(f"beside a stream, {each.name} must be a stream with a time, or a small table without one")
        rows = each.selected(frames[number], number)
        rows = rows.withColumn("part", F.pmod(F.xxhash64(*job.keys() or ["time"]), F.lit(parts))).drop(*job.keys())
        parcels = rows.mapInArrow(_pack, _PARCEL).withColumn("newest", F.timestamp_micros("newest"))
        # Spark drops what is at its watermark too.
        inputs.append(parcels.withWatermark("newest", f"{-(-allowed // _MILLISECOND) + 1} milliseconds"))
    by_part = reduce(lambda first, second: first.union(second), inputs).groupBy("part")
    results = by_part.applyInPandasWithState(lambda _, parcels, state: _advance(job, allowed, parcels, state),
                                             "rows binary", "state binary", "append", "EventTimeTimeout")
    return results.mapInArrow(_unpack, job.schema)
