import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, shellJob, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { browserNeeds } from './browser.js';
import { button, card, editorOf, open, shows, usePortal } from './visit.js';

const MiB = 2 ** 20;

describeWith(browserNeeds, "the portal's uploads", () => {
  const ce = useCe({ config: { sandbox: { quotaMiB: 64 } } });
  const visit = usePortal(ce);
  const named = async (name) => (await ce.http('GET', `/jobs?q=${name}`)).json.jobs;

  function saved(name, content) {
    const path = join(scratch(), name);
    writeFileSync(path, content);
    return path;
  }

  async function drafted(name, script, path) {
    const page = await visit('/submit');
    await editorOf(page).fill(shellJob(script, `JobName = "${name}"; InputSandbox = "in";`));
    if (path) await page.getByLabel('Add files').setInputFiles(path);
    return page;
  }

  /** As from a file manager. */
  async function drop(page, target, ...files) {
    const { x, y } = await target.boundingBox();
    const devtools = await page.context().newCDPSession(page);
    const drag = { x: x + 5, y: y + 5, data: { items: [], files, dragOperationsMask: 1 } };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await devtools.send('Input.dispatchDragEvent', { type, ...drag });
  }

  /** Gives the function that lets uploads go on. */
  async function holdUploads(page) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await page.route('**/input/*', (route) => released.then(() => route.continue()));
    return release;
  }

  async function outputOf(page) {
    await page.waitForURL(/#\/jobs\/CREAM/);
    return (await ce.finish({ id: page.url().split('/').at(-1) })).files.out;
  }

  it('a large file arrives whole, and a double click makes one job, to which Back does not add', async () => {
    const bytes = randomBytes(60 * MiB);
    const page = await drafted('large', 'md5sum in', saved('in', bytes));
    await button(page, 'Submit job').dblclick();
    expect(await outputOf(page)).toMatch(createHash('md5').update(bytes).digest('hex'));
    await page.goBack();
    await shows(card(page, 'Input files'), 'in 60 MiB');
    expect(await named('large')).toHaveLength(1);
  });

  it('files may be dropped anywhere, and a JDL that is dropped on the editor is opened', async () => {
    const page = await visit('/submit');
    const jdl = shellJob('cat a b c', 'InputSandbox = {"a", "b", "c"};');
    const ofNotepad = `\ufeff${jdl.replaceAll('\n', '\r\n')}`;
    await drop(page, page.getByText('or drop them'), saved('a', 'a'));
    await shows(card(page, 'Input files'), 'a Not in InputSandbox');
    await drop(page, page.locator('h1'), saved('b', 'b'));
    await drop(page, editorOf(page), saved('c', 'c'), saved('My.JDL', ofNotepad));
    await eventually(async () => expect(await editorOf(page).inputValue()).toBe(jdl));
    await button(page, 'Submit job').click();
    expect(await outputOf(page)).toBe('abc');
  });

  it('a folder, and a file that has changed since it was added, are named before a job is made', async () => {
    const page = await drafted('changed', 'cat in');
    const folder = join(scratch(), 'in');
    mkdirSync(folder);
    await drop(page, page.getByText('or drop them'), folder);
    await button(page, 'Submit job').click();
    await shows(page.getByRole('alert'), /"in" cannot be read.*folder/);

    const path = saved('in', 'old');
    await page.getByLabel('Add files').setInputFiles(path);
    await shows(card(page, 'Input files'), 'in 3 B');
    writeFileSync(path, 'new');
    utimesSync(path, 1e9, 1e9);
    await button(page, 'Submit job').click();
    await shows(page.getByRole('alert'), /"in" cannot be read.*add it again/);
    expect(await named('changed')).toEqual([]);

    await page.getByLabel('Add files').setInputFiles(path);
    await button(page, 'Submit job').click();
    expect(await outputOf(page)).toBe('new');
  });

  it('an upload is still shown after a visit to another page, and asks before its tab is left', async () => {
    const page = await drafted('patient', 'cat in', saved('in', 'once'));
    const mayLeave = () =>
      page.evaluate(() => dispatchEvent(new Event('beforeunload', { cancelable: true })));
    const release = await holdUploads(page);
    await button(page, 'Submit job').click();
    await shows(page.locator('main'), 'Uploading in');
    await open(page, '/jobs');
    await shows(page.locator('main'), /Uploading in.*patient/);
    expect(await mayLeave()).toBe(false);
    await page.goBack();
    await shows(card(page, 'Job description'), 'Uploading in');
    release();
    expect(await outputOf(page)).toBe('once');
    expect(await mayLeave()).toBe(true);
  });

  it('a file past the quota is told of on whichever page is open by then', async () => {
    const page = await drafted('too-large', 'true', saved('in', Buffer.alloc(65 * MiB)));
    const release = await holdUploads(page);
    await button(page, 'Submit job').click();
    await shows(page.locator('main'), 'Uploading in');
    await open(page, '/usage');
    await shows(page.locator('h1'), 'Usage');
    release();
    await shows(page.getByRole('alert'), /Not submitted .*64 MiB.*CREAM\d+ is cancelled/);
    await button(page, 'Dismiss').click();
    expect(await page.getByRole('alert').count()).toBe(0);
  });
});
