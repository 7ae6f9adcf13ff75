import { mkdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { at, record } from '../accounting/records.js';
import { shellJob, shims, TestCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { PublishingCe } from '../support/publishing.js';
import { browserNeeds } from './browser.js';
import {
  barriersOf,
  button,
  card,
  confirm,
  counts,
  download,
  linkFor,
  open,
  shows,
  usePortal,
} from './visit.js';

describeWith(browserNeeds, "the portal's pages of the site", () => {
  const ce = new PublishingCe();
  beforeAll(async () => {
    mkdirSync(ce.spool);
    await ce.publishing({}, { retention: { usageDays: 36_500 } });
    await ce.start();
  });
  afterAll(() => ce.dispose());
  const visit = usePortal(ce);

  it('a new site greets an ordinary user on every page, with nothing refused', async () => {
    const page = await visit('/', { user: 'bob' });
    const greetings = {
      '/': /2 free of 2.*localhost/,
      '/jobs': /Your jobs.*No jobs yet/,
      '/submit': /This site can run it.*hello-gpu\.jdl/,
      '/usage': /Your GPU hours.*No usage in this period/,
    };
    for (const [address, greeting] of Object.entries(greetings)) {
      await open(page, address);
      await shows(page.locator('main'), greeting);
      expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
    }
  });

  it('Site follows the GPUs as a job takes one', async () => {
    const page = await visit('/');
    const model = page.locator('.model', { hasText: 'Tesla K20m' });
    await shows(model, '2 free of 2 0 used 0 down');
    const { id } = await ce.submit(shellJob('sleep 300', 'GPUNumber = 1;'));
    await shows(model, '1 free of 2 1 used 0 down');
    await shows(card(page, 'Queues'), /default 1 running, 0 waiting.*Tesla K20m 1 used 1 free/);
    await page.reload();
    await card(page, 'Nodes')
      .getByRole('img', { name: /1 of 2 Tesla K20m/ })
      .waitFor();
    await button(page, 'Hour').click();
    await card(page, 'The queue over time').getByText('Show as a table').click();
    await shows(card(page, 'The queue over time').getByRole('table'), /GPUs down .*\d/);
    await page.getByRole('searchbox').fill('no-such-node');
    await shows(card(page, 'Nodes'), 'No node matches');
    await ce.client().cancel(id);
  });

  it('Usage sums hours by month, VO, model and user, as the CSV does, and calls nothing unmeasured idle', async () => {
    const held = (id, day, vo, model, hours, busyHours) => {
      const use =
        busyHours === undefined ? undefined : { source: 'epilog', devices: 2, busySeconds: busyHours * 3600 };
      const accelerators = [{ type: 'GPU', model, count: 2, allocatedSeconds: hours * 3600, use }];
      return record({ id, vo, startTime: at(day) - 3600, endTime: at(day), accelerators });
    };
    await ce.seal([
      held('a', '2025-01-10', 'enmr.eu', 'A100', 100, 75),
      held('b', '2025-03-10', 'enmr.eu', 'A100', 50, 0),
      held('c', '2025-03-11', 'atlas', 'T4', 30),
    ]);
    const page = await visit('/usage?from=2025-01-01&to=2025-12-31', { user: 'ada' });
    await shows(page.locator('.stats'), /allocated 180 .*busy 75 of 150 measured .*efficiency 50%/);
    await shows(card(page, 'By month'), 'March 2025 0 busy 50 idle 30 not measured');
    await page.getByText('Show as a table').click();
    await shows(card(page, 'By month').locator('tbody'), 'January 2025 1 100 75 75% March 2025 2 80 0 0%');
    await shows(card(page, 'By VO').locator('tbody'), 'enmr.eu 150 75 50% atlas 30 – –');
    await shows(card(page, 'By GPU model').locator('tbody'), 'A100 150 75 50% T4 30');
    await shows(card(page, 'By user').locator('tbody'), 'Alice Tester 180 75');
    await shows(card(page, 'Idle jobs').locator('tbody'), /^CREAM000000001 Alice Tester 50 0%$/);

    const file = await download(page, page.getByRole('link', { name: 'CSV, by VO' }));
    const csv = await ce.http('GET', '/usage?by=vo&from=2025-01-01&to=2025-12-31&format=csv', {
      user: 'ada',
    });
    expect([file.name, readFileSync(file.path, 'utf8')]).toEqual(['usage-by-vo.csv', csv.text]);

    await page.getByLabel('From').fill('2025-06-01');
    await shows(page.locator('main'), 'No usage in this period');
    await page.getByLabel('To', { exact: true }).fill('2025-02-01');
    await shows(page.getByRole('alert'), '`from` is after `to`');
    expect(await barriersOf(page)).toEqual([]);
  });

  it('the bar of a lone month is named on the axis', async () => {
    await ce.seal([record({ id: 'lone', startTime: at('2024-06-10') - 3600, endTime: at('2024-06-10') })]);
    const page = await visit('/jobs', { user: 'ada' });
    await page.evaluate(() => {
      window.drawn = [];
      CanvasRenderingContext2D.prototype.fillText = (text) => window.drawn.push(text);
    });
    await open(page, '/usage?from=2024-01-01&to=2024-12-31');
    await expect.poll(() => page.evaluate(() => window.drawn), { timeout: 30_000 }).toContain('Jun');
  });

  it('an administrator drains, bans, and sends the outbox', async () => {
    await ce.seal([record({ id: 'to-send' })]);
    const page = await visit('/admin', { user: 'ada' });
    await shows(card(page, 'Health'), /Batch system .* OK Disk/);

    await confirm(page, 'Drain');
    await shows(card(page, 'Submission'), 'refuses new jobs');
    await expect(ce.submit(shellJob('true'))).rejects.toMatchObject({ code: 'not-accepting' });
    await button(page, 'Undrain').click();
    await shows(card(page, 'Submission'), 'takes new jobs');

    const statusOfBob = async () => (await ce.http('GET', '/whoami', { user: 'bob' })).status;
    await page.getByLabel('Whom').fill(ce.pki.users.ada.dn);
    await confirm(page, 'Ban');
    await card(page, 'Bans').getByRole('alert').waitFor();
    await page.getByLabel('Whom').fill(ce.pki.users.bob.dn);
    await page.getByLabel('Reason').fill('<b>mining</b>');
    await confirm(page, 'Ban');
    await shows(card(page, 'Bans').locator('tbody'), 'CN=Bob <b>mining</b> Ada');
    expect(await statusOfBob()).toBe(403);
    await page.getByRole('button', { name: /^Lift/ }).click();
    await shows(card(page, 'Bans'), 'Nobody is banned');
    expect(await statusOfBob()).toBe(200);

    await shows(card(page, 'Accounting outbox'), /Waiting [1-9]/);
    await button(page, 'Send now').click();
    await shows(card(page, 'Accounting outbox'), /Sent [1-9].*Waiting 0 records/);
  });

  it('a record that is held back is listed with its remedy', async () => {
    await ce.seal([record({ id: 'unscored', benchmark: undefined })]);
    const page = await visit('/admin', { user: 'ada' });
    await button(page, 'Send now').click();
    await shows(card(page, 'Accounting outbox'), /Waiting 1 record .*Held back Why CREAM\d+ .*pastBenchmark/);
    expect(await barriersOf(page)).toEqual([]);
  });

  it('others have no Administration, and are told so at its address', async () => {
    const page = await visit('/admin');
    await shows(page.getByRole('alert'), /Only this site's users.admins/);
    expect(await page.getByRole('link', { name: 'Administration' }).count()).toBe(0);
    await open(page, '/nowhere');
    await shows(page.locator('h1'), 'No such page');
  });

  it('the theme follows the system until it is chosen, and then lasts', async () => {
    const page = await visit('/', { colorScheme: 'dark' });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await background();
    await button(page, 'Switch to the light theme').click();
    await page.reload();
    await button(page, 'Switch to the dark theme').waitFor();
    expect(await background()).not.toBe(dark);
  });

  it('a sign-in that has ended says so, and a new link in another tab brings the page back', async () => {
    const page = await visit('/jobs?state=failed');
    await ce.http('DELETE', '/portal/links');
    await shows(page.getByRole('alert'), /sign-in has ended; run crema portal/);
    const [tab, link] = [await page.context().newPage(), await linkFor(ce, 'alice')];
    await tab.goto(link);
    await shows(page.locator('h1'), 'Jobs');
    expect(page.url()).toMatch(/#\/jobs\?state=failed$/);

    await tab.goto(link);
    await shows(tab.getByRole('alert'), /signed in as Alice This link has been used/);
    await button(tab, 'Sign out').click();
    await shows(page.locator('h1'), 'Sign in');
    await shows(tab.locator('h1'), 'Sign in');
  });

  it('while the CE is away a page keeps what it had and says so, and carries on afterwards', async () => {
    const page = await visit('/');
    await shows(card(page, 'Queues'), 'default');
    await page.context().setOffline(true);
    await shows(page.getByRole('alert'), 'The CE does not answer');
    await shows(card(page, 'Queues'), 'default');
    expect(await barriersOf(page)).toEqual([]);
    await page.getByRole('link', { name: 'Usage' }).click();
    await shows(page.locator('main'), 'Waiting for the CE');
    await page.context().setOffline(false);
    await counts(page.getByRole('alert'), 0);
    await counts(page.getByText('Waiting for the CE'), 0);
    await open(page, '/');

    await ce.stop();
    await shows(page.getByRole('alert'), 'The CE does not answer');
    await ce.start();
    await shows(page.locator('main'), /Sign in.*run crema portal/);
  });
});

describeWith(browserNeeds, 'the portal of a CE that has never reached its batch system', () => {
  const ce = new TestCe();
  beforeAll(async () => {
    const down = 'echo "Unable to contact slurm controller" >&2; exit 1';
    const commands = ['sinfo', 'squeue', 'scontrol', 'sacct', 'sbatch', 'scancel'];
    const PATH = shims(Object.fromEntries(commands.map((name) => [name, down])));
    await ce.configure({ config: { lrms: { type: 'slurm' } }, env: { PATH } });
    await ce.start();
  });
  afterAll(() => ce.dispose());
  const visit = usePortal(ce);

  it('says why, and shows no figures', async () => {
    const page = await visit('/', { user: 'ada' });
    await shows(page.getByRole('alert'), /Unable to contact slurm controller/);
    expect(await page.locator('main').innerText()).not.toMatch(/free of|0 nodes|figures are old/);
    await open(page, '/admin');
    await shows(card(page, 'Health'), /Batch system .*Unable to contact/);
  });
});
