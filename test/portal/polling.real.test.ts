import { expect, it } from 'vitest';
import { gate, shellJob, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { browserNeeds } from './browser.js';
import { open, settled, shows, usePortal } from './visit.js';

describeWith(browserNeeds, "the portal's polling", () => {
  const ce = useCe();
  const visit = usePortal(ce);

  /** Under Playwright every tab is visible, so the page is only told that it is not. */
  const setHidden = (page, value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);

  it('a hidden tab asks nothing, and catches up once it is seen', async () => {
    const hidden = await visit('/jobs');
    await shows(hidden.locator('main'), /All 0.*No jobs yet/);
    await setHidden(hidden, true);
    const seen = await hidden.context().newPage();
    await open(seen, '/jobs');
    await settled(seen);
    const asked = [];
    hidden.on('request', (request) => asked.push(request.url()));
    await ce.run(shellJob('true', 'JobName = "meanwhile";'));
    await shows(seen.locator('tbody'), /meanwhile .* Done/);
    for (let round = 0; round < 2; round++) await seen.waitForRequest(/jobs\/counts/);
    expect(asked).toEqual([]);
    await setHidden(hidden, false);
    await shows(hidden.locator('tbody'), /meanwhile .* Done/);
  });

  it('an answer that breaks off is asked for again', async () => {
    const { wait, open: release } = gate();
    const page = await visit(`/jobs/${(await ce.submit(shellJob(wait))).id}`);
    await shows(page.locator('.page-head'), 'Running');
    // A route of Playwright's cannot fail after its headers.
    await page.evaluate(() => {
      const { fetch } = window;
      window.fetch = async (url, options) => {
        if (!url.endsWith('/details')) return fetch(url, options);
        window.fetch = fetch;
        window.hasBroken = true;
        return new Response(
          new ReadableStream({ pull: (body) => body.error(new TypeError('network error')) }),
        );
      };
    });
    await expect.poll(() => page.evaluate(() => window.hasBroken), { timeout: 60_000 }).toBe(true);
    release();
    await shows(page.locator('.page-head'), 'Done');
  });
});
