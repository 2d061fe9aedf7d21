// Gives a chart exact figures: from the rows at hand if they are all that it needs, or else from the server.
import { useContext, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { FeedContext, type StreamRows } from '../data/feed';
import type { Stream, SummaryRequest } from '../data/types';
import { reduceRows, reductionIn, type Reduction } from './reduction';

const pauseMs = 1000;

export interface Reduced {
  groups: Reduction;
  /** False if rows are missing, because nothing has summed them up by these columns. */
  isExact: boolean;
  undecoded?: number;
}

/** Nothing until the first answer. `view` changes whenever the user has asked for another range. */
export function useReduction(
  stream: Stream,
  own: StreamRows,
  wanted: SummaryRequest,
  view: string,
): Reduced | undefined {
  const { feed } = useContext(FeedContext);
  const { by, columns, groups, range } = wanted;
  const isAtHand = own.wholeAfter === -Infinity || range.from > own.wholeAfter;
  const asks = !isAtHand && stream.splits.some((split) => split.join('\n') === by.join('\n'));
  const shape = JSON.stringify([stream.name, stream.id, by, columns]);
  const question = JSON.stringify([shape, groups, view]);

  const latest = useRef({ own, wanted });
  latest.current = { own, wanted };
  const [answer, setAnswer] = useState<Reduced & { shape: string }>();
  useEffect(() => {
    let timer: number | undefined;
    let current = asks;
    let answeredTotal: number | undefined;
    const ask = async (): Promise<void> => {
      const { own: now, wanted: request } = latest.current;
      // No newer rows than the page has, which matters while it is frozen.
      const to = Math.min(request.range.to, now.rows.at(-1)?.start ?? Infinity);
      if (now.total !== answeredTotal) {
        // The banner tells of a server that has gone, and the next turn tries again.
        const summary = await feed
          .summaryOf(stream.name, { ...request, range: { ...request.range, to } })
          .catch(() => null);
        if (summary) answeredTotal = now.total;
        if (summary && current) {
          const { undecoded = 0 } = summary;
          setAnswer({ shape, groups: reductionIn(summary, request.columns), isExact: true, undecoded });
        }
      }
      if (current) timer = setTimeout(ask, pauseMs);
    };
    if (asks) void ask();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [asks, question, feed]);

  const fromRows = useMemo(
    () => (asks ? undefined : { groups: reduceRows(own.rows, wanted), isExact: isAtHand }),
    [asks, own, question],
  );
  return fromRows ?? (answer?.shape === shape ? answer : undefined);
}
