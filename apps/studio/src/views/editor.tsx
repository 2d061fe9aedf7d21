// Writing a query, adding it to the running service, and seeing its first rows.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { panelFor } from '../charts/layout';
import { PanelBody } from '../charts/panel_body';
import { ActionStatus, Choice, TextField } from '../controls';
import { get, pathOf, send } from '../data/api';
import { fromScript, keptDrafts, scriptOf, type Draft, type DraftState } from '../data/drafts';
import { useAction, useLoaded } from '../data/hooks';
import type { Catalogue, Language, Query, Stream, Submission } from '../data/types';
import { CodeEditor } from '../editor/code_editor';
import { mentions } from '../editor/completion';
import { useCheck } from '../editor/use_check';
import { useFiles } from '../editor/use_files';
import { shortened } from '../format';
import { BackTest, type BackTestState } from './back_test';
import { Readable } from './readable';
import { SavedFiles } from './saved_files';
import { whyNot, type Service } from './service';

function columnsText({ columns }: Stream): string {
  return columns.map(({ name, type }) => `${name} ${type}`).join(', ');
}

function Preview({ stream, service }: { stream: Stream; service: Service }): JSX.Element {
  const panel = useMemo(() => ({ ...panelFor(stream, []), view: 'table' as const }), [stream.id]);
  return (
    <section class="card panel" aria-label={`Result ${stream.name}`}>
      <header>
        <h2>{stream.name}</h2>
        <button onClick={() => service.showStream(stream.name)}>Show on the dashboard</button>
      </header>
      <div class="body short">
        <PanelBody panel={panel} />
      </div>
    </section>
  );
}

function stemOf(file: string): string {
  return file.replace(/\.(pql|sql)$/, '');
}

/** For a script that does not name its query: the one that runs its text, or that is called as its file is. */
async function queryOf(file: string, plan: string, queries: Query[]): Promise<Submission | undefined> {
  const added = queries.filter((query) => query.added).map(({ name }) => get<Submission>(pathOf('queries', name)));
  const running = await Promise.all(added);
  return running.find((each) => each.plan === plan) ?? running.find(({ name }) => name === stemOf(file));
}

function nameWrittenIn(text: string): string | undefined {
  return /^\s*#QNAME +(.*\S)/im.exec(text)?.[1];
}

/** Asks, unless what runs under that name is what the draft began as. */
async function mayReplace(name: string, draft: Draft): Promise<boolean> {
  if (name !== draft.addedAs) return confirm(`Replace the running query “${name}”?`);
  const { plan } = await get<Partial<Submission>>(pathOf('queries', name));
  return (
    plan === draft.added ||
    confirm(`The running query “${name}” is not the one that this text began as. Replace it anyway?`)
  );
}

function OtherDrafts({ drafts: { draft, replace } }: { drafts: DraftState }): JSX.Element {
  const others = keptDrafts().filter(({ plan }) => plan !== draft.plan);
  if (others.length === 0) return <></>;
  return (
    <Choice
      label="Unsaved in other tabs"
      value=""
      options={[['', '…'], ...others.map(({ id, name, plan }): [string, string] => [id, shortened(name || plan, 40)])]}
      onChange={(chosen) => others.filter(({ id }) => id === chosen).forEach(replace)}
    />
  );
}

interface Props {
  service: Service;
  drafts: DraftState;
  backTest: BackTestState;
}

