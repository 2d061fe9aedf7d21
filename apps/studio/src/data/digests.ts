// The streams of a run that has ended, as a report and a back-test carry them.
import { timedRows, type Feed, type Shown } from './feed';
import type { Digest } from './types';

export function shownFrom(digests: Digest[]): Shown {
  const byName = new Map(digests.map((digest) => [digest.stream.name, digest]));
  const rows = new Map(
    digests.map((each) => {
      const wholeAfter = each.rows.length < each.total ? Infinity : -Infinity;
      return [each.stream.name, { rows: timedRows(each), total: each.total, missed: 0, ended: true, wholeAfter }];
    }),
  );
  const feed: Feed = {
    rowsOf: (name) => rows.get(name),
    follow: () => () => undefined,
    async summaryOf(name, { by, range: { from, to } }) {
      const all = byName.get(name)?.summaries.find((each) => each.by.join('\n') === by.join('\n'));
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
