// What each panel shows, and how that is saved.
import type { StreamRows } from '../data/feed';
import { latencyStream, type Column, type Stream } from '../data/types';

export const views = ['table', 'line', 'bar', 'pie', 'regression'] as const;
export const summaries = ['latest', 'sum', 'mean', 'count'] as const;

export interface Panel {
  stream: string;
  view: (typeof views)[number];
  /** Set until the user chooses a view. */
  isGuess: boolean;
  title: string;
  /** Empty for each row's start. */
  x: string;
  y: string[];
  /** The column whose values make the lines, bars or slices. */
  by: string;
  /** The lines to draw, by their values of that column. None for the first by name. */
  groups: string[];
  summary: (typeof summaries)[number];
  /** The streams whose rows are marked on the time axis. */
  marks: string[];
  /** How many seconds before the newest row are shown. Zero is all. */
  span: number;
  wide: boolean;
}

export interface Layout {
  format: 1;
  panels: Panel[];
}

export const mostPanels = 24;

const blank: Panel = {
  stream: '',
  view: 'table',
  isGuess: false,
  title: '',
  x: '',
  y: [],
  by: '',
  groups: [],
  summary: 'latest',
  marks: [],
  span: 0,
  wide: false,
};

export function isPlottable({ type }: Column): boolean {
  return type !== 'String' && type !== 'Timestamp';
}

function isAlarm({ name, alert }: Stream): boolean {
  return !!alert || /^[^.]*(alarm|alert)[^.]*$/i.test(name);
}

/** A first guess from the stream's columns. */
export function panelFor(stream: Stream, all: Stream[]): Panel {
  const numbers = stream.columns.filter(isPlottable).map(({ name }) => name);
  const by = stream.columns.find(({ type }) => type === 'String')?.name ?? '';
  const view = stream.regression ? 'regression' : numbers.length === 0 || isAlarm(stream) ? 'table' : 'line';
  // An alarm is marked unasked only where it is the one alarm, or has the same ending, as in trend_a and alarm_a.
  const alarms = all.filter((other) => other !== stream && other.result && isAlarm(other));
  const ending = ({ name }: Stream): string | undefined => name.split('_').at(-1);
  const marks = alarms.filter((alarm) => alarms.length === 1 || ending(alarm) === ending(stream));
  const y = numbers.slice(0, by ? 1 : 3);
  const summary = y.length > 0 ? 'latest' : 'count';
  return { ...blank, stream: stream.name, view, isGuess: true, y, by, summary, marks: marks.map(({ name }) => name) };
}

/** A guessed line gives way to a table where it would show only dots. */
export function viewOf({ view, isGuess, by }: Panel, own?: StreamRows): Panel['view'] {
  if (!isGuess || view !== 'line' || !own?.ended) return view;
  const isOneRowEach = new Set(own.rows.map(({ values }) => values[by])).size === own.rows.length;
  const isOneInstant = own.rows[0]?.start === own.rows.at(-1)?.start;
  return isOneRowEach || isOneInstant ? 'table' : view;
}

export function panelsForResults(streams: Stream[]): Panel[] {
  const results = streams.filter(({ result }) => result);
  const shown = results.length > 0 ? results : streams.filter(({ name }) => name !== latencyStream);
  return shown.slice(0, mostPanels).map((stream) => panelFor(stream, streams));
}

/** A saved file may have been edited, so whatever is missing or of the wrong type takes its default. */
export function panelsIn(layout: Layout): Panel[] {
  return layout.panels.slice(0, mostPanels).map((saved: Partial<Panel> | null) => {
    const fits = (value: unknown, usual: unknown): boolean =>
      Array.isArray(usual)
        ? Array.isArray(value) && value.every((item) => typeof item === 'string')
        : typeof value === typeof usual;
    const settings = Object.entries(saved ?? {}).filter(([key, value]) => fits(value, blank[key as keyof Panel]));
    const panel: Panel = { ...blank, ...Object.fromEntries(settings) };
    if (!views.includes(panel.view)) panel.view = blank.view;
    if (!summaries.includes(panel.summary)) panel.summary = blank.summary;
    return panel;
  });
}
