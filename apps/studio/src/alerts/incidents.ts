// An alert's changes of state, paired into incidents.
import { groupName } from '../charts/reduction';
import type { TimedRow } from '../data/feed';
import type { Column, Row, Stream } from '../data/types';

/** Times are in milliseconds. */
export interface Incident {
  key: string;
  state: string;
  since: number;
  /** Null if that row is no longer kept, and if it is still firing. */
  firedAt: number | null;
  endedAt: number | null;
  /** Its last row, with the keys and reports. */
  values: Row;
}

/** The columns are `alert`, the keys, `state`, `since`, `at` and the reports. */
export function columnsOf({ columns, alert }: Stream): { keys: Column[]; reports: Column[] } {
  const keys = alert?.keys ?? 0;
  return { keys: columns.slice(1, 1 + keys), reports: columns.slice(keys + 4) };
}

export function keyOf(stream: Stream, values: Row): string {
  const names = columnsOf(stream).keys.map(({ name }) => name);
  return groupName(values, names);
}

/** In the order in which they fired. */
export function incidentsIn(stream: Stream, rows: TimedRow[]): Incident[] {
  const incidents = new Map<string, Incident>();
  for (const { start, values } of rows) {
    const key = keyOf(stream, values);
    const id = `${values.since} ${key}`;
    const state = String(values.state);
    const times =
      state === 'firing'
        ? { firedAt: start, endedAt: null }
        : { firedAt: incidents.get(id)?.firedAt ?? null, endedAt: start };
    incidents.set(id, { key, state, since: Date.parse(String(values.since)), ...times, values });
  }
  return [...incidents.values()];
}

/** One that is still firing counts until `now`. */
export function secondsFiring({ firedAt, endedAt }: Incident, now: number): number | null {
  return firedAt === null ? null : Math.max(0, (endedAt ?? now) - firedAt) / 1000;
}
