// The streams of a run that has ended, as a report and a back-test carry them.
import { timedRows, type Feed, type Shown, type StreamRows, type TimedRow } from './feed';
import type { Digest } from './types';

/** A sample would miss the very readings that fired. */
function withExcerpts(digest: Digest): TimedRow[] {
  if (digest.excerpts.length === 0) return timedRows(digest);
  const all = [digest, ...digest.excerpts].flatMap(timedRows);
  const distinct = new Map(all.map((row) => [JSON.stringify([row.start, row.values]), row]));
  return [...distinct.values()].sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
}

function rowsIn(digest: Digest): StreamRows {
  const { total, tails, incidents } = digest;
  const known = { rows: withExcerpts(digest), total, missed: 0, ended: true, incidents: incidents?.count };
  if (digest.rows.length === total) return { ...known, wholeAfter: -Infinity };
  const tail = tails.findLast((each) => each.rows.length === each.total) ?? tails[0];
  if (!tail) return { ...known, wholeAfter: Infinity };
  const rows = known.rows.filter(({ start }) => (start ?? -Infinity) <= tail.after).concat(timedRows(tail));
  return { ...known, rows, wholeAfter: tail.rows.length === tail.total ? tail.after : Infinity };
}

export function shownFrom(digests: Digest[]): Shown {
  const byName = new Map(digests.map((digest) => [digest.stream.name, digest]));
  const rows = new Map(digests.map((digest) => [digest.stream.name, rowsIn(digest)]));
  const feed: Feed = {
    rowsOf: (name) => rows.get(name),
    follow: () => () => undefined,
    excerptOf: async (name, key, since) =>
      byName.get(name)?.excerpts.find((each) => each.key === key && each.since === since),
    async summaryOf(name, { by, range: { from, to } }) {
      const digest = byName.get(name);
      const finest = digest?.tails.find(({ after, summaries }) => after < from && summaries.length > 0) ?? digest;
      const all = finest?.summaries.find((each) => each.by.join('\n') === by.join('\n'));
      if (!all) throw new Error(`“${name}” has no summary by these columns.`);
      const groups = all.groups.map((group) => ({
        name: group.name,
        buckets: group.buckets.filter(([first, last]) => (last ?? from) >= from && (first ?? to) <= to),
      }));
      return { ...all, groups };
    },
  };
  return { feed, streams: digests.map(({ stream }) => stream) };
}
