// All the streams that the page shows, over one connection, since a browser allows a server only six.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { get, open, pathOf } from './api';
import { parseExactly, timedRows, type Feed, type StreamRows } from './feed';
import type { Excerpt, RowBatch, Stream, Summary, SummaryRequest } from './types';

const keptRows = 10_000;
const rowsPerEvent = 1000;
const redrawMs = 250;
const retryMs = 1000;

export class LiveFeed implements Feed {
  private readonly rows = new Map<string, StreamRows>();
  private readonly followers = new Set<{ names: string[]; onChange: () => void }>();
  private readonly changed = new Set<string>();
  private streams: Stream[] = [];
  private followed = '';
  private connection?: AbortController;

  constructor() {
    setInterval(() => {
      for (const { names, onChange } of this.followers) if (names.some((name) => this.changed.has(name))) onChange();
      this.changed.clear();
    }, redrawMs);
  }

  rowsOf(name: string): StreamRows | undefined {
    return this.rows.get(name);
  }

  follow(names: string[], onChange: () => void): () => void {
    const follower = { names, onChange };
    this.followers.add(follower);
    this.connectSoon();
    return () => {
      this.followers.delete(follower);
      this.connectSoon();
    };
  }

  summaryOf(name: string, { by, columns, groups, range, buckets }: SummaryRequest): Promise<Summary> {
    const query = new URLSearchParams({ buckets: `${buckets}` });
    const bounds = (time: number): string[] => (Number.isFinite(time) ? [`${time}`] : []);
    const lists = { by, column: columns, group: groups, from: bounds(range.from), to: bounds(range.to) };
    for (const [key, values] of Object.entries(lists)) for (const value of values) query.append(key, value);
    return get(`${pathOf('streams', name)}/summary?${query}`);
  }

  async excerptOf(name: string, key: string, since: number): Promise<Excerpt | undefined> {
    const query = new URLSearchParams({ group: key, from: `${since}` });
    return (await get<Excerpt[]>(`${pathOf('streams', name)}/excerpts?${query}`))[0];
  }

  setStreams(streams: Stream[]): void {
    this.streams = streams;
    this.connectSoon();
  }

  /** So that the next list of streams leads to a new one. */
  forgetConnection(): void {
    this.followed = 'lost';
  }

  /** The panels of one view come and go together, and need only one new connection. */
  private connectSoon(): void {
    setTimeout(() => this.connect());
  }

  private connect(): void {
    const wanted = new Set([...this.followers].flatMap(({ names }) => names));
    const streams = this.streams.filter(({ name }) => wanted.has(name));
    const followed = streams.map(({ id }) => id).join();
    if (followed === this.followed) return;
    this.followed = followed;
    this.connection?.abort();
    const names = streams.map(({ name }) => name);
    for (const name of this.rows.keys()) if (!names.includes(name)) this.rows.delete(name);
    if (names.length === 0) return;
    const { signal } = (this.connection = new AbortController());
    const retry = (): void => {
      if (signal.aborted || names.every((name) => this.rows.get(name)?.ended)) return;
      this.forgetConnection();
      this.connect();
    };
    this.read(names, signal)
      .catch(() => undefined)
      .finally(() => setTimeout(retry, retryMs));
  }

  private async read(names: string[], signal: AbortSignal): Promise<void> {
    const query = new URLSearchParams({ history: `${keptRows}`, limit: `${rowsPerEvent}` });
    for (const name of names) query.append('stream', name);
    const { body } = await open(`events?${query}`, { signal });
    if (!body) return;
    for (const name of names) this.update(name, { rows: [], total: 0, missed: 0, ended: false, wholeAfter: -Infinity });
    const parser = createParser({ onEvent: (event) => this.take(event) });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await reader.read(); !part.done && !signal.aborted; part = await reader.read()) {
      parser.feed(part.value);
    }
  }

  private take({ event, data }: EventSourceMessage): void {
    const message = parseExactly<RowBatch & { stream: string; first: number; count: number }>(data);
    const before = this.rows.get(message.stream);
    if (!before) return;
    if (event === 'missed') this.update(message.stream, { ...before, missed: before.missed + message.count });
    if (event === 'end') this.update(message.stream, { ...before, ended: true });
    if (event !== 'rows') return;
    const rows = before.rows.concat(timedRows(message)).slice(-keptRows);
    const total = message.first + message.rows.length;
    const afterGap = message.first > before.total ? (message.starts[0] ?? Infinity) : before.wholeAfter;
    const wholeAfter = rows.length < total ? Math.max(afterGap, rows[0]?.start ?? Infinity) : -Infinity;
    this.update(message.stream, { ...before, rows, total, wholeAfter });
  }

  private update(name: string, rows: StreamRows): void {
    this.rows.set(name, rows);
    this.changed.add(name);
  }
}
