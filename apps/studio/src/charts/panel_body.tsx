// One stream as a table or a chart, with a line about what is left out.
import type { JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';
import { Empty } from '../controls';
import { useRows, useStreams, type StreamRows } from '../data/feed';
import type { Stream } from '../data/types';
import { RowTable } from '../tables/row_table';
import { viewOf, type Panel } from './layout';
import { extentOf, type AxisPlot } from './plots';
import { CategoryChart, nothingToDraw, rangeOfLast, RowCount, TimeChart } from './reduced_charts';
import { rowsWithin } from './reduction';
import { plotAlong, regressionPlot } from './row_plots';
import { ZoomablePlot } from './zoom';

interface Props {
  panel: Panel;
  stream: Stream;
  own: StreamRows;
}

function useMarks({ panel, own }: Props): (plot: AxisPlot) => AxisPlot {
  const marked = useRows(panel.marks);
  return useCallback(
    (plot) => {
      if (!plot.xIsTime) return plot;
      const { from, to } = extentOf(plot);
      // After the end of input, windows empty over hours, and their alarms would squeeze the data into a corner.
      const range = { from, to: own.ended ? to + (to - from) / 4 : Infinity };
      const marks = panel.marks.map((label, i) => ({
        label,
        times: rowsWithin(marked[i]?.rows ?? [], range).flatMap(({ start }) => start ?? []),
      }));
      return { ...plot, marks };
    },
    [panel, own.ended, ...marked],
  );
}

function heldRows({ panel, own }: Props): { rows: StreamRows['rows']; count: JSX.Element } {
  const range = rangeOfLast(panel.span, own);
  const rows = rowsWithin(own.rows, range);
  const isExact = own.wholeAfter === -Infinity || range.from > own.wholeAfter;
  return { rows, count: <RowCount own={own} shown={rows.length} isExact={isExact} /> };
}

function RowChart(props: Props): JSX.Element {
  const { panel, stream, own } = props;
  const fit = panel.view === 'regression' ? stream.regression : undefined;
  const pointStream = useStreams().find(({ name }) => name === fit?.points);
  const [points = own] = useRows(pointStream ? [pointStream.name] : []);
  const withMarks = useMarks(props);
  const { rows, count } = heldRows({ ...props, own: points });
  const plot = useMemo(
    () =>
      withMarks(fit && pointStream ? regressionPlot(pointStream, fit, rows, own.rows) : plotAlong(stream, rows, panel)),
    [withMarks, own, points],
  );
  return plot.series.length === 0 ? nothingToDraw : <ZoomablePlot plot={plot}>{count}</ZoomablePlot>;
}

function LineChart(props: Props): JSX.Element {
  const { by, y, groups, span } = props.panel;
  return <TimeChart {...props} {...{ groups, span }} by={by ? [by] : []} columns={y} decorate={useMarks(props)} />;
}

export function NoRows({ stream, own }: { stream: Stream; own: StreamRows }): JSX.Element {
  if (stream.reshaped) return <Empty>No rows since an edit changed its columns. Earlier ones are not kept.</Empty>;
  if (stream.resumed) {
    return (
      <Empty>No rows since the server restarted{own.ended && ', and it has ended'}. Earlier ones are not kept.</Empty>
    );
  }
  if (own.ended) return <Empty>The stream ended without a row.</Empty>;
  return (
    <Empty>
      No rows yet. <a href="#queries">Queries</a> says what each query is waiting for.
    </Empty>
  );
}

export function PanelBody({ panel }: { panel: Panel }): JSX.Element {
  const stream = useStreams().find(({ name }) => name === panel.stream);
  const [own] = useRows([panel.stream]);
  if (!stream) return <Empty>No query gives a stream called “{panel.stream}”.</Empty>;
  if (!own) return <Empty>Loading…</Empty>;
  if (own.rows.length === 0) return <NoRows stream={stream} own={own} />;
  const props = { panel, stream, own };
  const view = viewOf(panel, own);
  if (view === 'bar' || view === 'pie') return <CategoryChart kind={view} {...props} />;
  if (view === 'line' && !panel.x && own.rows[0]?.start !== null) return <LineChart key={panel.span} {...props} />;
  if (view !== 'table') return <RowChart key={`${view} ${panel.x}`} {...props} />;
  const { rows, count } = heldRows(props);
  return (
    <RowTable stream={stream} rows={rows} newestFirst={!own.ended}>
      {count}
    </RowTable>
  );
}
