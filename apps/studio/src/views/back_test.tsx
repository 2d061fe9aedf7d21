// Running the editor's rule on the past, for one threshold or several.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { PastAlerts } from '../alerts/past_alerts';
import { panelFor } from '../charts/layout';
import { Panels } from '../charts/panels';
import { ActionStatus, Choice, TextField } from '../controls';
import { send } from '../data/api';
import { shownFrom } from '../data/digests';
import { FeedContext } from '../data/feed';
import { useAction, type Action } from '../data/hooks';
import type { BackTestResult, Digest, Stream, Submission } from '../data/types';
import { tunablesIn, type Tunable } from '../editor/tunables';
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
      const { stream, total: rows, incidents } = digest;
      const plain = { run, value, stream: stream.name, rows, incidents: null, open: null, seconds: null };
      if (!incidents) return stream.result ? [plain] : [];
      const end = streams.find((each) => each.stream.name === stream.alert?.readings)?.starts.at(-1) ?? 0;
      const seconds = incidents.open.reduce((sum, fired) => sum + Math.max(0, end - fired) / 1000, incidents.seconds);
      return [{ ...plain, incidents: incidents.count, open: incidents.open.length, seconds }];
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

interface Setup {
  standIns: Record<string, string>;
  /** The label of what is varied. */
  varied: string;
  values: string;
  last?: { result: BackTestResult; varied: string; plan: string; number: number };
}

export interface BackTestState extends Setup {
  action: Action;
  change: (parts: Partial<Setup>) => void;
}

/** Held above the editor, so that it outlasts a look at another view. Each draft begins anew. */
export function useBackTest(draftId: string): BackTestState {
  const [setups, setSetups] = useState<Record<string, Setup>>({});
  const blank = { standIns: {}, varied: '', values: '' };
  const change = (parts: Partial<Setup>): void =>
    setSetups((before) => ({ [draftId]: { ...(before[draftId] ?? blank), ...parts } }));
  return { ...(setups[draftId] ?? blank), action: useAction(), change };
}

interface Props {
  state: BackTestState;
  submission: Submission;
  /** The running streams that the plan names, and its own live sources, which have no id. */
  inputs: Stream[];
  files: string[];
  refusal?: string;
}

export function BackTest({ state, submission, inputs, files, refusal }: Props): JSX.Element {
  const { standIns, varied, values, last, action, change } = state;
  const tunables = tunablesIn(submission.plan);
  const tunableCalled = (wanted: string): Tunable | undefined => tunables.find(({ label }) => label === wanted);
  const tunable = tunableCalled(varied);
  const vary = (label: string): void => change({ varied: label, values: tunableCalled(label)?.value ?? '' });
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
      change({
        last: { result, varied: tunable?.label ?? '', plan: submission.plan, number: (last?.number ?? 0) + 1 },
      });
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
            onChange={(file) => change({ standIns: { ...standIns, [name]: file } })}
          />
        ))}
        <Choice
          label="Vary"
          value={tunable?.label ?? ''}
          options={[['', 'nothing'], ...tunables.map(({ label }) => label)]}
          onChange={vary}
        />
        {tunable && (
          <TextField label="Values" value={values} hint="85, 90, 95" onChange={(typed) => change({ values: typed })} />
        )}
        <ActionStatus action={action} />
      </form>
      {last && last.plan !== submission.plan && <p class="warn">The rule has changed since this back-test.</p>}
      {last && <Results key={last.number} result={last.result} varied={last.varied} />}
    </section>
  );
}
