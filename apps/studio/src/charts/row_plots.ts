// The plots that need single rows: one column along another, and a regression over its points.
import type { TimedRow } from '../data/feed';
import type { Cell, Regression, Stream } from '../data/types';
import type { Panel } from './layout';
import { drawnGroups, noteOnLeftOut, seriesLabel, unitOf, type AxisPlot, type Point, type Series } from './plots';
import { groupName } from './reduction';

function isTime(stream: Stream, column: string): boolean {
  return stream.columns.some(({ name, type }) => name === column && type === 'Timestamp');
}

/** Gives NaN for what cannot be drawn, and milliseconds for a time. */
function numberReader(stream: Stream, column: string): (row: TimedRow) => number {
  const convert = isTime(stream, column) ? (cell: Cell): number => Date.parse(String(cell)) : Number;
  return ({ values }) => {
    const value = convert(values[column] ?? NaN);
    return Number.isFinite(value) ? value : NaN;
  };
}

function grouped(rows: TimedRow[], columns: string[]): Map<string, TimedRow[]> {
  const groups = new Map<string, TimedRow[]>();
  for (const row of rows) {
    const key = groupName(row.values, columns);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return groups;
}

/** Without a column to go along, the rows are drawn in their order. */
export function plotAlong(stream: Stream, rows: TimedRow[], panel: Panel): AxisPlot {
  const readX = panel.x ? numberReader(stream, panel.x) : (_row: TimedRow, i: number): number => i + 1;
  const groups = grouped(rows, panel.by ? [panel.by] : []);
  const drawn = drawnGroups(groups.keys(), panel.groups);
  const series = drawn.flatMap((group) =>
    panel.y.map((column) => {
      const readY = numberReader(stream, column);
      const points = (groups.get(group) ?? []).map((row, i) => ({ x: readX(row, i), y: readY(row) }));
      const label = seriesLabel(group, column, drawn.length, panel.y.length);
      return { label, points: points.filter(({ x }) => !isNaN(x)).sort((a, b) => a.x - b.x) };
    }),
  );
  return {
    kind: 'axes',
    xLabel: panel.x || 'row',
    xIsTime: isTime(stream, panel.x),
    yLabel: panel.y.length === 1 ? (panel.y[0] ?? '') : '',
    yUnit: unitOf(stream, panel.y),
    series: series.map((each, colour) => ({ ...each, style: 'line', colour })),
    note: noteOnLeftOut(drawn.length, groups.size),
  };
}

export function regressionPlot(stream: Stream, fit: Regression, points: TimedRow[], fits: TimedRow[]): AxisPlot {
  const [readX, readY] = [numberReader(stream, fit.x), numberReader(stream, fit.y)];
  const unitsIn = (column: string): number => (isTime(stream, column) ? 1e-3 / stream.unit_seconds : 1);
  const groups = grouped(
    points.filter((row) => !isNaN(readX(row) + readY(row))),
    fit.groups,
  );
  const fitsByGroup = grouped(fits, fit.groups);
  const names = drawnGroups(groups.keys(), []);
  const series = names.flatMap((group, i): Series[] => {
    const members = groups.get(group) ?? [];
    const dots = members.map((row) => ({ x: readX(row), y: readY(row) }));
    const drawn: Series[] = [{ label: group || fit.y, style: 'dots', colour: i, points: dots }];
    // Later fits are of a window that is emptying.
    const newest = members.at(-1)?.start ?? Infinity;
    const line = fitsByGroup
      .get(group)
      ?.findLast((row) => (row.start ?? newest) <= newest && row.values.slope !== null);
    if (!line) return drawn;
    const at = line.start ?? newest;
    const xs = members.filter(({ start, end }) => (start ?? at) <= at && at < (end ?? Infinity)).map(readX);
    const [slope, intercept] = [Number(line.values.slope), Number(line.values.intercept)];
    const onLine = (x: number): Point => ({ x, y: (slope * x * unitsIn(fit.x) + intercept) / unitsIn(fit.y) });
    const ends = xs.length > 0 ? [Math.min(...xs), Math.max(...xs)] : [];
    const label = `${group} fit, slope ${Number(slope.toPrecision(3))}`.trim();
    return [...drawn, { label, style: 'fit', colour: groups.size === 1 ? 1 : i, points: ends.map(onLine) }];
  });
  const axes = { xLabel: fit.x, xIsTime: isTime(stream, fit.x), yLabel: fit.y, yUnit: unitOf(stream, [fit.y]) };
  return { kind: 'axes', ...axes, series, note: noteOnLeftOut(names.length, groups.size) };
}
