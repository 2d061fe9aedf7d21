// Running the editor's rule on the past, for one threshold or several.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { incidentsIn, secondsFiring } from '../alerts/incidents';
import { PastAlerts } from '../alerts/past_alerts';
import { panelFor } from '../charts/layout';
import { Panels } from '../charts/panels';
import { ActionStatus, Choice, TextField } from '../controls';
import { send } from '../data/api';
import { shownFrom } from '../data/digests';
import { FeedContext, timedRows } from '../data/feed';
import { useAction } from '../data/hooks';
import type { BackTestResult, Digest, Stream, Submission } from '../data/types';
import { tunablesIn } from '../editor/tunables';
import { durationText } from '../format';
import { numberColumn, Table, type TableColumn } from '../tables/table';

const patienceSeconds = 70;

interface Outcome {
  run: number;
  value: string;
  stream: string;
  rows: number;
  incidents: number | null;
  open: number | null;
  seconds: number | null;
}

function outcomesOf({ runs }: BackTestResult): Outcome[] {
  return runs.flatMap(({ value, streams }, run) =>
    streams.flatMap((digest): Outcome[] => {
      const { stream, total: rows } = digest;
      const plain = { run, value, stream: stream.name, rows, incidents: null, open: null, seconds: null };
      if (!stream.alert || digest.rows.length < rows) return stream.result || stream.alert ? [plain] : [];
      const end = streams.find((each) => each.stream.name === stream.alert?.readings)?.starts.at(-1) ?? 0;
      const incidents = incidentsIn(stream, timedRows(digest));
      const open = incidents.filter(({ endedAt }) => endedAt === null).length;
      const seconds = incidents.reduce((sum, each) => sum + (secondsFiring(each, end) ?? 0), 0);
      return [{ ...plain, incidents: incidents.length, open, seconds }];
    }),
  );
}

function RunView({ digests }: { digests: Digest[] }): JSX.Element {
  const shown = useMemo(() => shownFrom(digests), [digests]);
  const results = shown.streams.filter(({ result, alert }) => result && !alert);
  const [panels, setPanels] = useState(results.map((stream) => panelFor(stream, shown.streams)));
  return (
    <FeedContext.Provider value={shown}>
      <PastAlerts />
      {panels.length > 0 && <Panels panels={panels} onChange={setPanels} />}
    </FeedContext.Provider>
  );
}

function Results({ result, varied }: { result: BackTestResult; varied: string }): JSX.Element {
  const [chosen, choose] = useState(0);
  const outcomes = useMemo(() => outcomesOf(result), [result]);
  const valueButton = ({ run, value }: Outcome): JSX.Element => (
    <button aria-pressed={run === chosen} onClick={() => choose(run)}>
      {value}
    </button>
  );
  const columns: TableColumn<Outcome>[] = [
    ...(varied ? [{ head: varied, value: ({ value }: Outcome) => value, view: valueButton }] : []),
    { head: 'Stream', value: ({ stream }) => stream },
    numberColumn('Rows', ({ rows }) => rows),
    numberColumn('Incidents', ({ incidents }) => incidents),
    numberColumn('Still firing', ({ open }) => open),
    numberColumn('Time firing', ({ seconds }) => seconds, durationText),
  ];
  return (
    <>
      <pre class="quiet">{result.summary.trim()}</pre>
      <Table name="back-test" columns={columns} rows={outcomes} />
      <RunView key={chosen} digests={result.runs[chosen]?.streams ?? []} />
    </>
  );
}

interface Props {
  submission: Submission;
  /** The running streams that the plan names, and its own live sources, which have no id. */
  inputs: Stream[];
  files: string[];
  refusal?: string;
}

export function BackTest({ submission, inputs, files, refusal }: Props): JSX.Element {
  const action = useAction();
  const [standIns, setStandIns] = useState<Record<string, string>>({});
  const [position, setPosition] = useState('');
  const [values, setValues] = useState('');
  const [last, setLast] = useState<{ result: BackTestResult; varied: string; plan: string; number: number }>();
  const tunables = tunablesIn(submission.plan);
  const tunable = position ? tunables[Number(position)] : undefined;
  const vary = (chosen: string): void => {
    setPosition(chosen);
    setValues(tunables[Number(chosen)]?.value ?? '');
  };
  const run = (event: Event): void => {
    event.preventDefault();
    const chosenFiles = inputs.flatMap(({ name }) => (standIns[name] ? [[name, standIns[name]]] : []));
    const sweep = tunable && {
      plan: tunable.plan,
      sweep: { name: tunable.name, values: values.match(/[^\s,;]+/g) ?? [] },
    };
    action.run(async () => {
      const body = { ...submission, files: Object.fromEntries(chosenFiles), ...sweep };
      const result = await send<BackTestResult>('POST', 'back-test', body, patienceSeconds);
      setLast({ result, varied: tunable?.label ?? '', plan: submission.plan, number: (last?.number ?? 0) + 1 });
      return '';
    });
  };
  return (
    <section class="card panel" aria-label="Back-test">
      <form class="tools" onSubmit={run}>
        <button disabled={!!refusal} title={refusal ?? 'Runs the rule on the past, and sends nothing'}>
          Back-test
        </button>
        {inputs.map(({ name, id }) => (
          <Choice
            key={name}
            label={`Read ${name} from`}
            value={standIns[name] ?? ''}
            options={[['', id === undefined ? 'a file…' : 'its recent rows'], ...files]}
            onChange={(file) => setStandIns({ ...standIns, [name]: file })}
          />
        ))}
        <Choice
          label="Vary"
          value={tunable ? position : ''}
          options={[['', 'nothing'], ...tunables.map(({ label }, i): [string, string] => [`${i}`, label])]}
          onChange={vary}
        />
        {tunable && <TextField label="Values" value={values} hint="85, 90, 95" onChange={setValues} />}
        <ActionStatus action={action} />
      </form>
      {last && last.plan !== submission.plan && <p class="warn">The rule has changed since this back-test.</p>}
      {last && <Results key={last.number} result={last.result} varied={last.varied} />}
    </section>
  );
}
