import type { JSX } from 'preact';
import { Choice, Choices, TextField } from '../controls';
import { useStreams } from '../data/feed';
import { latencyStream, type Column } from '../data/types';
import { isPlottable, summaries, type Panel } from './layout';
import { SeriesChoice } from './series_choice';

const spans: [string, string][] = [
  ['0', 'all rows'],
  ['10', 'the last 10 seconds'],
  ['60', 'the last minute'],
  ['600', 'the last 10 minutes'],
  ['3600', 'the last hour'],
  ['21600', 'the last 6 hours'],
  ['86400', 'the last day'],
  ['604800', 'the last week'],
];

export function PanelSettings({ panel, set }: { panel: Panel; set: (change: Partial<Panel>) => void }): JSX.Element {
  const streams = useStreams();
  const columns = streams.find(({ name }) => name === panel.stream)?.columns ?? [];
  const namesWhere = (test: (column: Column) => boolean): string[] => columns.filter(test).map(({ name }) => name);
  const others = streams.map(({ name }) => name).filter((name) => name !== panel.stream && name !== latencyStream);
  const isCategories = panel.view === 'bar' || panel.view === 'pie';
  const hasSeries = isCategories || panel.view === 'line';
  return (
    <>
      <TextField label="Title" value={panel.title} hint={panel.stream} onChange={(title) => set({ title })} />
      <Choice
        label="Show"
        value={String(panel.span)}
        options={spans}
        onChange={(span) => set({ span: Number(span) })}
      />
      {panel.view === 'line' && (
        <Choice
          label="Along"
          value={panel.x}
          options={[['', 'the time of each row'], ...namesWhere(({ type }) => type !== 'String')]}
          onChange={(x) => set({ x })}
        />
      )}
      {hasSeries && (
        <Choice
          label="Split by"
          value={panel.by}
          options={[['', 'nothing'], ...namesWhere(({ type }) => type !== 'Timestamp')]}
          onChange={(by) => set({ by, groups: [] })}
        />
      )}
      {isCategories && (
        <Choice
          label="Value"
          value={panel.summary}
          options={[...summaries]}
          onChange={(summary) => set({ summary: summary as Panel['summary'] })}
        />
      )}
      {hasSeries && (
        <Choices label="Columns" values={panel.y} options={namesWhere(isPlottable)} onChange={(y) => set({ y })} />
      )}
      {panel.view === 'line' && panel.by && <SeriesChoice key={panel.by} panel={panel} set={set} />}
      {(panel.view === 'line' || panel.view === 'regression') && (
        <Choices
          label="Mark these streams’ rows on the time axis"
          values={panel.marks}
          options={[...new Set([...others, ...panel.marks])].sort()}
          onChange={(marks) => set({ marks })}
        />
      )}
    </>
  );
}
