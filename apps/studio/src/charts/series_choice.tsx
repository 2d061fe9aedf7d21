// Choosing which of many groups a line chart draws.
import type { JSX } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { Choices, TextField } from '../controls';
import { FeedContext, useRows } from '../data/feed';
import { useLoaded } from '../data/hooks';
import { counted } from '../format';
import type { Panel } from './layout';
import { drawnGroups, mostSeries } from './plots';
import { byName, groupName } from './reduction';

const mostOffered = 60;

export function SeriesChoice({ panel, set }: { panel: Panel; set: (change: Partial<Panel>) => void }): JSX.Element {
  const { feed } = useContext(FeedContext);
  const [own] = useRows([panel.stream]);
  const [filter, setFilter] = useState('');
  // A summary names every group, also those that have left the kept rows, and a range without rows costs nothing.
  const request = { by: [panel.by], columns: [], groups: [], range: { from: 0, to: -1 }, buckets: 1 };
  const summary = useLoaded(() => feed.summaryOf(panel.stream, request)).value;
  const all = useMemo(() => {
    const kept = (own?.rows ?? []).map(({ values }) => groupName(values, [panel.by]));
    return [...new Set([...kept, ...(summary?.groups ?? []).map(({ name }) => name), ...panel.groups])].sort(byName);
  }, [own, summary]);
  const drawn = drawnGroups(all, panel.groups);
  const matching = all.filter((name) => name.toLowerCase().includes(filter.toLowerCase()));
  const offered = new Set(matching.slice(0, mostOffered));
  return (
    <>
      {all.length > mostSeries && <TextField label="Find a series" value={filter} onChange={setFilter} />}
      <Choices
        label={`Series: up to ${mostSeries} of ${counted(all.length, 'group')}`}
        values={drawn}
        options={all.filter((name) => offered.has(name) || drawn.includes(name))}
        onChange={(groups) => set({ groups: groups.slice(-mostSeries) })}
      />
    </>
  );
}
