// The charts whose figures count every row: lines over time, bars and pies.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Empty } from '../controls';
import type { StreamRows } from '../data/feed';
import type { Range, Stream } from '../data/types';
import { counted, countText, timeText } from '../format';
import { PlotView } from './chart';
import type { Panel } from './layout';
import { categoryPlot, drawnGroups, mostSeries, timePlot, type AxisPlot, type CategoryPlot } from './plots';
import { allTime, groupName, type Bucket } from './reduction';
import { useReduction, type Reduced } from './use_reduction';
import { ZoomablePlot } from './zoom';

export const nothingToDraw = <Empty>Nothing to draw. Choose columns under Settings.</Empty>;

export function rangeOfLast(seconds: number, { rows }: StreamRows): Range {
  const newest = rows.at(-1)?.start ?? null;
  // A thousandth of a millisecond less, so that a row of exactly that age is out.
  return seconds > 0 && newest !== null ? { from: newest - seconds * 1000 + 0.001, to: Infinity } : allTime;
}

export function RowCount({ own, shown, isExact }: { own: StreamRows; shown: number; isExact: boolean }): JSX.Element {
  return (
    <>
      {shown < own.total && `${countText(shown)} of `}
      {counted(own.total, 'row')}
      {own.ended ? ', ended. ' : '. '}
      {!isExact && <span class="warn">Only the rows that are kept count here. </span>}
      {!isExact && own.missed > 0 && (
        <span class="warn">Missed {counted(own.missed, 'row')} that came faster than this page could take them. </span>
      )}
    </>
  );
}

/** The oldest bucket may begin before the range, so the footer says where the figures do. */
function Coverage(props: { own: StreamRows; range: Range; buckets: Bucket[]; reduced: Reduced }): JSX.Element {
  const { own, range, buckets } = props;
  const { isExact, undecoded = 0 } = props.reduced;
  const first = buckets.reduce((least, bucket) => Math.min(least, bucket.first), Infinity);
  return (
    <>
      <RowCount own={own} shown={buckets.reduce((sum, { rows }) => sum + rows, 0)} isExact={isExact} />
      {undecoded > 0 && (
        <span class="warn">
          {counted(undecoded, 'row')} came in a flood while nothing read these columns, and do not count here.{' '}
        </span>
      )}
      {range.from > -Infinity && first < Infinity && `From ${timeText(first)}.`}
    </>
  );
}

export interface TimeChartProps {
  stream: Stream;
  own: StreamRows;
  by: string[];
  columns: string[];
  /** None for the first by name. */
  groups: string[];
  /** The last so many seconds, where zero is all, or a fixed range. */
  span: number | Range;
  /** Takes the place of `own` within a fixed `span`. */
  excerpt?: StreamRows;
  /** Adds to the plot. It is another function whenever it would add something else. */
  decorate?: (plot: AxisPlot) => AxisPlot;
}

export function TimeChart({
  stream,
  by,
  columns,
  groups,
  span,
  decorate,
  excerpt,
  ...props
}: TimeChartProps): JSX.Element {
  const [zoom, setZoom] = useState<Range>();
  const staysWithin = !zoom || (typeof span !== 'number' && zoom.from >= span.from && zoom.to <= span.to);
  const own = excerpt && staysWithin ? excerpt : props.own;
  const range = zoom ?? (typeof span === 'number' ? rangeOfLast(span, own) : span);
  const asked = useMemo(() => {
    const known = new Set(groups.length > 0 ? [] : own.rows.map(({ values }) => groupName(values, by)));
    return known.size > mostSeries ? drawnGroups(known, []) : groups;
  }, [own, JSON.stringify([by, groups])]);
  const reduced = useReduction(
    stream,
    own,
    { by, columns, groups: asked, range, buckets: 600 },
    JSON.stringify(zoom ?? span),
  );
  const plot = useMemo(() => {
    const lines = reduced && timePlot(stream, reduced.groups, columns, asked);
    if (lines && typeof span !== 'number') {
      const newest = own.rows.at(-1)?.start ?? span.from;
      lines.xRange = { from: span.from, to: span.to < Infinity ? span.to : Math.max(newest, span.from + 1) };
    }
    return lines && decorate ? decorate(lines) : lines;
  }, [reduced, decorate]);
  if (!plot || !reduced) return <Empty>Loading…</Empty>;
  if (columns.length === 0) return nothingToDraw;
  const buckets = drawnGroups(reduced.groups.keys(), asked).flatMap((name) => reduced.groups.get(name) ?? []);
  return (
    <ZoomablePlot plot={plot} onZoom={setZoom}>
      <Coverage {...{ own, range, buckets, reduced }} />
    </ZoomablePlot>
  );
}

export function CategoryChart(props: {
  kind: CategoryPlot['kind'];
  stream: Stream;
  own: StreamRows;
  panel: Panel;
}): JSX.Element {
  const { kind, stream, own, panel } = props;
  const range = rangeOfLast(panel.span, own);
  const wanted = { by: panel.by ? [panel.by] : [], columns: panel.y, groups: [], range, buckets: 1 };
  const reduced = useReduction(stream, own, wanted, `${panel.span}`);
  const plot = useMemo(() => reduced && categoryPlot(kind, stream, reduced.groups, panel), [reduced, panel]);
  if (!plot || !reduced) return <Empty>Loading…</Empty>;
  if (plot.series.length === 0 || (plot.labels.length === 0 && !plot.note)) return nothingToDraw;
  return (
    <>
      <PlotView plot={plot} />
      <footer>
        <Coverage {...{ own, range, reduced }} buckets={[...reduced.groups.values()].flat()} /> {plot.note}
      </footer>
    </>
  );
}
