// Panels and reports show the true figures.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  chart,
  click,
  filesIn,
  hostile,
  lines,
  newFolder,
  nostos,
  openPage,
  region,
  serveStandardInput,
  source,
} from './harness.js';

const layoutOf = (...panels) => JSON.stringify({ format: 1, panels });

async function openReport(t, plan, input, layout) {
  const folder = newFolder();
  writeFileSync(path.join(folder, 'plan.pql'), plan);
  writeFileSync(path.join(folder, 'layout.json'), layout ?? '');
  const run = (...flags) => execFileSync(nostos, ['run', 'plan.pql', ...flags], { cwd: folder, input, stdio: 'pipe' });
  run('--output-dir', 'plain');
  run('--output-dir', 'reported', '--report', 'report.html', ...(layout ? ['--layout', 'layout.json'] : []));
  assert.deepEqual(filesIn(path.join(folder, 'reported')), filesIn(path.join(folder, 'plain')));
  return openPage(t, pathToFileURL(path.join(folder, 'report.html')).href, { offline: true });
}

test('values stay text in every view of a stream, and a layout is saved', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}`);
  const { page, problems, newTab } = await openPage(t, server.link);
  const panel = region(page, 'feed');
  await panel.getByText('No rows yet.').waitFor();
  server.input.write(`1,${hostile},9007199254740993\n2,b,1\n3,b,2\n`);
  await chart(panel, `line chart. ${hostile}: 1 point; b: 2 points`).waitFor();
  for (const view of ['bar', 'pie']) {
    await panel.getByLabel('Shown as').selectOption(view);
    await chart(panel, new RegExp(`^${view} chart.*; b: 2$`)).waitFor();
  }
  await panel.getByLabel('Shown as').selectOption('table');
  await panel.getByRole('row', { name: `${hostile} 9007199254740993` }).waitFor();

  await page.getByLabel('Save as').fill('default');
  await page.getByLabel('Save as').press('Enter');
  await page.getByText('Saved default.').waitFor();
  const visitor = await newTab(server.link.split('#')[0]);
  await visitor.getByRole('cell', { name: hostile }).waitFor();
  await visitor.getByText('You can look, but not change anything.').waitFor();
  assert.ok(await visitor.getByRole('button', { name: 'Save layout' }).isDisabled());
  server.input.write('4,b,1\n'.repeat(200_000));
  await panel.getByText(/^Missed [\d,]+ rows that came faster/).waitFor();
  assert.deepEqual(problems, []);
});

test('a frozen panel keeps its own rows when another is closed', async (t) => {
  const plan = `feed = ${source}\nlow = SELECT({predicate='v < 5'}, feed)\nhigh = SELECT({predicate='v > 5'}, feed)`;
  const server = await serveStandardInput(t, plan);
  const { page } = await openPage(t, server.link);
  server.input.write('1,cold,1\n2,warm,9\n');
  await chart(region(page, 'high'), 'warm: 1 point').waitFor();
  await click(page, 'Freeze');
  server.input.write('3,warm,8\n');
  await click(region(page, 'low'), 'Close panel');
  await page.getByLabel('Stream', { exact: true }).selectOption('feed');
  await click(page, 'Add panel');
  await chart(region(page, 'feed'), 'warm: 2 points').waitFor();
  assert.match(await chart(region(page, 'high'), 'line').getAttribute('aria-label'), /^line chart. warm: 1 point\./);
});

test('live charts count every row, zoom, break at an outage and offer every series', async (t) => {
  const layout = layoutOf(
    { stream: 'feed', title: 'total', view: 'bar', summary: 'count' },
    { stream: 'feed', title: 'signal', view: 'line', y: ['v'], by: 'host' },
  );
  const server = await serveStandardInput(t, `feed = ${source}`, { files: { 'default.layout.json': layout } });
  server.input.write(lines(30_000, (i) => `${i * 100 + (i < 20_000 ? 0 : 1e6)},h${i % 20},${i === 40 ? 777 : 1}`));
  const { page, problems } = await openPage(t, server.link);
  await chart(region(page, 'total'), 'rows: 30000').waitFor();
  const signal = region(page, 'signal');
  await chart(signal, /h0: \d+ points and 1 gap.* Values from 1 to 777\./).waitFor();
  await signal.getByText('12 of 20 groups are drawn.').waitFor();
  await click(signal, 'Zoom in');
  await chart(signal, /Values from 1 to 1\./).waitFor();
  await click(signal, 'Pan left');
  await chart(signal, /Values from 1 to 777\./).waitFor();
  await click(signal, 'Settings');
  await signal.getByLabel('h19').check();
  await chart(signal, /h19: /).waitFor();
  assert.deepEqual(problems, []);
});

test('a report holds its charts and needs nothing else', async (t) => {
  const plan = `feed = ${source}
    trend = REGRESSION({x='ts', y='v'}, TIMEWINDOW({size=[1, 'DAYS']}, feed))
    alarms = SELECT({predicate='host != "a"'}, feed)`;
  const input = lines(30_000, (i) => `${i},${i === 20_000 ? hostile : 'a'},${3 * i + 7}`);
  const { page, problems } = await openReport(t, plan, input);
  await chart(region(page, 'trend'), /v: \d,\d{3} points; fit, slope 3: 2 points; alarms: 1 mark/).waitFor();
  await page.getByRole('cell', { name: hostile }).waitFor();
  await page.getByText(/Too long to hold in full: trend.points/).waitFor();
  await chart(region(page, 'Latency of trend'), /median: [1-9]/).waitFor();
  assert.deepEqual(problems, []);
});

test('a report counts every row of any stream in its layout, and its tables page and download', async (t) => {
  const plan = `feed = ${source}\nsome = SELECT({predicate='ts % 100 = 0'}, feed)`;
  const layout = layoutOf(
    { stream: 'feed', title: 'sums', view: 'bar', summary: 'sum', by: 'host', y: ['v'] },
    { stream: 'feed', title: 'signal', view: 'line', y: ['v'] },
    { stream: 'some', view: 'table' },
  );
  const input = lines(36_000, (i) => `${i},${i % 2 ? 'a' : '=b'},${i === 12_345 ? 901 : 1}`);
  const { page, problems } = await openReport(t, plan, input, layout);
  await chart(region(page, 'sums'), '=b: 18000; a: 18900').waitFor();
  await chart(region(page, 'signal'), 'Values from 1 to 901.').waitFor();
  const table = region(page, 'some');
  await table.getByRole('cell', { name: '1970-01-01 00:00:00', exact: true }).waitFor();
  await click(table, 'Last page');
  await table.getByText('301–360').waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), click(table, 'Download CSV')]);
  const saved = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n');
  assert.deepEqual([saved.length, saved[1].split(',').slice(2), problems], [361, ["'=b", '1'], []]);
});

test('the totals of groups are a table, and a flag is drawn in steps', async (t) => {
  const plan = `feed := ${source}\n#PARSER SQL
    CREATE QUERY totals AS SELECT host, sum(v) FROM feed GROUP BY host EMIT FINAL;
    CREATE QUERY flags AS SELECT v > 1 AS high FROM feed`;
  const { page } = await openReport(t, plan, '1,a,1\n2,b,2\n3,c,1\n4,a,5\n');
  await region(page, 'totals').getByRole('row', { name: /a 6$/ }).waitFor();
  await chart(region(page, 'flags'), 'high: 4 points in steps').waitFor();
});

test("a report's last hour is exact, and an alert is shown once", async (t) => {
  const plan = `feed = ${source}\n#PARSER SQL\nCREATE ALERT spike ON feed PER host FIRE WHEN v > 90`;
  const counts = { stream: 'feed', view: 'bar', summary: 'count', by: 'host' };
  const layout = layoutOf(
    { ...counts, title: 'hour', span: 3600 },
    { ...counts, title: 'month', span: 30 * 86_400 },
    { stream: 'feed', title: 'line', view: 'line', y: ['v'], span: 3600 },
  );
  const input = lines(100_000, (i) => `${i * 60_000},h${i % 2},${i === 7 ? 99 : 1}`);
  const { page, problems } = await openReport(t, plan, input, layout);
  await chart(region(page, 'hour'), /h0: 30; h1: 30$/).waitFor();
  await chart(region(page, 'month'), /h0: 21600; h1: 21600$/).waitFor();
  await chart(region(page, 'line'), 'v: 60 points').waitFor();
  assert.deepEqual([await page.getByRole('region', { name: /^Incidents of/ }).count(), problems], [1, []]);
});

test('an unsaved layout outlives its tab, and closing or moving a panel keeps the focus', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}\nlow = SELECT({predicate='v < 5'}, feed)`);
  const { page, newTab } = await openPage(t, server.link);
  await page.getByLabel('Stream', { exact: true }).selectOption('feed');
  await click(page, 'Add panel');
  await click(region(page, 'feed'), 'Settings');
  await click(page, 'Move later');
  await region(page, 'feed').locator(':focus').waitFor();
  await click(region(page, 'low'), 'Close panel');
  await region(page, 'feed').locator(':focus').waitFor();
  await page.close();
  const again = await newTab();
  await region(again, 'feed').waitFor();
  await click(again, 'Discard changes');
  await region(again, 'low').waitFor();
});
