// The studio's frame: the views, and the state of the connection.
import { render, type JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Latency } from './charts/latency';
import { mostPanels, panelFor } from './charts/layout';
import { Empty } from './controls';
import { ApiError, get, messageOf, takeTokenFromLink } from './data/api';
import { useDraft } from './data/drafts';
import { FeedContext } from './data/feed';
import { useLoaded } from './data/hooks';
import { LiveFeed } from './data/live_feed';
import type { Query, Session, Stream } from './data/types';
import { Page } from './theme';
import { Alerts } from './views/alerts';
import { useBackTest } from './views/back_test';
import { Dashboard, useBoard } from './views/dashboard';
import { Editor } from './views/editor';
import { GraphView } from './views/graph';
import { Queries } from './views/queries';
import type { Service, Snapshot } from './views/service';
import { TokenForm } from './views/token_form';

const titles = {
  dashboard: 'Dashboard',
  alerts: 'Alerts',
  queries: 'Queries',
  editor: 'Editor',
  graph: 'Graph',
  latency: 'Latency',
};
type View = keyof typeof titles;

const feed = new LiveFeed();

async function loadSnapshot(): Promise<Snapshot> {
  const [session, queries, streams] = await Promise.all([
    get<Session>('session'),
    get<Query[]>('queries'),
    get<Stream[]>('streams'),
  ]).catch((error) => {
    feed.forgetConnection();
    throw error;
  });
  feed.setStreams(streams);
  return { session, queries, streams };
}

function useView(): View {
  const [hash, setHash] = useState(location.hash);
  useEffect(
    () =>
      addEventListener('hashchange', () => {
        takeTokenFromLink();
        setHash(location.hash);
      }),
    [],
  );
  return Object.hasOwn(titles, hash.slice(1)) ? (hash.slice(1) as View) : 'dashboard';
}

function Views({ view, snapshot, refresh }: { view: View; snapshot: Snapshot; refresh: () => void }): JSX.Element {
  const { streams, queries } = snapshot;
  const state = useBoard(streams);
  const drafts = useDraft(queries);
  const backTest = useBackTest(drafts.draft.id);
  const service: Service = {
    ...snapshot,
    refresh,
    showStream(name) {
      const { board } = state;
      const stream = streams.find((each) => each.name === name);
      if (!board || !stream) return;
      const panel = board.panels.find((each) => each.stream === name) ?? panelFor(stream, streams);
      const panels = [panel, ...board.panels.filter((other) => other !== panel)].slice(0, mostPanels);
      state.setBoard({ ...board, panels, unsaved: true });
      location.hash = 'dashboard';
    },
    edit({ name, plan, language }) {
      if (drafts.replace({ name, plan, language, added: plan, addedAs: name })) location.hash = 'editor';
    },
  };
  return (
    <FeedContext.Provider value={{ feed, streams }}>
      {view === 'dashboard' && <Dashboard service={service} state={state} />}
      {view === 'alerts' && <Alerts service={service} />}
      {view === 'queries' && <Queries service={service} />}
      {view === 'editor' && <Editor {...{ service, drafts, backTest }} />}
      {view === 'graph' && <GraphView service={service} />}
      {view === 'latency' && <Latency sinks={queries.flatMap(({ sinks }) => sinks.map(({ name }) => name))} />}
    </FeedContext.Provider>
  );
}

function Studio(): JSX.Element {
  const view = useView();
  const { value: snapshot, error, refresh } = useLoaded(loadSnapshot, 1000);
  const isLocked = error instanceof ApiError && error.status === 401;
  const failed = snapshot?.queries.filter(({ state }) => state === 'failed').length ?? 0;
  const [tone, connection] = isLocked
    ? ['paused', 'Locked']
    : error
      ? ['failed', 'Disconnected']
      : snapshot
        ? ['running', 'Connected']
        : ['ended', 'Connecting'];
  const header = (
    <>
      <nav class="grow" aria-label="Views">
        {Object.entries(titles).map(([name, title]) => (
          <a key={name} href={`#${name}`} aria-current={name === view ? 'page' : undefined}>
            {title} {name === 'queries' && failed > 0 && <span class="badge failed">{failed} failed</span>}
          </a>
        ))}
      </nav>
      <span role="status" class={`badge ${tone}`}>
        {connection}
      </span>
    </>
  );
  return (
    <Page title="Nostos" header={header}>
      {isLocked && <TokenForm reason="This server shows nothing without its token." onEntered={refresh} />}
      {!!error && !isLocked && (
        <p class="banner bad" role="alert">
          {messageOf(error)} What you see is no longer live. Trying again…
        </p>
      )}
      {!error && snapshot?.session.can_change === false && (
        <TokenForm reason="You can look, but not change anything." onEntered={refresh} />
      )}
      <main class={error ? 'stale' : ''}>
        {snapshot ? <Views view={view} snapshot={snapshot} refresh={refresh} /> : !error && <Empty>Loading…</Empty>}
      </main>
    </Page>
  );
}

takeTokenFromLink();
render(<Studio />, document.body.appendChild(document.createElement('div')));
