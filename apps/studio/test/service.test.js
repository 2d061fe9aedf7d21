// What the studio says about the server itself: its token, silences, restarts, and the graph.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { click, go, newFolder, nostos, openPage, region, serve, serveStandardInput, source } from './harness.js';

test('a server that needs the token for reading shows nothing until it is given', async (t) => {
  const server = await serveStandardInput(t, `feed = ${source}`, { flags: ['--host', '0.0.0.0'] });
  const [address, token] = server.link.split('#token=');
  const { page } = await openPage(t, address);
  await page.getByLabel('Token').fill('wrong');
  await click(page, 'Unlock');
  await page.getByText('That token does not fit.').waitFor();
  const asked = page.waitForRequest((request) => request.headers().authorization?.endsWith(token));
  await page.route('**/api/session', () => undefined);
  await page.getByLabel('Token').fill(token);
  await click(page, 'Unlock');
  await asked;
  assert.equal(await page.getByText('does not fit').count(), 0);
  await page.unrouteAll();
  await page.reload();
  await region(page, 'feed').waitFor();
});

test('a silent source is named, with the busiest operator, and every view fits a phone', async (t) => {
  const long = 'a_name_that_is_far_longer_than_a_phone_is_wide_and_has_no_space_in_it';
  const quiet = "CSVFILESOURCE({filename='data/quiet.csv', follow=true, schema=[['ts','StartTimestamp']]})";
  const plan = `feed = ${source}\nquiet = ${quiet}\n${long} = UNION(PROJECT({attributes=['ts']}, feed), quiet)
    #PARSER SQL\nCREATE ALERT ${long}_too ON feed PER host FIRE WHEN v > 0`;
  const server = await serveStandardInput(t, plan, { files: { 'quiet.csv': '' } });
  server.input.write('1,a,1\n2,a,1\n');
  const { page, problems } = await openPage(t, server.link, { viewport: { width: 360, height: 740 } });
  await go(page, 'Queries');
  await region(page, 'Query plan')
    .getByText(/^(feed|quiet) silent for \d+ s$/)
    .waitFor();
  await go(page, 'Graph');
  await page.getByRole('button', { name: /the busiest$/ }).waitFor();
  await page.getByRole('button', { name: /^CSVFILESOURCE quiet, holds time back/ }).focus();
  await page.getByRole('complementary').getByText("filename='").waitFor();
  for (const view of ['Dashboard', 'Alerts', 'Queries', 'Editor', 'Graph', 'Latency']) {
    await go(page, view);
    await page.locator(`[aria-current]:has-text("${view}")`).waitFor();
    await page.locator('.card').first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
  assert.deepEqual(problems, []);
});

test("after a restart the graph follows a join's swapped inputs, and a panel says where its rows went", async (t) => {
  const folder = newFolder();
  writeFileSync(path.join(folder, 'in.csv'), '1,a,1\n');
  const start = (inputs, port) => {
    const plan = `feed = ${source.replace("'-'", "'in.csv'")}\nlive = ${source}
      pairs = JOIN({predicate='feed.v = live.v'}, ${inputs})\ncopy = SELECT({predicate='v > 0'}, feed)`;
    writeFileSync(path.join(folder, 'plan.pql'), plan);
    return serve(t, nostos, ['serve', 'plan.pql', '--port', port, '--state-dir', 'state'], { cwd: folder });
  };
  const first = await start('feed, live', '0');
  const { page, problems } = await openPage(t, first.link);
  await region(page, 'copy').getByText('1 row, ended.').waitFor();
  await go(page, 'Graph');
  await page.getByRole('button', { name: /^JOIN pairs/ }).waitFor();
  await first.stop();
  await page.getByRole('alert').waitFor();
  await start('live, feed', new URL(first.link).port);
  await page.getByRole('alert').waitFor({ state: 'detached' });
  await page.waitForResponse('**/api/graph');
  await page.getByRole('button', { name: /^JOIN pairs/ }).click();
  await go(page, 'Dashboard');
  await region(page, 'copy').getByText('No rows since the server restarted').waitFor();
  assert.deepEqual(problems, []);
});
