// What the API sends. docs/service.md describes it.

export type Cell = string | number | boolean | null;
export type Row = Record<string, Cell>;

export interface Column {
  name: string;
  type: 'Boolean' | 'Integer' | 'Long' | 'Double' | 'String' | 'Timestamp';
  /** For a duration, what it counts. */
  unit_seconds?: number;
}

export interface Regression {
  points: string;
  x: string;
  y: string;
  groups: string[];
}

export interface Stream {
  name: string;
  id?: number;
  result: boolean;
  columns: Column[];
  unit_seconds: number;
  /** Set for a source whose input comes at its own pace. */
  live?: boolean;
  resumed?: boolean;
  /** An edit changed its columns, and its earlier rows are gone. */
  reshaped?: boolean;
  /** The lists of columns by which there is a summary of all its rows. */
  splits: string[][];
  regression?: Regression;
  alert?: { readings: string; keys: number; thresholds: { column: string; value: number; fires: boolean }[] };
}

/** Times are in milliseconds, and null where unbounded. */
export interface RowBatch {
  starts: (number | null)[];
  ends?: (number | null)[];
  rows: Row[];
}

/** In milliseconds, with both ends. */
export interface Range {
  from: number;
  to: number;
}

export interface SummaryRequest {
  by: string[];
  columns: string[];
  /** None for all. */
  groups: string[];
  range: Range;
  buckets: number;
}

type SummaryFigures = [count: number, sum: number | null, least: number, greatest: number, latest: number] | null;

export interface Summary {
  by: string[];
  columns: string[];
  /** The rows of the whole stream that came without one of these columns. */
  undecoded?: number;
  groups: { name: string; buckets: [first: number | null, last: number | null, rows: number, ...SummaryFigures[]][] }[];
}

/** One key's readings around an incident. If it is cut, they are only the first. */
export interface Excerpt extends RowBatch {
  key: string;
  since: number;
  cut: boolean;
}

/** If its rows are not all, it has summaries. */
interface Digested extends RowBatch {
  total: number;
  summaries: Summary[];
}

/** A stream that has ended. */
export interface Digest extends Digested {
  stream: Stream;
  /** What starts after certain times, the shortest first. */
  tails: (Digested & { after: number })[];
  /** Of an alert: how many there were, how long those fired that ended, and when the others fired. */
  incidents: { count: number; seconds: number; open: number[] } | null;
  excerpts: Excerpt[];
}

export interface BackTestResult {
  summary: string;
  runs: { value: string; streams: Digest[] }[];
}

export interface AlertState {
  name: string;
  keys: { total: number; rows: Row[] } | null;
}

export interface Figures {
  id: number;
  name: string;
  kind: string;
  rows_in: number;
  rows_out: number;
  late: number;
  busy_seconds: number;
  state_bytes: number;
  queued_messages: number;
  heartbeat: string | null;
  heartbeat_lag_seconds: number | null;
  ended: boolean;
}

export interface Source extends Figures {
  rows: number;
  malformed: number;
  silent_seconds: number | null;
  queries: string[];
}

export interface Sink extends Figures {
  rows: number;
  undelivered: number;
  latency_seconds: { p50: number; p99: number; max: number };
}

export interface Query {
  name: string;
  state: 'running' | 'paused' | 'ended' | 'failed';
  error: string | null;
  silent_seconds: number | null;
  silent_source: string | null;
  notes: string[];
  warnings: string[];
  added: boolean;
  streams: string[];
  sinks: Sink[];
}

export type Language = 'pql' | 'sql';

export interface Submission {
  name: string;
  plan: string;
  language: Language;
}

export interface Checked {
  name: string;
  warnings: string[];
  streams: Stream[];
}

export interface GraphNode extends Figures {
  role: 'source' | 'operator' | 'sink';
  detail: string;
  queries: string[];
  streams: string[];
  inputs: { node: number; rows: number }[];
  waiting_for: number | null;
}

export interface Estimate {
  query: string;
  sink: number;
  seconds: number | null;
  path: number[];
  stalled: boolean;
  processing_seconds: number;
  measured_seconds: number | null;
  warning: string | null;
}

export interface Graph {
  clock_seconds: number;
  nodes: GraphNode[];
  estimates: Estimate[];
}

export interface Entry {
  name: string;
  help: string;
}

export interface Catalogue {
  operators: (Entry & { example: string; parameters: (Entry & { kind: string; required: boolean })[] })[];
  functions: (Entry & { signature: string })[];
  aggregates: Entry[];
}

export interface Session {
  can_change: boolean;
  has_data_dir: boolean;
}

export const latencyStream = 'nostos.latency';