export function Editor({ service, drafts, backTest }: Props): JSX.Element {
  const { draft, change, replace } = drafts;
  const { plan, language } = draft;
  const running = service.queries.find(({ name }) => name === (draft.name.trim() || nameWrittenIn(plan)));
  const submission = { name: running?.name ?? draft.name.trim(), plan, language };
  const catalogue = useLoaded(() => get<Catalogue>('catalogue')).value;
  const action = useAction();
  const refusal = whyNot(service.session);
  const isEmpty = plan.trim() === '';
  const readable = service.streams.filter(({ name }) => !name.includes('.'));
  const { checked, problem, mark } = useCheck(submission, !refusal && !isEmpty, readable.map(({ id }) => id).join());
  const { files, look } = useFiles(plan, !refusal);
  const inputs = [
    ...readable.filter(({ name }) => !running?.streams.includes(name) && mentions(plan, name)),
    ...(checked?.streams ?? []).filter(({ live }) => live),
  ];

  const submit = (): void => {
    if (refusal || isEmpty) return;
    action.run(async () => {
      if (running && !(await mayReplace(running.name, draft))) return 'Nothing was changed.';
      const named = { ...submission, name: submission.name || (/#QNAME/i.test(plan) ? '' : stemOf(draft.file)) };
      const { name } = await send<Query>(
        running ? 'PUT' : 'POST',
        running ? pathOf('queries', running.name) : 'queries',
        named,
      );
      change({ name, added: plan, addedAs: name });
      service.refresh();
      return `${running ? 'Replaced' : 'Added'} the query “${name}”.`;
    });
  };
  const open = async (file: string, version: string, { text }: { text: string }): Promise<void> => {
    const opened = fromScript(file, text);
    const name = nameWrittenIn(text) ?? (await queryOf(file, text, service.queries))?.name ?? '';
    replace({
      ...opened,
      name,
      file,
      version,
      added: opened.plan,
      addedAs: name,
      saved: scriptOf({ ...opened, name }),
    });
  };
  const write = (text: string): void => {
    action.clear();
    change({ plan: text });
  };

  const input = readable[0]?.name ?? 'plant';
  const column = readable[0]?.columns.find(({ type }) => ['Integer', 'Long', 'Double'].includes(type))?.name ?? 'temp';
  const hint = [
    `For example: SELECT * FROM ${input} WHERE ${column} > 90`,
    `Or: CREATE ALERT high ON ${input} FIRE WHEN ${column} > 90 FOR 2 MINUTES`,
  ].join('\n');
  return (
    <>
      <div class="tools">
        <TextField
          label="Query name"
          value={draft.name}
          hint={checked?.name ?? 'optional'}
          onChange={(name) => change({ name })}
        />
        <Choice
          label="Language"
          value={language}
          options={[
            ['sql', 'SQL'],
            ['pql', 'PQL'],
          ]}
          onChange={(chosen) => change({ language: chosen as Language })}
        />
        <button class="primary" disabled={!!refusal || isEmpty} title={refusal ?? 'Ctrl+Enter'} onClick={submit}>
          {running ? 'Replace query' : 'Add query'}
        </button>
        <button onClick={() => replace({})}>New</button>
        <OtherDrafts drafts={drafts} />
        <span class="grow" />
        <SavedFiles<{ text: string }>
          noun="script"
          session={service.session}
          current={draft.file}
          version={draft.version}
          content={{ text: scriptOf(draft) }}
          unsaved={scriptOf(draft) !== draft.saved}
          complete={(name) => `${stemOf(name)}.${language}`}
          onOpened={open}
          onSaved={(file, version) => change({ file, version, saved: scriptOf(draft) })}
        />
      </div>
      <div class="split">
        <div class="stack">
          <CodeEditor
            {...{ hint, mark }}
            key={draft.id}
            text={plan}
            vocabulary={{ catalogue, language, files, streams: [...readable, ...(checked?.streams ?? [])] }}
            onChange={write}
            onSubmit={submit}
          />
          <div class="verdict">
            {!(action.outcome?.failed && problem?.endsWith(action.outcome.text)) && <ActionStatus action={action} />}
            <div aria-live="polite">
              {problem && <pre class="bad">{problem}</pre>}
              {running?.error && <pre class="bad">The running query has failed: {running.error}</pre>}
              {running?.warnings.map(
                (warning) => !checked?.warnings.includes(warning) && <p class="warn">{warning}</p>,
              )}
              {checked && <p class="good">The plan is valid.</p>}
              {checked?.warnings.map((warning) => (
                <p key={warning} class="warn">
                  {warning}
                </p>
              ))}
              {refusal && <p class="quiet">Checking and adding a plan need the token.</p>}
            </div>
            {checked?.streams.map(
              (stream) =>
                stream.result && (
                  <p key={stream.name} class="quiet">
                    {stream.name}: {columnsText(stream)}
                  </p>
                ),
            )}
          </div>
          <BackTest
            state={backTest}
            {...{ submission, inputs }}
            files={files.map(({ name }) => name)}
            refusal={refusal ?? (isEmpty ? 'Write a rule first' : undefined)}
          />
          {service.streams.map(
            (stream) =>
              stream.result &&
              running?.streams.includes(stream.name) && <Preview key={stream.name} stream={stream} service={service} />,
          )}
        </div>
        <Readable streams={readable} {...{ files, look }} />
      </div>
    </>
  );
}
