// Rows as buckets of time, made here from the rows that the page holds, or on the server from all of them.
import type { TimedRow } from '../data/feed';
import type { Cell, Range, Row, Summary, SummaryRequest } from '../data/types';

/** Of the values that are finite numbers. Without any, the last three are NaN. */
export interface Figures {
  count: number;
  sum: number;
  least: number;
  greatest: number;
  latest: number;
}

export interface Bucket {
  /** The starts of its first and last row. For rows without time, their positions. */
  first: number;
  last: number;
  rows: number;
  /** One for each column that was asked for. */
  figures: Figures[];
}

/** Every group by its name. */
export type Reduction = Map<string, Bucket[]>;

export const allTime: Range = { from: -Infinity, to: Infinity };
const none: Figures = { count: 0, sum: 0, least: NaN, greatest: NaN, latest: NaN };

function figuresOf(cell: Cell | undefined): Figures {
  const value = Number(cell ?? NaN);
  return Number.isFinite(value) ? { count: 1, sum: value, least: value, greatest: value, latest: value } : none;
}

function together(earlier: Figures, later: Figures): Figures {
  if (earlier.count === 0 || later.count === 0) return later.count === 0 ? earlier : later;
  return {
    count: earlier.count + later.count,
    sum: earlier.sum + later.sum,
    least: Math.min(earlier.least, later.least),
    greatest: Math.max(earlier.greatest, later.greatest),
    latest: later.latest,
  };
}

export function merged(earlier: Bucket, later: Bucket): Bucket {
  const figures = earlier.figures.map((each, i) => together(each, later.figures[i] ?? none));
  return { first: earlier.first, last: later.last, rows: earlier.rows + later.rows, figures };
}

export function groupName(values: Row, columns: string[]): string {
  return columns.map((column) => String(values[column])).join(', ');
}

export function byName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

export function rowsWithin(rows: TimedRow[], { from, to }: Range): TimedRow[] {
  return rows.filter(({ start }) => start === null || (start >= from && start <= to));
}

/** A group of up to twice `buckets` rows has a bucket for each. */
export function reduceRows(rows: TimedRow[], { by, columns, range, buckets }: SummaryRequest): Reduction {
  const groups: Reduction = new Map();
  rows.forEach(({ start, values }, position) => {
    const name = groupName(values, by);
    const members = groups.get(name) ?? [];
    groups.set(name, members);
    const at = start ?? position + 1;
    if (at >= range.from && at <= range.to)
      members.push({ first: at, last: at, rows: 1, figures: columns.map((column) => figuresOf(values[column])) });
  });
  for (const [name, members] of groups) {
    if (members.length <= 2 * buckets) continue;
    const width = ((members.at(-1)?.last ?? 0) - (members[0]?.first ?? 0)) / buckets;
    const wider: Bucket[] = [];
    for (const member of members) {
      const open = wider.at(-1);
      if (open && member.last - open.first <= width) wider[wider.length - 1] = merged(open, member);
      else wider.push(member);
    }
    groups.set(name, wider);
  }
  return groups;
}

export function reductionIn(summary: Summary, columns: string[]): Reduction {
  const positions = columns.map((column) => summary.columns.indexOf(column));
  const read = ([first, last, rows, ...cells]: Summary['groups'][0]['buckets'][0]): Bucket => {
    const figures = positions.map((position) => {
      const [count = 0, sum = 0, least = NaN, greatest = NaN, latest = NaN] = cells[position] ?? [];
      return { count, sum: sum ?? NaN, least, greatest, latest };
    });
    return { first: first ?? 1, last: last ?? rows, rows, figures };
  };
  return new Map(summary.groups.map(({ name, buckets }) => [name, buckets.map(read)]));
}

/**
 * The positions of the buckets that follow an outage: a gap of many times the usual one, and wide enough to see.
 * Irregular arrivals have such gaps only once in some hundreds.
 */
export function afterOutages(buckets: Bucket[]): Set<number> {
  const gaps = buckets.slice(1).map(({ first }, i) => first - (buckets[i]?.last ?? first));
  const sorted = gaps.filter((gap) => gap > 0).sort((a, b) => a - b);
  const usual = sorted[(sorted.length - 1) >> 1] ?? Infinity;
  const whole = (buckets.at(-1)?.last ?? 0) - (buckets[0]?.first ?? 0);
  return new Set(gaps.flatMap((gap, i) => (gap > 8 * usual && gap > whole / 100 ? [i + 1] : [])));
}
