// The parts that compute, without a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

async function load(name) {
  const entryPoints = [fileURLToPath(new URL(`../src/${name}.ts`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, format: 'esm' });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

const { afterOutages, allTime, merged, reduceRows, reductionIn } = await load('charts/reduction');
const { categoryPlot, extentOf, timePlot } = await load('charts/plots');
const { tickTexts } = await load('format');
const { csvText } = await load('tables/csv');
const { tunablesIn } = await load('editor/tunables');
const { fromScript, scriptOf } = await load('data/drafts');

const stream = { columns: [{ name: 'v', type: 'Long' }] };
const rowsOf = (pairs) => pairs.map(([start, v, host = 'a']) => ({ start, end: null, values: { host, v } }));
const reduce = (rows, more) => reduceRows(rows, { by: ['host'], columns: ['v'], range: allTime, buckets: 50, ...more });

test('many rows become few buckets with exact figures, and every spike stays', () => {
  const rows = rowsOf(Array.from({ length: 10_000 }, (_, i) => [i, i % 1000 === 7 ? 500 : i % 2 ? 1 : null]));
  const buckets = reduce(rows).get('a');
  assert.ok(buckets.length <= 51);
  assert.equal(buckets.filter(({ figures }) => figures[0].greatest === 500).length, 10);
  const figures = [{ count: 5000, sum: 4990 + 5000, least: 1, greatest: 500, latest: 1 }];
  assert.deepEqual(buckets.reduce(merged), { first: 0, last: 9999, rows: 10_000, figures });
  assert.equal(reduce(rows, { range: { from: 10, to: 19 } }).get('a').length, 10);
});

test("the server's summary reads as the same rows do", () => {
  const summary = { columns: ['w', 'v'], groups: [{ name: 'a', buckets: [[1, 2, 2, null, [2, 7, 3, 4, 4]]] }] };
  const own = reduce(
    rowsOf([
      [1, 3],
      [2, 4],
    ]),
  ).get('a');
  assert.deepEqual(reductionIn(summary, ['v']).get('a'), [own.reduce(merged)]);
});

test('a line breaks across an outage, and not at an irregular step', () => {
  const at = (times) => [...afterOutages(times.map((time) => ({ first: time, last: time })))];
  assert.deepEqual(at([0, 1, 2, 3, 100, 101]), [4]);
  assert.deepEqual(at([0, 1, 4, 5, 9, 10]), []);
  assert.deepEqual(at([5]), []);
});

test('one point gets a minute', () => {
  assert.deepEqual(extentOf(timePlot(stream, reduce(rowsOf([[1e12, 1]])), ['v'], [])), {
    from: 1e12 - 30_000,
    to: 1e12 + 30_000,
  });
});

test('a pie leaves out negative values, and says so', () => {
  const reduction = reduce(
    rowsOf([
      [1, -5, 'a'],
      [1, 2, 'b'],
    ]),
  );
  const panel = { by: 'host', y: ['v'], summary: 'sum' };
  assert.deepEqual(categoryPlot('bar', stream, reduction, panel).series[0].values, [-5, 2]);
  const pie = categoryPlot('pie', stream, reduction, panel);
  assert.deepEqual([pie.labels, pie.note], [['b'], 'A pie leaves out 1 negative value; bars show them.']);
});

test('ticks differ from each other, and durations have a unit', () => {
  assert.deepEqual(tickTexts([12_345_676, 12_345_678]), ['12,345,676', '12,345,678']);
  assert.deepEqual(tickTexts([0, 0.1 + 0.2, 2_500_000]), ['0', '0.3', '2.5M']);
  assert.deepEqual(tickTexts([3e9, 3.2e9], 1e-9), ['3 s', '3.2 s']);
});

test('text stays text in a spreadsheet', () => {
  assert.equal(
    csvText([['=1+1', '-x', -5, '-9007199254740993', 'a,"b"', '', null]]),
    `'=1+1,'-x,-5,-9007199254740993,"a,""b""","",\n`,
  );
});

test('a back-test can vary defines and compared numbers', () => {
  const tunables = tunablesIn('#DEFINE LOW 5\n-- was v > 1\nFIRE WHEN v >= 90.5 FOR 2 MINUTES');
  assert.deepEqual(
    tunables.map(({ label }) => label),
    ['LOW', 'v >= 90.5'],
  );
  assert.match(tunables[1].plan, /v >= \$\{SWEPT_VALUE\} FOR/);
});

test('a varied number is replaced whole, and labelled with what it is compared with', () => {
  const tunables = tunablesIn(
    'big > 1.2e7 AND count(*) > 5 AND -5 < t2 AND v BETWEEN 1 AND .5 OR a > 1 OR a > 1 FOR 2',
  );
  assert.deepEqual(
    tunables.map(({ label }) => label),
    ['big > 1.2e7', 'count(*) > 5', '-5 < t2', 'v BETWEEN 1', 'v BETWEEN 1 AND .5', 'a > 1 (1 of 2)', 'a > 1 (2 of 2)'],
  );
  assert.match(tunables[0].plan, /^big > \$\{SWEPT_VALUE\} AND count/);
});

test("a script keeps its query's name", () => {
  const rule = { name: 'Halle Süd', plan: 'SELECT * FROM feed', language: 'sql' };
  assert.deepEqual(fromScript('a.sql', scriptOf(rule)), rule);
});
