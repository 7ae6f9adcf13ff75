// Every page with example data, in both themes and on a phone. With CREMA_PICTURES set to a folder, it saves them there.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeWith } from '../support/needs.js';
import { slurmNeeds } from '../support/slurm.js';
import { browserNeeds } from './browser.js';
import { useExampleSite } from './example-site.js';
import { barriersOf, button, card, overhangOf, PHONE, settled, shows, usePortal } from './visit.js';

const PICTURES = process.env.CREMA_PICTURES;
const MISTAKEN = `# Equilibrate on two GPUs
[
  JobName = "lysozyme";
  Executable = "md.sh";
  InputSandbox = {"md.sh", "*.tpr"};
  StdOuput = "md.log";
  GPUNumber = 2;
  GPUModel = "Tesla K80";
]`;

describeWith({ ...slurmNeeds, ...browserNeeds }, 'the looks of the portal', () => {
  const { ce, jobs } = useExampleSite();
  const visit = usePortal(ce);
  const job = (name) => () => `/jobs/${jobs[name].id}`;

  /** `text` is what it must show, after `act` if there is one. */
  const PAGES = {
    site: { address: () => '/', text: /33 nodes, 3 down · 67 jobs running, 31 waiting.*Nodes.*amp01/ },
    'large-site': {
      address: () => '/',
      async act(page) {
        const { nodes } = (await ce.http('GET', '/site/nodes')).json;
        const many = Array.from({ length: 2000 }, (_, index) => ({
          ...nodes[(index ** 3 % 1999) % nodes.length],
          name: `n${index}`,
        }));
        await page.route('**/site/nodes', (route) => route.fulfill({ json: { nodes: many } }));
        await page.reload();
      },
      text: /2,000 nodes, a square each/,
    },
    jobs: { address: () => '/jobs', text: /virtual screening.*lysozyme production/ },
    running: { address: job('running'), text: /Live output.*33,876 atoms/ },
    done: { address: job('done'), text: /md\.edr.*86% busy/ },
    waiting: { address: job('waiting'), text: /Why it waits.*Resources/ },
    failed: { address: job('failed'), text: /Why it failed.*refine/ },
    dag: { address: job('graph'), text: /DAG of 19 nodes.*dock_3 Done, exit 2.*score_0 \+11/ },
    sweep: { address: job('scan'), text: /Sweep of 400 nodes.*Node_4 Done, exit 1/ },
    submit: {
      address: () => '/submit',
      act: (page) => page.getByRole('textbox', { name: 'JDL' }).fill(MISTAKEN),
      text: /did you mean StdOutput.*not offered/,
    },
    script: {
      address: () => '/submit?script=yes',
      async act(page) {
        await card(page, 'Start from an example').getByRole('combobox').selectOption('disvis.jdl');
        await button(page, 'Load').click();
      },
      text: /#SBATCH.*gpu.*:2.*restraints\.dat/,
    },
    usage: { address: () => '/usage', text: /By VO.*bio\.example\.org.*H100.*Pilot factory/ },
    admin: { address: () => '/admin', text: /Batch system.*Send now.*Retired factory/ },
    'sign-in': { address: () => '/', user: null, text: /crema portal -r localhost/ },
  };

  it('the check for barriers finds faint text', async () => {
    const page = await visit('/', { user: null });
    await page.locator('h1').evaluate((heading) => (heading.style.color = '#ddd'));
    expect(await barriersOf(page)).toEqual([expect.stringMatching(/^color-contrast: <h1/)]);
  });

  it.for(Object.keys(PAGES))('%s has no barrier in either theme, and fits a phone', async (name) => {
    const { address, user = 'ada', act, text } = PAGES[name];
    const page = await visit(address(), { user });
    await act?.(page);
    await shows(page.locator('main'), text);
    const barriers = [];
    async function look(view) {
      await settled(page);
      if (PICTURES) await page.screenshot({ path: join(PICTURES, `${name}-${view}.png`), fullPage: true });
      barriers.push(...(await barriersOf(page)).map((barrier) => `${view}: ${barrier}`));
      expect(await overhangOf(page)).toBe(0);
    }
    await look('light');
    if (PICTURES && name === 'site') {
      await page.setViewportSize({ width: 1360, height: 1032 });
      await page.screenshot({ path: join(PICTURES, 'readme.png') });
    }
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.locator('html[data-theme=dark]').waitFor();
    await look('dark');
    await page.emulateMedia({ colorScheme: 'light' });
    await page.setViewportSize(PHONE);
    await page.locator('html[data-theme=light]').waitFor();
    await look('phone');
    expect(barriers).toEqual([]);
  });
});
