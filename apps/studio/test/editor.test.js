// The editor loses no work.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ask, click, editor, go, openPage, region, serveStandardInput, source, textOf } from './harness.js';

const rule = 'SELECT * FROM feed WHERE v > 90';

async function openEditor(t, plan = `feed = ${source}`, files = {}) {
  const server = await serveStandardInput(t, plan, { files });
  const browser = await openPage(t, server.link);
  await go(browser.page, 'Editor');
  const saved = (name) => readFileSync(path.join(server.folder, 'data', name), 'utf8');
  return { server, saved, ...browser };
}

async function saveAs(page, name) {
  await page.getByLabel('Save as').fill(name);
  await page.getByLabel('Save as').press('Enter');
}

test('unsaved text outlives a reload, an undo and the closing of its tab, and is replaced only if asked', async (t) => {
  const { page, problems, dialogs, newTab } = await openEditor(t, undefined, { 'other.sql': 'SELECT v FROM feed' });
  assert.equal(await page.getByLabel('Language').inputValue(), 'sql');
  await editor(page).fill(rule);
  await page.reload();
  await editor(page).press('Control+z');
  assert.equal(await textOf(page), rule);
  await page.close();

  const again = await newTab();
  await go(again, 'Editor');
  assert.equal(await textOf(again), rule);
  dialogs.accept = false;
  await Promise.all([again.waitForEvent('dialog'), again.getByLabel('Open script').selectOption('other.sql')]);
  assert.deepEqual([await textOf(again), dialogs.seen], [rule, ['Discard the unsaved text in the editor?']]);
  assert.deepEqual(problems, []);
});

test('Tab completes, Enter never does, comments get nothing, and names are quoted', async (t) => {
  const plan = `feed = ${source.replace("'v'", "'Flow Rate'")}`;
  const { page, problems } = await openEditor(t, plan, { 'old log.csv': 'ts,pressure\n1000,1\n' });
  const offer = (name) =>
    page
      .getByRole('option', { name: new RegExp(`^${name}`) })
      .first()
      .waitFor();
  await editor(page).focus();
  await page.keyboard.type('SELECT * FROM feed');
  await offer('feed');
  await page.keyboard.type('\n-- the fe\nWHERE Flo');
  await offer('Flow Rate');
  await page.keyboard.press('Tab');
  await page.keyboard.type(" > 1; SELECT * FROM 'ol");
  await offer('old log.csv');
  await page.keyboard.press('Tab');
  await page.keyboard.press('End');
  await page.getByRole('complementary').getByText('pressure').waitFor({ state: 'attached' });
  await page.keyboard.type(' WHERE press');
  await offer('pressure');
  await page.keyboard.press('Tab');
  const expected = `SELECT * FROM feed\n-- the fe\nWHERE "Flow Rate" > 1; SELECT * FROM 'old log.csv' WHERE pressure`;
  assert.equal(await textOf(page), expected);
  await page.keyboard.press('Tab');
  await page.locator('.cm-focused').waitFor({ state: 'detached' });
  assert.deepEqual(problems, []);
});

test('PQL completes from the catalogue and the streams', async (t) => {
  const { page, saved } = await openEditor(t);
  await page.getByLabel('Language').selectOption('pql');
  await editor(page).focus();
  for (const [typed, offered] of [
    ['x = SELE', 'SELECT'],
    ['({pred', 'predicate'],
    ["'hos", 'host'],
    [' = "a"\'}, fe', 'feed'],
  ]) {
    await page.keyboard.type(typed);
    await page
      .getByRole('option', { name: new RegExp(`^${offered}`) })
      .first()
      .click();
  }
  await page.getByText('The plan is valid.').waitFor();
  await saveAs(page, 'rule');
  await page.getByText('Saved rule.pql.').waitFor();
  assert.equal(saved('rule.pql'), `x = SELECT({predicate='host = "a"'}, feed)`);
});

