import type { JSX } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { panelsForResults, panelsIn, type Layout, type Panel } from '../charts/layout';
import { AddPanel, Panels } from '../charts/panels';
import { Empty } from '../controls';
import { get, load, messageOf } from '../data/api';
import { FeedContext, frozen, type Feed } from '../data/feed';
import { useLoaded } from '../data/hooks';
import type { Stream } from '../data/types';
import { SavedFiles } from './saved_files';
import type { Service } from './service';

interface Board {
  name: string;
  version: string;
  panels: Panel[];
  unsaved: boolean;
}

export interface BoardState {
  /** Unset while it loads. */
  board?: Board;
  error?: unknown;
  /** Null goes back to the default. */
  setBoard: (board: Board | null) => void;
}

const discardQuestion = 'Discard the changes to this layout?';

async function loadDefault(): Promise<Board | null> {
  if (!(await get<string[]>('layouts')).includes('default')) return null;
  const { content, version } = await load<Layout>('layouts/default');
  return { name: 'default', version, panels: panelsIn(content), unsaved: false };
}

/** It outlives a reload, and while it is unsaved also its tab. Of several tabs, that is the one changed last. */
function useOwnBoard(): [Board | null, BoardState['setBoard']] {
  const key = 'layout';
  const [own, setOwn] = useState<Board | null>(() =>
    JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? 'null'),
  );
  const keep = (board: Board | null): void => {
    sessionStorage.setItem(key, JSON.stringify(board));
    if (board?.unsaved) localStorage.setItem(key, JSON.stringify(board));
    else if (localStorage.getItem(key) === JSON.stringify(own)) localStorage.removeItem(key);
    setOwn(board);
  };
  return [own, keep];
}

/** What the user has arranged, or else the layout called default, or else a panel for each result. */
export function useBoard(streams: Stream[]): BoardState {
  const [own, setOwn] = useOwnBoard();
  const { value: saved, error, refresh } = useLoaded(loadDefault);
  const guessed = useMemo(() => panelsForResults(streams), [streams.map(({ id }) => id).join()]);
  const isLoading = saved === undefined && !error;
  const board = own ?? saved ?? (isLoading ? undefined : { name: '', version: '', panels: guessed, unsaved: false });
  const setBoard = (next: Board | null): void => {
    setOwn(next);
    if (!next) refresh();
  };
  return { board, error: own ? undefined : error, setBoard };
}

export function Dashboard({ service, state }: { service: Service; state: BoardState }): JSX.Element {
  const { board, setBoard } = state;
  const live = useContext(FeedContext);
  const [held, hold] = useState<Feed>();
  if (!board) return <Empty>Loading…</Empty>;
  const { panels } = board;
  const change = (changed: Panel[]): void => setBoard({ ...board, panels: changed, unsaved: true });
  return (
    <>
      <div class="tools">
        <AddPanel panels={panels} onChange={change} />
        <button aria-pressed={!!held} onClick={() => hold(held ? undefined : frozen(live.feed))}>
          Freeze
        </button>
        {board.unsaved && <button onClick={() => confirm(discardQuestion) && setBoard(null)}>Discard changes</button>}
        <span class="grow" />
        <SavedFiles<Layout>
          noun="layout"
          session={service.session}
          current={board.name}
          version={board.version}
          content={{ format: 1, panels }}
          unsaved={board.unsaved}
          onOpened={(name, version, layout) => {
            if (!board.unsaved || confirm(discardQuestion))
              setBoard({ name, version, panels: panelsIn(layout), unsaved: false });
          }}
          onSaved={(name, version) => setBoard({ name, version, panels, unsaved: !name })}
        />
      </div>
      {!!state.error && (
        <p class="bad" role="alert">
          The default layout cannot be read: {messageOf(state.error)}
        </p>
      )}
      {service.queries.length === 0 && panels.length === 0 ? (
        <Empty>
          No query is running. Write one in the <a href="#editor">editor</a>.
        </Empty>
      ) : (
        <FeedContext.Provider value={{ ...live, feed: held ?? live.feed }}>
          <Panels panels={panels} onChange={change} />
        </FeedContext.Provider>
      )}
    </>
  );
}
