import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ask, chart, click, editor, go, lines, openPage, region, serveStandardInput, source } from './harness.js';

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
  await go(page, 'Queries');
  await region(page, 'Query plan').waitFor();
  await go(page, 'Editor');
  await card.getByRole('row', { name: '97 hot 1 1 1 58 s' }).waitFor();
  await editor(page).fill(rule.replace('v > 90', 'v < 500 AND v > 90'));
  await page.getByText('The plan is valid.').waitFor();
  assert.deepEqual(
    [await card.getByLabel('Vary').inputValue(), await card.getByLabel(/^Read /).count()],
    ['v > 90', 1],
  );
  assert.deepEqual(problems, []);
});

const submit = (server, method, plan) =>
  ask(server, method, method === 'PUT' ? 'queries/rule' : 'queries', { name: 'rule', language: 'sql', plan });

test('an old incident has its readings, live and in a back-test, also among many keys', async (t) => {
  const log = lines(60_000, (i) => `${Math.floor(i / 2000) * 20_000},h${i % 2000},${i === 10_007 ? 200 : 1}`);
  const server = await serveStandardInput(t, `feed = ${source}`, { files: { 'log.csv': `ts,host,v\n${log}` } });
  const plan = 'CREATE ALERT hot ON feed PER host FIRE WHEN v > 90';
  await submit(server, 'POST', plan);
  server.input.write(log);
  const { page, problems } = await openPage(t, server.link);
  const around = /h7: 8 points.* Values from 1 to 200\. Along 1970-01-01 00:00:40 to 1970-01-01 00:03:00/;
  await go(page, 'Alerts');
  await click(page.getByRole('row', { name: /h7 resolved/ }), 'Show');
  await chart(page, around).waitFor();
  await click(page, 'Zoom out');
  await page.getByText('Only the rows that are kept count here.').waitFor();

  await go(page, 'Editor');
  await editor(page).fill(plan.replace('hot ON feed', "past ON 'log.csv'"));
  await click(page, 'Back-test');
  await chart(page, /h7: .* Values from 1 to 200\./).waitFor();
  await click(page.getByRole('row', { name: /h7 resolved/ }), 'Show');
  await chart(page, around).waitFor();
  assert.deepEqual(problems, []);
});

test('an incident that ends in a pause does not stay firing, and an edit says where the history went', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}`);
  const plan = 'CREATE ALERT hot ON feed PER host FIRE WHEN v > 90';
  await submit(server, 'POST', plan);
  server.input.write('1000,a,95\n2000,b,1\n');
  const { page, problems } = await openPage(t, server.link);
  await go(page, 'Alerts');
  const incidents = region(page, 'Rows of hot incidents');
  await incidents.getByRole('row', { name: /a firing/ }).waitFor();
  await ask(server, 'POST', 'queries/rule/pause');
  server.input.write('3000,a,10\n4000,b,1\n');
  await incidents.getByRole('row', { name: /a (ended|resolved)/ }).waitFor();
  await ask(server, 'POST', 'queries/rule/resume');
  await submit(server, 'PUT', `${plan} REPORT max(v) AS peak`);
  await page.getByText('No incident since an edit changed its columns.').waitFor();
  assert.deepEqual(problems, []);
});

test('the second page of what is firing stays live', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}\n#PARSER SQL\n${rule}`);
  server.input.write(`${lines(15, (i) => `0,h${i},95`)}1,x,0\n`);
  const { page } = await openPage(t, server.link);
  await go(page, 'Alerts');
  await page.getByRole('heading', { name: 'hot 15 pending' }).waitFor();
  await click(page, 'Next page');
  await page.getByText('11–15').waitFor();
  server.input.write('5000,x,0\n');
  const firing = region(page, 'Rows of hot now').getByRole('cell', { name: 'firing' });
  await firing.first().waitFor();
  assert.equal(await firing.count(), 5);
});
