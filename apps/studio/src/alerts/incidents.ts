// An alert's changes of state, paired into incidents.
import { groupName } from '../charts/reduction';
import type { TimedRow } from '../data/feed';
import type { Column, Row, Stream } from '../data/types';

/** Times are in milliseconds. */
export interface Incident {
  key: string;
  state: string;
  since: number;
  /** Null if that row is not kept, was dropped in a pause, or is still to come. */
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

export function idOf({ key, since }: Pick<Incident, 'key' | 'since'>): string {
  return `${since} ${key}`;
}

/** In the order in which they fired. */
export function incidentsIn(stream: Stream, rows: TimedRow[]): Incident[] {
  const incidents = new Map<string, Incident>();
  for (const { start, values } of rows) {
    const key = keyOf(stream, values);
    const since = Date.parse(String(values.since));
    const id = `${values.since} ${key}`;
    const state = String(values.state);
    const times =
      state === 'firing'
        ? { firedAt: start, endedAt: null }
        : { firedAt: incidents.get(id)?.firedAt ?? null, endedAt: start };
    incidents.set(id, { key, state, since, ...times, values });
  }
  return [...incidents.values()];
}

/** A pause or an edit can end an incident without a row. It is over if `isOver` says so, or its key has fired again. */
export function reconciled(incidents: Incident[], isOver: (incident: Incident) => boolean): Incident[] {
  const newest = new Map(incidents.map((each) => [each.key, each]));
  return incidents.map((each) =>
    each.state === 'firing' && (newest.get(each.key) !== each || isOver(each)) ? { ...each, state: 'ended' } : each,
  );
}

/** One that is still firing counts until `now`, if that is given. */
export function secondsFiring({ state, firedAt, endedAt }: Incident, now?: number): number | null {
  const end = state === 'firing' ? now : endedAt;
  return firedAt === null || end === null || end === undefined ? null : Math.max(0, end - firedAt) / 1000;
}
