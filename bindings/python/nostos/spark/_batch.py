"""Spark brings each part's rows together, from all inputs and in order of time. One engine then runs over them."""
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any

import pyarrow.compute
from pyspark.sql import functions as F

from nostos.spark._job import Job
from nostos.spark._part import Part, runs_of


@dataclass
class _Slices:
    """Of equal width, except that the first and the last have no outer bound."""
    begin: int
    width: int
    count: int

    def of(self, time: Any, shift: int) -> Any:
        number = F.call_function("div", time - F.lit(self.begin - shift), F.lit(self.width))
        return F.least(F.greatest(number, F.lit(0)), F.lit(self.count - 1))

    def starts(self, number: int) -> dict[str, int | None]:
        return {"from": self.begin + number * self.width if number > 0 else None,
                "until": self.begin + (number + 1) * self.width if number + 1 < self.count else None}


def _run_part(job: Job, batches: Iterable[Any], last_times: dict[int, int],
              starts: dict[str, int | None]) -> Iterator[Any]:
    part = Part(job, starts=starts)
    open_inputs = dict(job.divided())
    is_alone = len(open_inputs) == 1
    with part.engine:
        for batch in batches:
            now = batch["time"][-1].as_py()
            for number, each in list(open_inputs.items()):
                part.push(number, batch if is_alone else batch.filter(pyarrow.compute.equal(batch["input"], number)))
                # An input that is silent here must not hold the others back. Rows without time come first.
                if now is not None and (each.time is None or now > last_times.get(number, now)):
                    if number in last_times:
                        part.heartbeat(number, last_times[number])
                    part.end(number)
                    del open_inputs[number]
                elif now is not None and not is_alone and (number in last_times or not job.reads_clock):
                    part.heartbeat(number, now)
            yield from part.results()
        for number in open_inputs.keys() & last_times.keys():
            part.heartbeat(number, last_times[number])
        part.engine.drain()
    yield from part.results()


def run(job: Job, frames: list[Any], parts: int) -> Any:
    # Ties in time keep the order of their DataFrame.
    rows = reduce(lambda first, second: first.unionByName(second, allowMissingColumns=True),
                  [each.selected(frames[number], number).withColumn("order", F.monotonically_increasing_id())
                   for number, each in job.divided()])
    spans = []
    if job.reads_clock or job.reach:
        spans = rows.where("time IS NOT NULL").groupBy("input").agg(F.min("time"), F.max("time")).collect()
    last_times = {number: last for number, _, last in spans} if job.reads_clock else {}

    if job.reach is None:
        def run_partition(batches: Iterable[Any]) -> Iterator[Any]:
            return _run_part(job, (batch for batch in batches if batch.num_rows), last_times, {})

        rows = rows.repartition(parts, *job.keys()) if job.keys() else rows
        return rows.sortWithinPartitions("time", "order").drop("order", *job.keys()).mapInArrow(run_partition,
                                                                                                job.schema)

    back, ahead = job.reach
    begin, end = min((span[1] for span in spans), default=0), max((span[2] for span in spans), default=0) + 1
    width = max(-((begin - end) // parts), back + ahead)
    slices = _Slices(begin, width, -((begin - end) // width))

    def run_slices(batches: Iterable[Any]) -> Iterator[Any]:
        runs = (piece for batch in batches for piece in runs_of(batch, "slice"))
        for number, pieces in groupby(runs, lambda piece: piece[0]):
            yield from _run_part(job, (batch for _, batch in pieces), last_times, slices.starts(number))

    rows = rows.withColumn("slice",
                           F.explode(F.sequence(slices.of(F.col("time"), -ahead), slices.of(F.col("time"), back))))
    rows = rows.repartition(parts, "slice").sortWithinPartitions("slice", "time", "order")
    return rows.drop("order").mapInArrow(run_slices, job.schema)
