import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { dag, nodesOf, sweep, WORKFLOWS } from '../support/workflows.js';
import { browserNeeds } from './browser.js';
import {
  barriersOf,
  button,
  card,
  confirm,
  counts,
  download,
  open,
  overhangOf,
  PHONE,
  shows,
  usePortal,
} from './visit.js';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';

describeWith(browserNeeds, "the portal's pages of jobs", () => {
  const ce = useCe({ config: { workflows: WORKFLOWS } });
  const visit = usePortal(ce);
  const rowsOf = (page) => page.locator('tbody tr');
  const stateOf = (page) => page.locator('.page-head .badge');

  it('an empty list says how to submit, and then shows a job as it goes through its states', async () => {
    const page = await visit('/jobs');
    await shows(page.locator('main'), /No jobs yet.*crema submit/);
    const { wait, open: release } = gate();
    await ce.submit(shellJob(wait, 'JobName = "first";'));
    await shows(rowsOf(page), /^first CREAM\d+ Running/);
    release();
    await shows(rowsOf(page), /^first CREAM\d+ Done/);
    await shows(page.getByRole('group', { name: 'State' }), 'All 1 Waiting 0 Running 0 Done 1 Failed 0');
  });

  it('search, state and page are in the address, and last through a reload and the Back button', async () => {
    const jobs = Array.from({ length: 60 }, (_, index) => ({
      jdl: shellJob('true', `JobName = "paged ${index}";`),
      autoStart: false,
    }));
    await ce.http('POST', '/jobs/bulk', { json: { jobs } });
    await ce.run(shellJob('true', 'JobName = "another";'));
    const page = await visit('/jobs');
    await page.getByRole('searchbox').pressSequentially('paged');
    await shows(page.getByRole('navigation', { name: 'Pages' }), '1 to 50 of 60');
    await page.getByRole('link', { name: 'Older' }).click();
    await page.reload();
    await shows(page.getByRole('navigation', { name: 'Pages' }), '51 to 60 of 60');
    expect(await page.getByRole('searchbox').inputValue()).toBe('paged');
    await page.getByRole('button', { name: /^Done/ }).click();
    await shows(page.locator('main'), 'No job matches');
    expect(page.url()).toMatch(/#\/jobs\?q=paged&state=done$/);
    await page.goBack();
    await counts(rowsOf(page), 10);
    await page.getByRole('link', { name: 'Newer' }).click();
    await counts(rowsOf(page), 50);
  });

  it("a user finds no other's job, and an administrator sees whose each is", async () => {
    const { id } = await ce.run(shellJob('true', 'JobName = "of-bob";'), { user: 'bob' });
    await shows((await visit(`/jobs/${id}`)).locator('main'), 'There is no such job');
    await shows(rowsOf(await visit('/jobs?q=of-bob', { user: 'ada' })), /^of-bob .* Bob /);
  });

  it("a job's output comes as it is printed, and its end brings its timeline, files and GPU time", async () => {
    const { wait, open: release } = gate();
    const script = `printf '10%%\\r\\033[1m90%%\\033[0m\\n'; echo oops >&2; ${wait}; echo later; exit 3`;
    const jdl = shellJob(script, 'GPUNumber = 2;');
    const { id } = await ce.submit(jdl);
    const page = await visit(`/jobs/${id}`);
    await shows(card(page, 'Live output').locator('pre'), /^90% ?$/);
    await shows(card(page, 'Details'), /Asked .*2 GPUs/);
    release();
    await shows(card(page, 'Output').locator('pre'), '90% later');
    await shows(stateOf(page), 'Done, exit 3');
    await shows(card(page, 'Timeline'), /Accepted.*Payload began.*Ended, exit code 3/);
    await shows(card(page, 'GPU use'), /not measured\. Allocated \d/);
    expect(await card(page, 'JDL').locator('pre').textContent()).toBe(jdl);
    await button(page, 'stderr').click();
    await shows(card(page, 'Output').locator('pre'), /^oops/);
    const file = await download(page, card(page, 'Downloads').getByRole('link', { name: 'err' }));
    expect(readFileSync(file.path, 'utf8')).toBe('oops\n');
  });

  it('of a long log the end is shown, and the whole is a download', async () => {
    const { id, files } = await ce.run(shellJob('seq 300000'));
    const page = await visit(`/jobs/${id}`);
    await shows(card(page, 'Output').locator('.note'), 'These are the last 128 KiB');
    const text = await card(page, 'Output').locator('pre').textContent();
    expect(text.length).toBeLessThanOrEqual(128 * 1024);
    expect(files.out.endsWith(`\n${text}`)).toBe(true);
    const file = await download(page, page.getByRole('link', { name: 'Download stdout' }));
    expect(readFileSync(file.path, 'utf8') === files.out).toBe(true);
  });

  it('half a character is shown at neither end of a log', async () => {
    const { wait, open: release } = gate();
    const script = `yes € | head -n 50000 | tr -d '\\n'; printf 'ab\\342\\202'; ${wait}; printf '\\254'`;
    const page = await visit(`/jobs/${(await ce.submit(shellJob(script))).id}`);
    const ends = async () => (await page.locator('.terminal').textContent()).replace(/€{2,}/, '…');
    await eventually(async () => expect(await ends()).toBe('…ab'));
    release();
    await eventually(async () => expect(await ends()).toBe('…ab€'));
  });

  it('a job that waits says why, and is cancelled only once that is confirmed', async () => {
    const holder = await ce.submit(shellJob('sleep 300', 'GPUNumber = 2;'));
    await ce.reaches(holder, 'REALLY-RUNNING');
    const job = await ce.submit(shellJob('true', 'GPUNumber = 1;'));
    const page = await visit(`/jobs/${job.id}`);
    const { reason } = await ce.reaches(job, 'IDLE');
    await shows(page.locator('.notice'), new RegExp(`^Why it waits ${reason}`, 'i'));
    await button(page, 'Cancel job').click();
    expect(await barriersOf(page)).toEqual([]);
    await page.keyboard.press('Escape');
    await button(page, 'Suspend').click();
    await shows(stateOf(page), 'Held');
    await button(page, 'Resume').click();
    await shows(stateOf(page), 'Queued');
    await confirm(page, 'Cancel job');
    await shows(stateOf(page), 'Cancelled');
    await ce.reaches(job, 'CANCELLED');
    await ce.client().cancel(holder.id);
  });

  it('names, output and files stay text, and break no layout', async () => {
    const name = MARKUP + 'W'.repeat(150);
    const more = `JobName = "${name}"; OutputSandbox = {"<b>é #1.html"};`;
    const { id } = await ce.run(shellJob(`echo '${MARKUP}' | tee '<b>é #1.html'`, more));
    const page = await visit('/jobs?q=onerror', { viewport: PHONE });
    await shows(rowsOf(page), name);
    expect(await overhangOf(page)).toBe(0);
    await page.getByRole('link', { name }).click();
    await shows(card(page, 'Output').locator('pre'), MARKUP);
    expect(await page.locator('h1').textContent()).toBe(name);
    const file = await download(page, card(page, 'Downloads').getByRole('link', { name: '<b>é #1.html' }));
    expect(readFileSync(file.path, 'utf8')).toBe(`${MARKUP}\n`);
    expect(page.url()).toMatch(new RegExp(`#/jobs/${id}$`));
    expect(await page.locator('main :is(img, script)').count()).toBe(0);
    expect(await overhangOf(page)).toBe(0);
  });

  it('a DAG is a live graph that leads to its nodes, and its failed nodes can be run again', async () => {
    const [first, second] = [gate(), gate()];
    const flaky = second.wait.replace(/until (.*?);.*/, '$1');
    const job = await ce.submit(
      dag(
        { split: first.wait, left: 'true', right: flaky, merge: 'true' },
        '{split, {left, right}}, {{left, right}, merge}',
      ),
    );
    const page = await visit(`/jobs/${job.id}`);
    const boxes = page.locator('.graph').getByRole('link');
    const box = (name) => boxes.filter({ hasText: name });
    await shows(box('split'), 'Running');
    const [split, left, right, merge] = await Promise.all(
      ['split', 'left', 'right', 'merge'].map((name) => box(name).boundingBox()),
    );
    expect([split.x < left.x, left.x === right.x, right.x < merge.x]).toEqual([true, true, true]);
    first.open();
    await shows(box('merge'), 'Aborted');
    await shows(stateOf(page), 'Failed');
    second.open();
    await button(page, 'Resubmit failed nodes').click();
    await shows(box('merge'), 'Done');
    await box('right').click();
    await shows(page.locator('.page-head'), `right Done ${(await nodesOf(ce, job)).right.id}`);
    await card(page, 'Details').getByRole('link', { name: job.id }).click();
    await shows(card(page, 'Downloads'), 'merge/out');
  });

  it('a schedule shows its runs as they come, with their files', async () => {
    const job = await ce.submit(shellJob('echo tick', 'Schedule = "*/3 * * * * *";'));
    const page = await visit(`/jobs/${job.id}`);
    await shows(page.locator('main'), /Schedule of \d+ runs?.*Run_1 Done.*Downloads.*Run_1\/out.*Next run/);
    await confirm(page, 'Cancel job');
    await shows(stateOf(page), 'Cancelled');
  });

  it("the files of a schedule's runs are listed though none succeeds", async () => {
    const { wait, open: release } = gate();
    const job = await ce.submit(shellJob(`${wait}; exit 1`, 'Schedule = "*/3 * * * * *";'));
    const page = await visit(`/jobs/${job.id}`);
    await shows(card(page, 'Downloads'), 'No files');
    release();
    await shows(card(page, 'Downloads'), 'Run_1/err');
    await ce.client().cancel(job.id);
  });

  it('a sweep is one row of the list, and a map in which any node can be found', async () => {
    const job = await ce.submit(sweep(1200, 'sleep 300', 'JobName = "scan"; Max_Running_Nodes = 1;'));
    const page = await visit('/jobs');
    await shows(rowsOf(page).first(), /^scan .*Sweep .*0 of 1,200 succeeded/);
    await open(page, `/jobs/${job.id}`);
    await page.getByRole('searchbox').fill('node_1199');
    await shows(rowsOf(page), /^Node_1199 Registered/);
    await page.getByRole('img', { name: '1,200 nodes' }).click({ position: { x: 2, y: 2 } });
    await page.waitForURL(new RegExp((await nodesOf(ce, job)).Node_0.id));
    await ce.client().cancel(job.id);
  });
});
