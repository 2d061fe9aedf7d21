// The whole studio on the demo, in each browser.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { chart, click, editor, filesIn, go, newFolder, nostos, openPage, region, root, serve } from './harness.js';

const debs = ['query1.pql', 'query2.pql'].map((name) => path.join(root, 'plans/examples/debs2012', name));

async function addAndRemoveQuery(t, browser) {
  const folder = newFolder();
  const flags = [nostos, folder, '--port', '0', '--output-dir', path.join(folder, 'served')];
  const env = { ...process.env, DISPLAY: '', WAYLAND_DISPLAY: '' };
  const server = await serve(t, path.join(root, 'scripts/studio.sh'), flags, { env });
  const { page, problems } = await openPage(t, server.link, { browser });

  const trend = chart(
    page,
    /dt: \d+ points; fit, slope [\d.]+: 2 points; alarm_a: [1-9]\d* marks?\. Values from [\d.]+ s to/,
  );
  const points = /dt: \d+ /.exec(await trend.getAttribute('aria-label'))[0];
  await trend.and(page.locator(`:not([aria-label*="${points}"])`)).waitFor();
  assert.doesNotMatch(page.url(), /token/);

  await go(page, 'Editor');
  await page.getByLabel('Language').selectOption('pql');
  await editor(page).fill("/// 🌡\npeaks = SELECT({name='🌡', predicate='mf1 > 13050'}, plant)");
  assert.equal(await page.locator('.cm-lintRange-error').textContent(), 'mf1');
  await page.getByText(/^Line 2, column 38: unknown column 'mf1'; did you mean 'mf01'/).waitFor();
  await editor(page).fill("peaks = SELECT({predicate='mf01 > 13058'}, PROJECT({attributes=['mf01']}, plant))");
  await editor(page).press('Control+Enter');
  await region(page, 'Result peaks').getByRole('cell', { name: '13060' }).first().waitFor();

  await go(page, 'Graph');
  await page.getByRole('button', { name: 'ACCESS plant, shared, on the critical path' }).waitFor();
  await page.getByRole('button', { name: 'SELECT peaks' }).waitFor();
  await page
    .locator('.edge.critical')
    .getByText(/^[\d.]+K\/s$/)
    .first()
    .waitFor();
  await go(page, 'Latency');
  await chart(region(page, 'Latency of alarm_a'), /99th percentile: [1-9]/).waitFor();
  await go(page, 'Queries');
  await click(region(page, 'Query peaks'), 'Remove');
  await region(page, 'Query peaks').waitFor({ state: 'detached' });

  const trendRows = () =>
    region(page, 'Query query1')
      .getByRole('row', { name: /^trend_a/ })
      .getByRole('cell')
      .nth(1);
  await trendRows()
    .filter({ hasNotText: await trendRows().textContent() })
    .waitFor();
  const rows = await page.evaluate(async () => (await (await fetch('api/sources')).json())[0].rows);
  await server.stop();
  await page.getByRole('alert').getByText('The server does not answer.').waitFor();
  assert.deepEqual(problems, []);

  // A stop closes no window, so the served files are the beginnings of those from a longer, undisturbed run.
  const served = filesIn(path.join(folder, 'served'));
  const script = `"$0" generate debs2012 --format protobuf --rows ${2 * rows + 1e6} | "$0" run "$@" -D FORMAT=protobuf`;
  execFileSync('sh', ['-c', script, nostos, ...debs, '--output-dir', path.join(folder, 'alone')], { stdio: 'pipe' });
  const alone = filesIn(path.join(folder, 'alone'));
  assert.deepEqual(Object.keys(served), Object.keys(alone));
  for (const name in alone) assert.ok(alone[name].startsWith(served[name]), name);
  const rowsPerResult = { 'trend_a.csv': 2000, 'power.csv': 6000 };
  for (const [name, each] of Object.entries(rowsPerResult))
    assert.ok(served[name].split('\n').length >= Math.floor(rows / each), name);
}

for (const browser of ['chromium', 'firefox']) {
  test(`in ${browser} a query comes and goes, and the others write the same bytes`, (t) =>
    addAndRemoveQuery(t, browser));
}