test('a reopened script replaces its query, which keeps its file and its pause, and survives a bad edit', async (t) => {
  const { page, server, saved, problems } = await openEditor(t);
  const sink = (limit) => `CREATE SINK out WITH (filename='out.csv') AS SELECT v FROM feed WHERE v > ${limit}`;
  await page.getByLabel('Query name').fill('Halle Süd');
  await editor(page).fill(sink(1));
  await click(page, 'Add query');
  await page.getByText('Added the query').waitFor();
  await saveAs(page, 'Regel für Süd');
  await page.getByText('Saved Regel für Süd.sql.').waitFor();
  server.input.write('1,a,5\n');
  await go(page, 'Queries');
  await region(page, 'Query Halle Süd')
    .getByRole('row', { name: /^out 1 0/ })
    .waitFor();
  await click(region(page, 'Query Halle Süd'), 'Pause');

  await go(page, 'Editor');
  await click(page, 'New');
  await page.getByLabel('Open script').selectOption('Regel für Süd.sql');
  await page.getByRole('button', { name: 'Replace query' }).waitFor();
  await editor(page).fill(sink('nothing'));
  // The check while typing says the same, and may do so while the replacement is under way.
  const refused = page.waitForResponse((response) => response.request().method() === 'PUT');
  await click(page, 'Replace query');
  await refused;
  await page.getByText('Working').waitFor({ state: 'hidden' });
  await page
    .getByText(/unknown column 'nothing'/)
    .first()
    .waitFor();
  await editor(page).fill(sink(2));
  await click(page, 'Replace query');
  await page.getByText('Replaced the query').waitFor();
  await go(page, 'Queries');
  await region(page, 'Query Halle Süd').getByText('paused', { exact: true }).waitFor();
  assert.deepEqual([saved('out.csv'), await page.locator('.query').count(), problems], ['v\n5\n', 2, []]);
});

test("a tab does not overwrite another's script unasked", async (t) => {
  const { page, saved, dialogs, newTab } = await openEditor(t, undefined, { 'rule.sql': rule });
  const other = await newTab();
  await go(other, 'Editor');
  for (const [tab, limit] of [
    [page, 1],
    [other, 2],
  ]) {
    await tab.getByLabel('Open script').selectOption('rule.sql');
    await editor(tab).getByText('90').waitFor();
    await editor(tab).fill(`${rule}${limit}`);
  }
  await click(page, 'Save script •');
  await page.getByText('Saved rule.sql.').waitFor();
  dialogs.accept = false;
  await click(other, 'Save script •');
  await other.getByText("Nothing was changed: 'rule.sql' has been changed since it was loaded.").waitFor();
  assert.equal(saved('rule.sql'), `${rule}1`);
});

test('a request that gets no answer gives up', async (t) => {
  const { page } = await openEditor(t);
  await page.evaluate(() => {
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = (ms) => timeout(ms > 10_000 ? 50 : ms);
  });
  await page.route('**/api/queries', (route) => route.request().method() === 'GET' && route.continue());
  await editor(page).fill(rule);
  await click(page, 'Add query');
  await page.getByRole('status').getByText('The server does not answer. It may still carry this out.').waitFor();
});

test('a running query is replaced unasked only if the text began as it', async (t) => {
  const { page, server, dialogs } = await openEditor(t);
  await ask(server, 'POST', 'queries', { name: 'victim', language: 'sql', plan: rule });
  const refuse = async () => {
    dialogs.accept = false;
    await Promise.all([page.waitForEvent('dialog'), click(page, 'Replace query')]);
    await page.getByText('Nothing was changed.').waitFor();
    return dialogs.seen.splice(0);
  };
  const name = page.getByLabel('Query name');
  await name.fill('mine');
  await editor(page).fill(`${rule}1`);
  await click(page, 'Add query');
  await page.getByText('Added the query').waitFor();
  await editor(page).fill(`${rule}2`);
  await click(page, 'Replace query');
  await page.getByText('Replaced the query').waitFor();
  assert.deepEqual(dialogs.seen, []);

  await ask(server, 'PUT', 'queries/mine', { language: 'sql', plan: `${rule}3` });
  assert.match((await refuse()).join(), /“mine” is not the one that this text began as/);
  await name.fill('victim');
  assert.deepEqual(await refuse(), ['Replace the running query “victim”?']);
  await name.fill('');
  await editor(page).fill(`#QNAME victim\n${rule}4`);
  assert.deepEqual(await refuse(), ['Replace the running query “victim”?']);
  const planOf = async (query) => (await ask(server, 'GET', `queries/${query}`)).plan;
  assert.deepEqual([await planOf('victim'), await planOf('mine')], [rule, `${rule}3`]);
});

test('a stream is completed first after FROM, and a column in a condition', async (t) => {
  const { page } = await openEditor(t, `hosts = ${source}`);
  await editor(page).focus();
  for (const typed of ['SELECT * FROM ho', ' WHERE ho']) {
    await page.keyboard.type(typed);
    await page.getByRole('option', { name: /^hosts/ }).waitFor();
    await page.keyboard.press('Tab');
  }
  assert.equal(await textOf(page), 'SELECT * FROM hosts WHERE host');
});
