// Where panels get their rows: from a server or from a report.
import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { Excerpt, Row, RowBatch, Stream, Summary, SummaryRequest } from './types';

export interface TimedRow {
  start: number | null;
  end: number | null;
  values: Row;
}

export interface StreamRows {
  rows: TimedRow[];
  /** All that the stream has had, and those of them that passed while this page was too slow. */
  total: number;
  missed: number;
  ended: boolean;
  /** Every row that starts after this time is among `rows`. */
  wholeAfter: number;
  /** Of an alert that has ended: all its incidents, also those that are not among `rows`. */
  incidents?: number;
}

export interface Feed {
  /** Nothing until the stream has been heard from. The result is another object after each change. */
  rowsOf(name: string): StreamRows | undefined;
  /** Returns the way to stop. */
  follow(names: string[], onChange: () => void): () => void;
  summaryOf(name: string, request: SummaryRequest): Promise<Summary>;
  /** Of the readings of an alert, if they are kept. */
  excerptOf(name: string, key: string, since: number): Promise<Excerpt | undefined>;
}

export interface Shown {
  feed: Feed;
  streams: Stream[];
}

export const FeedContext = createContext<Shown>(undefined as never);

/** Each stream stays as it was when it was first asked for and had a row. */
export function frozen(feed: Feed): Feed {
  const held = new Map<string, StreamRows>();
  return {
    rowsOf(name) {
      const rows = held.get(name) ?? feed.rowsOf(name);
      if (rows?.rows.length) held.set(name, rows);
      return rows;
    },
    follow: (names, onChange) => feed.follow(names, onChange),
    summaryOf: (name, request) => feed.summaryOf(name, request),
    excerptOf: (name, key, since) => feed.excerptOf(name, key, since),
  };
}

export function useStreams(): Stream[] {
  return useContext(FeedContext).streams;
}

export function useRows(names: string[]): (StreamRows | undefined)[] {
  const { feed } = useContext(FeedContext);
  const [, setChanges] = useState(0);
  useEffect(() => feed.follow(names, () => setChanges((count) => count + 1)), [feed, JSON.stringify(names)]);
  return names.map((name) => feed.rowsOf(name));
}

export function timedRows({ starts, ends, rows }: RowBatch): TimedRow[] {
  return rows.map((values, i) => ({ start: starts[i] ?? null, end: ends?.[i] ?? null, values }));
}

/** Keeps the digits of an integer that a JavaScript number would round. */
export function parseExactly<T>(text: string): T {
  if (!/:-?\d{16,}[,}]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, context?: { source?: string }) =>
    /^-?\d{16,}$/.test(context?.source ?? '') && !Number.isSafeInteger(value) ? context?.source : value,
  );
}
