import { beforeAll, expect, it } from 'vitest';
import { useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { sweep, WORKFLOWS } from '../support/workflows.js';
import { browserNeeds } from './browser.js';
import { shows, usePortal } from './visit.js';

const MAX_ELEMENTS = 1500;

describeWith(browserNeeds, 'the portal with 100,000 jobs', () => {
  const ce = useCe({ config: { workflows: WORKFLOWS } });
  const visit = usePortal(ce);
  const sweeps = [];
  beforeAll(async () => {
    for (let number = 0; number < 10; number++)
      sweeps.push(
        await ce.submit(sweep(10_000, 'sleep 900', `JobName = "scan${number}"; Max_Running_Nodes = 1;`)),
      );
  });

  it('lists, searches and draws them with few elements', async () => {
    const page = await visit('/jobs?nodes=yes');
    await shows(page.getByRole('navigation', { name: 'Pages' }), '1 to 50 of 100,010');
    expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS);

    await page.getByRole('searchbox').fill(sweeps[0].id);
    await page.getByRole('link', { name: 'scan0', exact: true }).click();
    await page.getByRole('img', { name: '10,000 nodes' }).waitFor();
    expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS);

    await page.getByRole('searchbox').fill('Node_9999');
    await shows(page.locator('tbody'), /^Node_9999 Registered/);
  });
});
