// The readings around an incident that is older than the rows at hand.
import { useContext, useMemo } from 'preact/hooks';
import { FeedContext, timedRows, type StreamRows } from '../data/feed';
import { useLoaded } from '../data/hooks';
import type { Excerpt } from '../data/types';
import type { Incident } from './incidents';

const pauseMs = 2000;

/** In the place of `own`, or that itself where it or a summary serves better. Nothing while it loads. */
export function useExcerpt(
  name: string,
  hasSummary: boolean,
  own: StreamRows,
  { key, since }: Pick<Incident, 'key' | 'since'>,
  from: number,
): StreamRows | undefined {
  const { feed } = useContext(FeedContext);
  const isAtHand = own.wholeAfter === -Infinity || from > own.wholeAfter;
  const load = async (): Promise<Excerpt | null> =>
    isAtHand ? null : ((await feed.excerptOf(name, key, since)) ?? null);
  const { value: excerpt, error } = useLoaded(load, own.ended ? undefined : pauseMs);
  const rows = useMemo(() => excerpt && timedRows(excerpt), [excerpt]);
  return useMemo(() => {
    if (isAtHand) return own;
    if (excerpt === undefined && !error) return undefined;
    if (!rows?.length || (excerpt?.cut && hasSummary)) return own;
    return { ...own, rows, wholeAfter: excerpt?.cut ? Infinity : -Infinity };
  }, [own, rows, error]);
}
