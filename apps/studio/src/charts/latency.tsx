// Latency over time, with a chart for each sink.
import type { JSX } from 'preact';
import { Empty } from '../controls';
import { useRows, useStreams, type StreamRows } from '../data/feed';
import { latencyStream, type Stream } from '../data/types';
import type { AxisPlot } from './plots';
import { TimeChart } from './reduced_charts';

/** The axis picks its own unit, so the columns' names would mislead. */
function inMilliseconds(plot: AxisPlot): AxisPlot {
  const series = plot.series.map((each) => ({
    ...each,
    label: each.label === 'p50_ms' ? 'median' : '99th percentile',
  }));
  return { ...plot, series, yUnit: 1e-3, note: '' };
}

function SinkLatency({ sink, stream, own }: { sink: string; stream: Stream; own: StreamRows }): JSX.Element {
  const chart = { stream, own, by: ['sink'], groups: [sink], columns: ['p50_ms', 'p99_ms'], span: 0 };
  const hasDelivered = own.rows.some(({ values }) => values.sink === sink);
  return (
    <section class="card panel" aria-label={`Latency of ${sink}`}>
      <header>
        <h2>{sink}</h2>
      </header>
      <div class="body short">
        {hasDelivered ? (
          <TimeChart {...chart} decorate={inMilliseconds} />
        ) : (
          <Empty>This sink has delivered no row lately.</Empty>
        )}
      </div>
    </section>
  );
}

/** Without a list of sinks, it shows those that have delivered. */
export function Latency({ sinks }: { sinks?: string[] }): JSX.Element {
  const stream = useStreams().find(({ name }) => name === latencyStream);
  const [heard] = useRows([latencyStream]);
  if (!stream || !heard) return <Empty>Loading…</Empty>;
  const names = [...new Set(sinks ?? heard.rows.map(({ values }) => String(values.sink)))];
  if (names.length === 0) return <Empty>There is no sink with a latency to show.</Empty>;
  return (
    <>
      <p class="quiet">
        From the arrival of the last event that a row needed until the row was delivered: the median and the 99th
        percentile.
      </p>
      <div class="grid small">
        {names.map((sink) => (
          <SinkLatency key={sink} sink={sink} stream={stream} own={heard} />
        ))}
      </div>
    </>
  );
}
