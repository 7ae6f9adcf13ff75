import { expect, it } from 'vitest';
import { eventually, shellJob, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { WORKFLOWS } from '../support/workflows.js';
import { browserNeeds } from './browser.js';
import { button, card, editorOf, open, shows, usePortal } from './visit.js';

describeWith(browserNeeds, "the portal's Submit page", () => {
  const ce = useCe({ config: { workflows: WORKFLOWS, sandbox: { quotaMiB: 1 } } });
  const visit = usePortal(ce);
  const file = (name, content) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
  const add = (page, ...files) => page.getByLabel('Add files').setInputFiles(files);
  const named = async (name) => (await ce.http('GET', `/jobs?q=${name}`)).json.jobs;

  async function outcomeOf(page) {
    await page.waitForURL(/#\/jobs\/CREAM/);
    return ce.finish({ id: page.url().split('/').at(-1) });
  }

  it('a job is written and submitted by keyboard alone', async () => {
    const page = await visit('/');
    async function tabTo(target) {
      await target.waitFor();
      for (
        let presses = 0;
        !(await target.evaluate((element) => element === document.activeElement));
        presses++
      ) {
        expect(presses).toBeLessThan(10);
        await page.keyboard.press('Tab');
      }
    }
    await tabTo(page.getByRole('link', { name: 'Submit' }));
    await page.keyboard.press('Enter');
    await tabTo(editorOf(page));
    await page.keyboard.press('Control+A');
    await page.keyboard.insertText(shellJob('echo typed'));
    await tabTo(button(page, 'Submit job'));
    await page.keyboard.press('Enter');
    expect((await outcomeOf(page)).files.out).toBe('typed\n');
  });

  it('mistakes are marked where they are, and lead the cursor there', async () => {
    const page = await visit('/submit');
    const jdl =
      'Executable = "/bin/true";\nGPUNumber = 1;\nJobName = "🧬"; GPUModel = "Tesla K80";\nStdOuput = "out";';
    await editorOf(page).fill(jdl);
    await shows(
      page.locator('.findings'),
      /Warning line 4:1 .*did you mean StdOutput.*Error line 3:27 .*it has Tesla K20m/,
    );
    expect(await page.locator('.editor mark').allTextContents()).toEqual(['"Tesla K80"', 'StdOuput']);
    await button(page, 'line 3:27').click();
    expect(await page.evaluate(() => document.activeElement.selectionStart)).toBe(jdl.indexOf('"Tesla'));
    await page.keyboard.press('Control+Enter');
    await shows(page.getByRole('alert'), /Not submitted GPUModel "Tesla K80"/);

    await editorOf(page).fill(jdl.replace('K80', 'K20m').replace('Ouput', 'Output'));
    await shows(page.locator('main'), 'This site can run it, in queue default');
    expect(await page.locator('.editor mark, .findings, [role=alert]').count()).toBe(0);
    await button(page, 'Show the script').click();
    await shows(card(page, 'Batch script').locator('pre'), /^#!.*\/bin\/true/);
  });

  it('the editor breaks long lines where its coloured copy does', async () => {
    const page = await visit('/submit', { viewport: { width: 500, height: 800 } });
    await editorOf(page).fill(`Arguments = "${'word\t '.repeat(90)}${'x'.repeat(300)}";\n`.repeat(4));
    const overflow = () => editorOf(page).evaluate((area) => area.scrollHeight - area.clientHeight);
    await eventually(async () => expect(await overflow()).toBe(0));
    expect((await editorOf(page).boundingBox()).height).toBeGreaterThan(1000);
  });

  it('files are asked for by name and pattern, and only those are uploaded', async () => {
    const page = await visit('/submit');
    await editorOf(page).fill(
      shellJob('cat "a #1.txt" *.pdb; ls *.log', 'InputSandbox = {"data/a #1.txt", "*.pdb"};'),
    );
    await shows(card(page, 'Input files'), /a #1\.txt Missing \*\.pdb Missing/);
    await button(page, 'Submit job').click();
    await shows(page.getByRole('alert'), 'Add the files that it needs: a #1.txt, *.pdb');
    await add(
      page,
      file('a #1.txt', 'a'),
      file('x.pdb', 'x'),
      file('y.pdb', 'y'),
      file('z.pdb', 'z'),
      file('spare.log', ''),
    );
    await button(page, 'Remove z.pdb').click();
    await shows(card(page, 'Input files'), 'spare.log Not in InputSandbox');
    await button(page, 'Submit job').click();
    expect((await outcomeOf(page)).files.out).toBe('axy');
  });

  it('a file that the CE refuses leaves no job waiting for it', async () => {
    const page = await visit('/submit');
    await editorOf(page).fill(shellJob('true', 'JobName = "too-big"; InputSandbox = "big";'));
    await add(page, file('big', Buffer.alloc(8 * 2 ** 20)));
    await button(page, 'Submit job').click();
    await shows(page.getByRole('alert'), /was not uploaded: .*1 MiB.*CREAM\d+ is cancelled/);
    expect(await named('too-big')).toMatchObject([{ state: 'CANCELLED' }]);
  });

  it('submitting again after a lost answer makes no second job', async () => {
    const page = await visit('/submit');
    await editorOf(page).fill(shellJob('true', 'JobName = "just-once";'));
    await page.route('**/api/v1/jobs', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, 'Submit job').click();
    await shows(page.getByRole('alert'), 'does not answer');
    const [first] = await named('just-once');
    await button(page, 'Submit job').click();
    expect((await outcomeOf(page)).id).toBe(first.id);
    expect(await named('just-once')).toHaveLength(1);
  });

  it('an example runs with the files that come with it', async () => {
    const page = await visit('/submit');
    await page.getByRole('combobox').selectOption('dag.jdl');
    await button(page, 'Load').click();
    await shows(page.locator('main'), /DAG of 3 nodes\. This site can run it.*darts\.sh/);
    await button(page, 'Submit job').click();
    expect((await outcomeOf(page)).files['estimate/pi.txt']).toMatch(/^3\.1/);
  });

  it("a workflow's nodes may be in files, saved as Windows saves them", async () => {
    const page = await visit('/submit');
    const windows = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const jdl = 'Type = "Collection";\nNodes = {[ NodeName = "one"; File = "nodes/one.jdl"; ]};';
    await page
      .getByLabel('Open a JDL file')
      .setInputFiles(file('all.jdl', Buffer.from('// caf\xe9', 'latin1')));
    await shows(page.getByRole('alert'), 'all.jdl is neither UTF-8 nor UTF-16');
    await page.getByLabel('Open a JDL file').setInputFiles(file('all.jdl', windows(jdl)));
    await shows(card(page, 'Input files'), 'nodes/one.jdl Missing');
    expect(await editorOf(page).inputValue()).toBe(jdl);
    await add(
      page,
      file('one.jdl', windows(shellJob('cat in.txt', 'InputSandbox = "data/in.txt";'))),
      file('in.txt', 'in'),
    );
    await button(page, 'Submit job').click();
    expect((await outcomeOf(page)).files['one/out']).toBe('in');
  });

  it('a copy of a job can be edited, and the draft lasts through a reload', async () => {
    const jdl = shellJob('echo again');
    const page = await visit(`/jobs/${(await ce.run(jdl)).id}`);
    await page.getByRole('link', { name: 'Edit a copy' }).click();
    await eventually(async () => expect(await editorOf(page).inputValue()).toBe(jdl));
    await editorOf(page).fill(`${jdl}// edited`);
    await open(page, '/jobs');
    await page.reload();
    await open(page, '/submit');
    expect(await editorOf(page).inputValue()).toBe(`${jdl}// edited`);
  });

  it('an administrator with no account is told why there is no editor', async () => {
    await shows((await visit('/submit', { user: 'ada' })).locator('main'), 'The site maps you to no account');
  });
});
