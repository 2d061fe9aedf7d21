// The queries with their sinks and the reasons for a silence, and the sources.
import type { JSX } from 'preact';
import { ActionStatus, Empty } from '../controls';
import { get, pathOf, send } from '../data/api';
import { useAction, useLoaded } from '../data/hooks';
import type { Query, Sink, Source, Submission } from '../data/types';
import { durationText, heartbeatText, shortened } from '../format';
import { numberColumn, Table, type TableColumn } from '../tables/table';
import { whyNot, type Service } from './service';

const sinkColumns: TableColumn<Sink>[] = [
  { head: 'Sink', value: ({ name }) => name },
  numberColumn('Rows', ({ rows }) => rows),
  numberColumn('Undelivered', ({ undelivered }) => undelivered),
  numberColumn('Median latency', (sink) => (sink.rows > 0 ? sink.latency_seconds.p50 : null), durationText),
  numberColumn('99%', (sink) => (sink.rows > 0 ? sink.latency_seconds.p99 : null), durationText),
];

function sourceColumns(hasResumed: boolean): TableColumn<Source>[] {
  const eventTime = (source: Source): string =>
    hasResumed && source.rows > 0 && !source.heartbeat && !source.ended
      ? 'none since the restart'
      : heartbeatText(source);
  return [
    { head: 'Source', value: ({ name }) => name },
    { head: 'Read by', value: ({ queries }) => queries.join(', ') },
    { head: 'Event time (UTC)', value: eventTime },
    numberColumn('Silent for', (source) => source.silent_seconds, durationText),
    numberColumn('Rows', ({ rows }) => rows),
    numberColumn('Late', ({ late }) => late),
    numberColumn('Malformed', ({ malformed }) => malformed),
  ];
}

export function QueryBadge({ query }: { query: Query }): JSX.Element {
  const { state, silent_seconds: silence, silent_source: source } = query;
  if (state !== 'running' || silence === null) return <span class={`badge ${state}`}>{state}</span>;
  return (
    <span class="badge paused">{`${shortened(source ?? '', 20)} silent for ${durationText(Math.floor(silence))}`}</span>
  );
}

function QueryCard({ query, service }: { query: Query; service: Service }): JSX.Element {
  const action = useAction();
  const path = pathOf('queries', query.name);
  const refusal = whyNot(service.session);
  const change = (method: string, target: string): void =>
    action.run(async () => {
      await send(method, target);
      service.refresh();
      return '';
    });
  const edit = (): void =>
    action.run(async () => {
      service.edit(await get<Submission>(path));
      return '';
    });
  const remove = (): void => {
    if (confirm(`Remove the query “${query.name}”? Its state is lost.`)) change('DELETE', path);
  };
  const isPaused = query.state === 'paused';
  return (
    <section class="card query" aria-label={`Query ${query.name}`}>
      <header>
        <h3>
          {query.name} <QueryBadge query={query} />
        </h3>
        {query.added && (
          <button disabled={!!refusal} title={refusal} onClick={edit}>
            Edit
          </button>
        )}
        {(isPaused || query.state === 'running') && (
          <button
            disabled={!!refusal}
            title={refusal}
            onClick={() => change('POST', `${path}/${isPaused ? 'resume' : 'pause'}`)}
          >
            {isPaused ? 'Resume' : 'Pause'}
          </button>
        )}
        <button disabled={!!refusal} title={refusal} onClick={remove}>
          Remove
        </button>
      </header>
      <ActionStatus action={action} />
      {query.error && <pre class="bad">{query.error}</pre>}
      <ul>
        {isPaused && <li>Its state stays up to date, and its results are counted and dropped.</li>}
        {query.notes.map((note, i) => (
          <li key={i}>{note}</li>
        ))}
        {query.warnings.map((warning) => (
          <li key={warning} class="warn">
            {warning}
          </li>
        ))}
      </ul>
      {query.sinks.length > 0 && (
        <Table name={`${query.name} sinks`} columns={sinkColumns} rows={query.sinks} pageRows={20} />
      )}
      {query.streams.length > 0 && (
        <p class="chips">
          <span class="quiet">Show on the dashboard</span>
          {query.streams.map((name) => (
            <button key={name} onClick={() => service.showStream(name)}>
              {name}
            </button>
          ))}
        </p>
      )}
    </section>
  );
}

export function Queries({ service }: { service: Service }): JSX.Element {
  const sources = useLoaded(() => get<Source[]>('sources'), 1000).value ?? [];
  if (service.queries.length === 0) {
    return (
      <Empty>
        No query is running. Write one in the <a href="#editor">editor</a>.
      </Empty>
    );
  }
  return (
    <>
      <h2>Sources</h2>
      <div class="card panel">
        <Table
          name="sources"
          columns={sourceColumns(service.streams.some(({ resumed }) => resumed))}
          rows={sources}
          pageRows={20}
        />
      </div>
      <h2>Queries</h2>
      <div class="grid">
        {service.queries.map((query) => (
          <QueryCard key={query.name} query={query} service={service} />
        ))}
      </div>
    </>
  );
}
