// The files of the data directory, and the columns of those that are of interest.
import { useEffect, useState } from 'preact/hooks';
import { get, messageOf, send } from '../data/api';
import { useLoaded } from '../data/hooks';
import type { Checked, Column } from '../data/types';

export interface DataFile {
  name: string;
  /** Once it has been looked at, one of these is set. */
  columns?: Column[];
  problem?: string;
}

export function quotedText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** It looks at each file that the plan names, and at those that are given to `look`. */
export function useFiles(plan: string, enabled: boolean): { files: DataFile[]; look: (name: string) => void } {
  const { value: names = [], refresh } = useLoaded(
    () => (enabled ? get<string[]>('files') : Promise.resolve([])),
    5000,
  );
  useEffect(refresh, [enabled]);
  const [seen, setSeen] = useState(new Map<string, DataFile>());
  const note = (file: DataFile): void => setSeen((before) => new Map(before).set(file.name, file));
  const look = (name: string): void => {
    note({ ...seen.get(name), name });
    send<Checked>('POST', 'check', { language: 'sql', plan: `SELECT * FROM ${quotedText(name)}` }).then(
      ({ streams }) => note({ name, columns: streams.find(({ result }) => result)?.columns }),
      (error) => note({ name, problem: messageOf(error) }),
    );
  };
  useEffect(
    () => names.filter((name) => !seen.has(name) && plan.includes(quotedText(name))).forEach(look),
    [plan, names],
  );
  return { files: names.map((name) => seen.get(name) ?? { name }), look };
}
