// What is firing and pending now, and what has fired.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Incidents, showColumn, type Chosen } from '../alerts/incident_view';
import { columnsOf, idOf, keyOf } from '../alerts/incidents';
import { Empty } from '../controls';
import { get } from '../data/api';
import { useLoaded } from '../data/hooks';
import type { AlertState, Query, Row, Stream } from '../data/types';
import { countText } from '../format';
import { valueColumn } from '../tables/row_table';
import { Table, timeColumn, type TableColumn } from '../tables/table';
import { QueryBadge } from './queries';
import type { Service } from './service';

type Key = Chosen & { values: Row };

function AlertCard({ stream, state, query }: { stream: Stream; state?: AlertState; query?: Query }): JSX.Element {
  const [chosen, choose] = useState<Chosen>();
  const keys = (state?.keys?.rows ?? []).map((values) => ({
    key: keyOf(stream, values),
    since: Date.parse(String(values.since)),
    values,
  }));
  const firing = useMemo(
    () =>
      keys.length === state?.keys?.total
        ? new Set(keys.filter(({ values }) => values.state === 'firing').map(idOf))
        : undefined,
    [state],
  );
  const badge = (wanted: string, tone: string): JSX.Element | false => {
    const count = keys.filter(({ values }) => values.state === wanted).length;
    return count > 0 && <span class={`badge ${tone}`}>{`${countText(count)} ${wanted}`}</span>;
  };
  const columns: TableColumn<Key>[] = [
    showColumn(chosen, choose),
    ...columnsOf(stream).keys.map(valueColumn),
    { head: 'State', value: ({ values }) => values.state ?? null },
    timeColumn('Since (UTC)', ({ since }) => since),
    timeColumn('Changes at', ({ values: { due } }) => (due ? Date.parse(String(due)) : null)),
  ];
  return (
    <section class="card panel" aria-label={`Alert ${stream.name}`}>
      <h2>
        {stream.name} {badge('firing', 'failed')} {badge('pending', 'paused')} {query && <QueryBadge query={query} />}
      </h2>
      {keys.length > 0 ? (
        <Table name={`${stream.name} now`} columns={columns} rows={keys} pageRows={10}>
          {keys.length < (state?.keys?.total ?? 0) && `The first of ${countText(state?.keys?.total ?? 0)}.`}
        </Table>
      ) : (
        <p class="quiet">{state?.keys ? 'Nothing is firing or pending.' : 'What is firing now is not known.'}</p>
      )}
      <h3>Incidents</h3>
      <Incidents {...{ stream, chosen, choose, firing }} />
    </section>
  );
}

export function Alerts({ service }: { service: Service }): JSX.Element {
  const { value: states, error } = useLoaded(() => get<AlertState[]>('alerts'), 1000);
  const alerts = service.streams.filter(({ alert }) => alert);
  if (alerts.length === 0) {
    return (
      <Empty>
        No alert is running. Write one with CREATE ALERT in the <a href="#editor">editor</a>.
      </Empty>
    );
  }
  if (!states && !error) return <Empty>Loading…</Empty>;
  return (
    <>
      {alerts.map((stream) => (
        <AlertCard
          key={stream.name}
          stream={stream}
          state={states?.find(({ name }) => name === stream.name)}
          query={service.queries.find(({ streams }) => streams.includes(stream.name))}
        />
      ))}
    </>
  );
}
