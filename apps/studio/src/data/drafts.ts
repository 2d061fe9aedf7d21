// The editor's text. While it is stored nowhere else, the browser keeps it, also past the closing of its tab.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Language, Query, Submission } from './types';

export interface Draft extends Submission {
  id: string;
  /** The script that it was last opened from or saved to, with that one's version and text. */
  file: string;
  version: string;
  saved: string;
  /** The plan as it was last added or opened, and the name of its query then. */
  added: string;
  addedAs: string;
  changedAt: number;
}

export interface DraftState {
  draft: Draft;
  /** Whether the text is neither saved nor running. */
  atRisk: boolean;
  change: (parts: Partial<Draft>) => void;
  /** Puts another text in its place, if the user agrees to what that discards. */
  replace: (parts: Partial<Draft>) => boolean;
}

const prefix = 'draft ';
const namingLine = /^#QNAME +(.*?) *\r?\n/i;

function newDraft(parts: Partial<Draft> = {}): Draft {
  if (parts.id) localStorage.removeItem(prefix + parts.id);
  const blank = { name: '', plan: '', language: 'sql' as Language, file: '', version: '', saved: '', added: '' };
  return { ...blank, addedAs: '', changedAt: 0, ...parts, id: crypto.getRandomValues(new Uint32Array(2)).join('-') };
}

/** Of all tabs, the newest first. */
export function keptDrafts(): Draft[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  const drafts = keys.map((key): Draft => JSON.parse(localStorage.getItem(key) ?? '{}'));
  return drafts.sort((a, b) => b.changedAt - a.changedAt);
}

/** A script names its query in its first line. */
export function scriptOf({ name, plan }: Submission): string {
  return name.trim() && !/^\s*#QNAME\b/im.test(plan) ? `#QNAME ${name.trim()}\n${plan}` : plan;
}

export function fromScript(file: string, text: string): Submission {
  const language = file.endsWith('.sql') ? 'sql' : 'pql';
  const [line = '', name = ''] = namingLine.exec(text) ?? [];
  const parted = { name, plan: text.slice(line.length), language } as const;
  return scriptOf(parted) === text ? parted : { name: '', plan: text, language };
}

export function useDraft(queries: Query[]): DraftState {
  const [draft, setDraft] = useState(() =>
    newDraft(JSON.parse(sessionStorage.getItem('script') ?? 'null') ?? keptDrafts()[0]),
  );
  const isSaved = !!draft.file && scriptOf(draft) === draft.saved;
  const isRunning = draft.plan === draft.added && queries.some(({ name }) => name === draft.name.trim());
  const atRisk = draft.plan.trim() !== '' && !isSaved && !isRunning;

  const store = useRef<() => void>();
  store.current = () => {
    sessionStorage.setItem('script', JSON.stringify(draft));
    if (atRisk) localStorage.setItem(prefix + draft.id, JSON.stringify(draft));
    else localStorage.removeItem(prefix + draft.id);
  };
  useLayoutEffect(store.current, [draft, atRisk]);
  // Another tab may have taken this draft over, and changed it.
  useEffect(() => addEventListener('pagehide', () => store.current?.()), []);

  return {
    draft,
    atRisk,
    change: (parts) => setDraft((before) => ({ ...before, ...parts, changedAt: Date.now() })),
    replace(parts) {
      if (atRisk && !confirm('Discard the unsaved text in the editor?')) return false;
      localStorage.removeItem(prefix + draft.id);
      setDraft(newDraft(parts));
      return true;
    },
  };
}
