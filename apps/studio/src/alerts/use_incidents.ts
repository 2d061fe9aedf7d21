// An alert's incidents, checked against what the server says is firing.
import { useMemo, useRef } from 'preact/hooks';
import type { StreamRows } from '../data/feed';
import type { Stream } from '../data/types';
import { idOf, incidentsIn, reconciled, type Incident } from './incidents';

/** `firing` has the ids of all that fire, if that is known, and is another set for each answer of the server. */
export function useIncidents(stream: Stream, own?: StreamRows, firing?: Set<string>): Incident[] {
  const paired = useMemo(() => incidentsIn(stream, own?.rows ?? []), [own]);
  // An answer can judge only those that were here before it was asked for, which was after the one before it.
  const knownBefore = useRef<Incident[]>([]);
  const over = useMemo(() => {
    const open = knownBefore.current.filter(({ state }) => state === 'firing').map(idOf);
    knownBefore.current = paired;
    return new Set(open.filter((id) => firing && !firing.has(id)));
  }, [firing]);
  return useMemo(() => reconciled(paired, (each) => over.has(idOf(each))), [paired, [...over].join()]);
}
