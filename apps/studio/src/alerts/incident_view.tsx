// An alert's incidents, and its readings with the thresholds drawn in.
import type { JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';
import { isPlottable } from '../charts/layout';
import { NoRows } from '../charts/panel_body';
import { mostSeries, type AxisPlot } from '../charts/plots';
import { TimeChart } from '../charts/reduced_charts';
import { Empty } from '../controls';
import { useRows, useStreams } from '../data/feed';
import type { Range, Stream } from '../data/types';
import { counted, durationText } from '../format';
import { valueColumn } from '../tables/row_table';
import { numberColumn, Table, timeColumn, type TableColumn } from '../tables/table';
import { columnsOf, incidentsIn, secondsFiring, type Incident } from './incidents';

/** An incident, or a key that is pending or firing. */
export type Chosen = Pick<Incident, 'key' | 'since'>;

function rangeAround(since: number, endedAt: number | null): Range {
  const margin = Math.max(60_000, (endedAt ?? since) - since);
  return { from: since - margin, to: (endedAt ?? Infinity) + margin };
}

/** Without a choice it shows the whole signal, of the keys that fired first. */
function Readings({
  stream,
  incidents,
  chosen,
}: {
  stream: Stream;
  incidents: Incident[];
  chosen?: Chosen;
}): JSX.Element {
  const { keys = 0, thresholds = [] } = stream.alert ?? {};
  const readings = useStreams().find(({ name }) => name === stream.alert?.readings);
  const [own] = useRows([readings?.name ?? '']);
  const groups = chosen ? [chosen.key] : [...new Set(incidents.map(({ key }) => key))].slice(0, mostSeries);
  const decorate = useCallback(
    (plot: AxisPlot): AxisPlot => ({
      ...plot,
      levels: thresholds.map(({ column, value, fires }) => ({
        label: `${fires ? 'fires' : 'resolves'} at ${column} ${value}`,
        value,
        isAlarming: fires,
      })),
      shaded: incidents
        .filter(({ key }) => groups.includes(key))
        .map(({ since, firedAt, endedAt }) => ({ from: firedAt ?? since, to: endedAt ?? Infinity })),
    }),
    [incidents, JSON.stringify([thresholds, groups])],
  );
  if (!readings || !own) return <Empty>Loading…</Empty>;
  if (own.rows.length === 0) return <NoRows stream={readings} own={own} />;
  const numbers = readings.columns
    .slice(keys)
    .filter(isPlottable)
    .map(({ name }) => name);
  const compared = numbers.filter((name) => thresholds.some(({ column }) => column === name));
  if (numbers.length === 0) return <Empty>This alert reads no number to draw.</Empty>;
  const incident = incidents.find(({ key, since }) => key === chosen?.key && since === chosen.since);
  return (
    <TimeChart
      {...{ own, groups, decorate }}
      key={JSON.stringify(chosen)}
      stream={readings}
      by={readings.columns.slice(0, keys).map(({ name }) => name)}
      columns={compared.length > 0 ? compared : numbers.slice(0, 3)}
      span={chosen ? rangeAround(chosen.since, incident?.endedAt ?? null) : 0}
    />
  );
}

export function showColumn<T extends Chosen>(
  chosen: Chosen | undefined,
  choose: (chosen?: Chosen) => void,
): TableColumn<T> {
  const view = ({ key, since }: T): JSX.Element => {
    const isChosen = key === chosen?.key && since === chosen.since;
    return (
      <button aria-pressed={isChosen} onClick={() => choose(isChosen ? undefined : { key, since })}>
        Show
      </button>
    );
  };
  return { head: 'Readings', view };
}

interface Props {
  stream: Stream;
  chosen?: Chosen;
  choose: (chosen?: Chosen) => void;
  /** For a run that has ended: the time of its last reading. The whole signal is then shown unasked. */
  endedAt?: number;
}

export function Incidents({ stream, chosen, choose, endedAt }: Props): JSX.Element {
  const [own] = useRows([stream.name]);
  const incidents = useMemo(() => incidentsIn(stream, own?.rows ?? []), [own]);
  if (!own) return <Empty>Loading…</Empty>;
  const { keys, reports } = columnsOf(stream);
  const lasted = (each: Incident): number | null =>
    (endedAt ?? each.endedAt) === null ? null : secondsFiring(each, endedAt ?? 0);
  const columns: TableColumn<Incident>[] = [
    showColumn(chosen, choose),
    ...keys.map(valueColumn),
    { head: 'State', value: ({ state }) => state },
    timeColumn('Since (UTC)', ({ since }) => since),
    timeColumn('Fired', ({ firedAt }) => firedAt),
    timeColumn('Ended', (each) => each.endedAt),
    numberColumn('Time firing', lasted, durationText),
    ...reports.map(valueColumn),
  ];
  return (
    <>
      {(chosen || endedAt !== undefined) && (
        <div class="body">
          <Readings {...{ stream, incidents, chosen }} />
        </div>
      )}
      {incidents.length === 0 ? (
        <p class="quiet">No incident{stream.resumed && ' since the server restarted'}.</p>
      ) : (
        <Table name={`${stream.name} incidents`} {...{ columns }} rows={incidents} pageRows={10} reversed={!own.ended}>
          {counted(incidents.length, 'incident')}
          {stream.resumed && ' since the server restarted'}.{' '}
          {own.rows.length < own.total && <span class="warn">There were more, which are not kept.</span>}
        </Table>
      )}
    </>
  );
}
