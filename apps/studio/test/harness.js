// Starts the command and a headless browser, and finds things on the page.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { after } from 'node:test';
import playwright, { chromium } from 'playwright-core';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const nostos = path.resolve(process.env.NOSTOS ?? path.join(root, 'build/release/nostos'));

export const hostile = '<script>alert(1)</script><img src=x onerror=alert(2)><!--';
export const source =
  "CSVFILESOURCE({filename='-', schema=[['ts','StartTimestamp'], ['host','String'], ['v','Long']]})";

export const click = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
export const go = (page, view) => page.getByRole('navigation').getByRole('link', { name: view }).click();
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const chart = (scope, name) => scope.getByRole('img', { name });
export const editor = (page) => page.getByRole('textbox', { name: 'Plan' });
export const textOf = (page) =>
  editor(page).evaluate(({ children }) => [...children].map((line) => line.textContent).join('\n'));
export const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');
export const filesIn = (folder) =>
  Object.fromEntries(readdirSync(folder).map((n) => [n, readFileSync(path.join(folder, n), 'utf8')]));

export function newFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'nostos-studio-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a command that ends up as `nostos serve`, and waits for its link. */
export async function serve(test, command, flags, options = {}) {
  const child = spawn(command, flags, { stdio: ['pipe', 'ignore', 'pipe'], ...options });
  const exit = once(child, 'exit');
  test.after(() => child.kill('SIGKILL'));
  let messages = '';
  const link = await new Promise((resolve, reject) => {
    child.stderr.on('data', (data) => {
      const found = /Serving at (\S+)\n/.exec((messages += data));
      if (found) resolve(found[1]);
    });
    exit.then(() => reject(new Error(messages)));
  });
  const stop = async () => {
    child.kill('SIGTERM');
    assert.deepEqual(await exit, [0, null], messages);
  };
  return { link, stop, input: child.stdin };
}

/** Changes something behind the page's back. */
export async function ask({ link }, method, route, body) {
  const [address, token] = link.split('#token=');
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${address}api/${route}`, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text);
}

/** The `files` go into its data directory. */
export async function serveStandardInput(test, plan, { files = {}, flags = [] } = {}) {
  const folder = newFolder();
  writeFileSync(path.join(folder, 'plan.pql'), plan);
  mkdirSync(path.join(folder, 'data'));
  for (const name in files) writeFileSync(path.join(folder, 'data', name), files[name]);
  const command = ['serve', 'plan.pql', '--port', '0', '--data-dir', 'data', ...flags];
  return { folder, ...(await serve(test, nostos, command, { cwd: folder })) };
}

const programAt = (name) => execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
const launchers = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? programAt('chromium'),
      args: ['--disable-gpu', '--disable-quic'],
    }),
  // Debian's Firefox lacks Playwright's patches, and is driven over WebDriver BiDi.
  firefox: () => playwright._bidiFirefox.launch({ executablePath: programAt('firefox-esr') }),
};
const browsers = new Map();
after(() => Promise.all([...browsers.values()].map((browser) => browser.close())));

/**
 * `problems` collects script errors, alerts, and requests to anything but the page's own origin. `dialogs` has the
 * questions that were asked, and the answer to give.
 */
export async function openPage(test, link, { browser = 'chromium', ...options } = {}) {
  if (!browsers.has(browser)) browsers.set(browser, await launchers[browser]());
  const context = await browsers.get(browser).newContext({ viewport: { width: 1360, height: 900 }, ...options });
  test.after(() => context.close());
  context.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 120_000));
  const problems = [];
  const dialogs = { accept: true, seen: [] };
  const newTab = async (address = link) => {
    const page = await context.newPage();
    page.on('pageerror', (error) => problems.push(error.stack));
    page.on('dialog', (dialog) => {
      (dialog.type() === 'confirm' ? dialogs.seen : problems).push(dialog.message());
      return dialogs.accept ? dialog.accept() : dialog.dismiss();
    });
    page.on('request', (request) => {
      const url = new URL(request.url());
      if (url.protocol !== 'data:' && url.origin !== new URL(link).origin) problems.push(`a request to ${url}`);
    });
    await page.goto(address);
    return page;
  };
  return { page: await newTab(), problems, dialogs, newTab };
}
