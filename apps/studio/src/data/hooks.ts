import { useEffect, useState } from 'preact/hooks';
import { messageOf } from './api';

export interface Loaded<T> {
  /** The last that arrived, also while there is an error. */
  value?: T;
  error?: unknown;
  refresh: () => void;
}

/** Loads once, or again and again with that pause between. */
export function useLoaded<T>(load: () => Promise<T>, pauseMs?: number): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  const [round, setRound] = useState(0);
  const refresh = (): void => setRound((count) => count + 1);
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    const settle = (next: typeof state): void => {
      if (!current) return;
      setState(({ value }) => ({ value, ...next }));
      if (pauseMs !== undefined) timer = setTimeout(refresh, pauseMs);
    };
    load().then(
      (value) => settle({ value }),
      (error) => settle({ error }),
    );
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [round]);
  return { ...state, refresh };
}

export interface Outcome {
  failed: boolean;
  text: string;
}

export interface Action {
  busy: boolean;
  outcome?: Outcome;
  /** The work gives the text that says it is done. */
  run: (work: () => Promise<string>) => void;
  clear: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; outcome?: Outcome }>({ busy: false });
  const run = (work: () => Promise<string>): void => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      (text) => setState({ busy: false, outcome: { failed: false, text } }),
      (error) => setState({ busy: false, outcome: { failed: true, text: messageOf(error) } }),
    );
  };
  return { ...state, run, clear: () => setState(({ busy }) => ({ busy })) };
}
