// From reduced rows to what a chart draws.
import type { Range, Stream } from '../data/types';
import { counted } from '../format';
import type { Panel } from './layout';
import { afterOutages, byName, merged, type Bucket, type Reduction } from './reduction';

export const mostSeries = 12;
const mostCategories = 24;

/** A `y` of NaN breaks the line. One that stands for several values is their mean, with their range. */
export interface Point {
  x: number;
  y: number;
  least?: number;
  greatest?: number;
  /** From the first of them to the last. */
  width?: number;
}

export interface Series {
  label: string;
  style: 'line' | 'steps' | 'dots' | 'fit';
  colour: number;
  points: Point[];
}

export interface AxisPlot {
  kind: 'axes';
  xLabel: string;
  xIsTime: boolean;
  yLabel: string;
  /** If the values are durations, the seconds that they count. */
  yUnit?: number;
  series: Series[];
  marks?: { label: string; times: number[] }[];
  levels?: { label: string; value: number; isAlarming: boolean }[];
  shaded?: Range[];
  /** By default, as far as the data reaches. */
  xRange?: Range;
  note: string;
}

export interface CategoryPlot {
  kind: 'bar' | 'pie';
  labels: string[];
  yUnit?: number;
  series: { label: string; values: number[] }[];
  note: string;
}

export type Plot = AxisPlot | CategoryPlot;

export function noteOnLeftOut(drawn: number, all: number): string {
  return drawn < all ? `${drawn} of ${counted(all, 'group')} are drawn.` : '';
}

export function unitOf(stream: Stream, columns: string[]): number | undefined {
  const units = new Set(stream.columns.filter(({ name }) => columns.includes(name)).map((each) => each.unit_seconds));
  return units.size === 1 ? [...units][0] : undefined;
}

/** Without a choice, the first by name, so that each keeps its colour as rows come and go. */
export function drawnGroups(all: Iterable<string>, chosen: string[]): string[] {
  const names = [...all].filter((name) => chosen.length === 0 || chosen.includes(name));
  return names.sort(byName).slice(0, mostSeries);
}

export function seriesLabel(group: string, column: string, groups: number, columns: number): string {
  return !group || (groups === 1 && columns > 1) ? column : columns > 1 ? `${group} ${column}` : group;
}

/** One point alone gets a minute, or two units, around it. */
export function extentOf({ series, marks = [], xIsTime, xRange }: AxisPlot): Range {
  if (xRange) return xRange;
  const xs = [...series.flatMap(({ points }) => points.map(({ x }) => x)), ...marks.flatMap(({ times }) => times)];
  const from = xs.reduce((least, x) => Math.min(least, x), xs[0] ?? 0);
  const to = xs.reduce((most, x) => Math.max(most, x), from);
  const margin = from < to ? 0 : xIsTime ? 30_000 : 1;
  return { from: from - margin, to: to + margin };
}

function pointsOf(buckets: Bucket[], column: number): Point[] {
  const outages = afterOutages(buckets);
  return buckets.flatMap(({ first, last, figures }, i) => {
    const { count = 0, sum = 0, least, greatest } = figures[column] ?? {};
    const point = { x: (first + last) / 2, y: sum / count, ...(count > 1 && { least, greatest, width: last - first }) };
    return outages.has(i) ? [{ x: first, y: NaN }, point] : [point];
  });
}

export function timePlot(stream: Stream, reduction: Reduction, columns: string[], chosen: string[]): AxisPlot {
  const drawn = drawnGroups(reduction.keys(), chosen);
  const isFlag = (column: string): boolean =>
    stream.columns.some(({ name, type }) => name === column && type === 'Boolean');
  const series = drawn.flatMap((group) =>
    columns.map((column, i) => ({
      label: seriesLabel(group, column, drawn.length, columns.length),
      style: isFlag(column) ? ('steps' as const) : ('line' as const),
      points: pointsOf(reduction.get(group) ?? [], i),
    })),
  );
  return {
    kind: 'axes',
    xLabel: '',
    xIsTime: true,
    yLabel: columns.length === 1 ? (columns[0] ?? '') : '',
    yUnit: unitOf(stream, columns),
    series: series.map((each, colour) => ({ ...each, colour })),
    note: noteOnLeftOut(drawn.length, reduction.size),
  };
}

/** The reduction has the panel's columns. */
export function categoryPlot(
  kind: CategoryPlot['kind'],
  stream: Stream,
  reduction: Reduction,
  panel: Panel,
): CategoryPlot {
  const valuesIn = ({ rows, figures }: Bucket): number[] => {
    const { summary } = panel;
    if (summary === 'count') return [rows];
    return figures.map(({ count, sum, latest }) => ({ latest, sum, mean: sum / count })[summary]);
  };
  const columns = panel.summary === 'count' ? ['rows'] : panel.y;
  const totals = [...reduction].flatMap(([label, buckets]) =>
    buckets.length > 0 ? [{ label, values: valuesIn(buckets.reduce(merged)) }] : [],
  );
  const all = panel.by ? totals : columns.map((label, i) => ({ label, values: [totals[0]?.values[i] ?? NaN] }));
  const drawable = all.filter(({ values: [value = 0] }) => kind === 'bar' || !(value < 0));
  const sizeOf = ({ values: [value] }: (typeof all)[0]): number => Math.abs(value || 0);
  const largest = drawable.toSorted((a, b) => sizeOf(b) - sizeOf(a)).slice(0, mostCategories);
  const shown = panel.by ? largest.sort((a, b) => byName(a.label, b.label)) : drawable;
  const titles = panel.by ? columns.map((column) => `${panel.summary} of ${column}`) : [panel.summary];
  const series = titles
    .slice(0, kind === 'pie' ? 1 : undefined)
    .map((label, i) => ({ label, values: shown.map(({ values }) => values[i] ?? NaN) }));
  const negative = all.length - drawable.length;
  const notes = [
    shown.length < drawable.length && `Only the largest ${shown.length} of ${drawable.length} groups are drawn.`,
    negative > 0 && `A pie leaves out ${counted(negative, 'negative value')}; bars show them.`,
  ];
  const yUnit = panel.summary === 'count' ? undefined : unitOf(stream, columns);
  return { kind, labels: shown.map(({ label }) => label), yUnit, series, note: notes.filter(Boolean).join(' ') };
}
