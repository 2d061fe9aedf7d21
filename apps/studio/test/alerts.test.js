import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chart, click, editor, go, openPage, region, serveStandardInput, source } from './harness.js';

const rule =
  'CREATE ALERT hot ON feed PER host FIRE WHEN v > 90 FOR 2 SECONDS RESOLVE WHEN v < 85 REPORT max(v) AS peak';
const readings = '0,a,95\n3000,a,99\n4000,c,95\n5000,a,80\n7000,b,92\n8000,c,95\n';

test('the Alerts view shows what is firing and pending, and the readings around an incident', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}\n#PARSER SQL\n${rule}`);
  server.input.write(readings);
  const { page, problems } = await openPage(t, server.link);
  await go(page, 'Alerts');
  const card = region(page, 'Alert hot');
  await card.getByRole('heading', { name: 'hot 1 firing 1 pending' }).waitFor();
  await region(card, 'Rows of hot now')
    .getByRole('row', { name: /b pending .*00:00:07 .*00:00:09$/ })
    .waitFor();
  await click(card.getByRole('row', { name: /a resolved .* 3 s 99$/ }), 'Show');
  await chart(card, 'a: 3 points; fires at v 90; resolves at v 85; 1 incident shaded. Values from 80 to 99.').waitFor();
  assert.deepEqual(problems, []);
});

test('a back-test compares thresholds on the recent rows and on a file', async (t) => {
  const files = { 'march.csv': 'ts,host,v\n0,x,98\n60000,x,98\n' };
  const server = await serveStandardInput(t, `feed = ${source}`, { files });
  server.input.write(readings);
  const { page, problems } = await openPage(t, server.link);
  await region(page, 'feed').getByText('6 rows.').waitFor();
  await go(page, 'Editor');
  await editor(page).fill(rule);
  const card = region(page, 'Back-test');
  await card.getByLabel('Vary').selectOption({ label: 'v > 90' });
  await card.getByLabel('Values').fill('90, 97');
  await click(card, 'Back-test');
  await card.getByRole('row', { name: '90 hot 3 2 1 5 s' }).waitFor();
  await chart(card, /a: 3 points; c: 2 points; fires at v 90; .*2 incidents shaded/).waitFor();
  await click(card.getByRole('row', { name: '97 hot 0 0 0 0 s' }), '97');
  await chart(card, /fires at v 97/).waitFor();
  await card.getByLabel('Read feed from').selectOption('march.csv');
  await click(card, 'Back-test');
  await card.getByRole('row', { name: '97 hot 1 1 1 58 s' }).waitFor();
  assert.deepEqual(problems, []);
});
