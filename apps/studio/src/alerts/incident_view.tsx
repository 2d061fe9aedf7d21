// An alert's incidents, and its readings with the thresholds drawn in.
import type { JSX } from 'preact';
import { useCallback } from 'preact/hooks';
import { isPlottable } from '../charts/layout';
import { NoRows } from '../charts/panel_body';
import { mostSeries, type AxisPlot } from '../charts/plots';
import { TimeChart, type TimeChartProps } from '../charts/reduced_charts';
import { Empty } from '../controls';
import { useRows, useStreams } from '../data/feed';
import type { Range, Stream } from '../data/types';
import { counted, countText, durationText } from '../format';
import { valueColumn } from '../tables/row_table';
import { numberColumn, Table, timeColumn, type TableColumn } from '../tables/table';
import { columnsOf, secondsFiring, type Incident } from './incidents';
import { useExcerpt } from './use_excerpt';
import { useIncidents } from './use_incidents';

/** An incident, or a key that is pending or firing. */
export type Chosen = Pick<Incident, 'key' | 'since'>;

function rangeAround(since: number, end: number): Range {
  const margin = Math.max(60_000, end < Infinity ? end - since : 0);
  return { from: since - margin, to: end + margin };
}

/** Where it is not known when one ended, only its beginning. */
function firingRange({ state, since, firedAt, endedAt }: Incident): Range {
  const from = firedAt ?? since;
  return { from, to: endedAt ?? (state === 'firing' ? Infinity : from) };
}

function ReadingsAround({ chosen, ...chart }: TimeChartProps & { chosen: Chosen; span: Range }): JSX.Element {
  const hasSummary = chart.stream.splits.some((split) => split.join() === chart.by.join());
  const excerpt = useExcerpt(chart.stream.name, hasSummary, chart.own, chosen, chart.span.from);
  return excerpt ? <TimeChart {...chart} excerpt={excerpt} /> : <Empty>Loading…</Empty>;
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
      shaded: incidents.filter(({ key }) => groups.includes(key)).map(firingRange),
      note: [
        chosen ? '' : plot.note,
        !own?.ended && thresholds.length > 0 && 'The thresholds are those that the rule has now.',
      ]
        .filter(Boolean)
        .join(' '),
    }),
    [incidents, JSON.stringify([thresholds, groups, chosen, own?.ended])],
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
  const by = readings.columns.slice(0, keys).map(({ name }) => name);
  const columns = compared.length > 0 ? compared : numbers.slice(0, 3);
  const chart = { stream: readings, own, groups, decorate, by, columns };
  if (!chosen) return <TimeChart {...chart} span={0} />;
  const span = rangeAround(chosen.since, incident ? firingRange(incident).to : Infinity);
  return <ReadingsAround key={JSON.stringify(chosen)} {...{ ...chart, chosen, span }} />;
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
  /** As for useIncidents. */
  firing?: Set<string>;
}

export function Incidents({ stream, chosen, choose, endedAt, firing }: Props): JSX.Element {
  const [own] = useRows([stream.name]);
  const incidents = useIncidents(stream, own, firing);
  if (!own) return <Empty>Loading…</Empty>;
  const { keys, reports } = columnsOf(stream);
  const period = stream.reshaped
    ? ' since an edit changed its columns'
    : stream.resumed && ' since the server restarted';
  const columns: TableColumn<Incident>[] = [
    showColumn(chosen, choose),
    ...keys.map(valueColumn),
    { head: 'State', value: ({ state }) => state },
    timeColumn('Since (UTC)', ({ since }) => since),
    timeColumn('Fired', ({ firedAt }) => firedAt),
    timeColumn('Ended', (each) => each.endedAt),
    numberColumn('Time firing', (each) => secondsFiring(each, endedAt), durationText),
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
        <p class="quiet">No incident{period}.</p>
      ) : (
        <Table name={`${stream.name} incidents`} {...{ columns }} rows={incidents} pageRows={10} reversed={!own.ended}>
          {counted(own.incidents ?? incidents.length, 'incident')}
          {period}.{' '}
          {own.rows.length < own.total && (
            <span class="warn">
              {own.incidents
                ? `Only ${countText(incidents.length)} of them are listed. `
                : 'There were more, which are not kept. '}
            </span>
          )}
          {incidents.some(({ state }) => state === 'ended') &&
            '“ended” means that it stopped without a row, as in a pause or an edit.'}
        </Table>
      )}
    </>
  );
}
