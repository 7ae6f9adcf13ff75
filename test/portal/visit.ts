// The portal in a browser, as one of a test CE's users.
import axe from 'axe-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { eventually } from '../support/ce.js';
import { launchBrowser, openPage } from './browser.js';

export const PHONE = { width: 360, height: 740 };

/**
 * Gives `visit(address, { user, ...contextOptions })`, which signs in by link unless `user` is null. A test fails if
 * any of its pages had one of `openPage`'s problems.
 */
export function usePortal(ce) {
  let browser;
  const visits = [];
  beforeAll(async () => void (browser = await launchBrowser()));
  afterEach(async () => {
    const over = visits.splice(0);
    for (const { context } of over) await context.close();
    expect(over.flatMap(({ problems }) => problems)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async (address, { user = 'alice', ...options } = {}) => {
    const visit = await openPage(browser, `https://${ce.address}`, options);
    visits.push(visit);
    const { page } = visit;
    if (user) {
      await page.goto(await linkFor(ce, user));
      await page.getByRole('navigation', { name: 'Sections' }).waitFor();
    }
    await open(page, address);
    return page;
  };
}

export const linkFor = async (ce, user) => (await ce.http('POST', '/portal/links', { user })).json.url;
export const open = (page, address) => page.goto(`/portal/#${address}`);

export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const editorOf = (page) => page.getByRole('textbox', { name: 'JDL' });
export const button = (within, name) => within.getByRole('button', { name, exact: true });

/** Waits until an element's text has this text or pattern. Runs of white space count as one blank. */
export const shows = (locator, text) =>
  eventually(
    async () => expect((await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ')).toMatch(text),
    60_000,
  );

export const counts = (locator, count) =>
  eventually(async () => expect(await locator.count()).toBe(count), 60_000);

export async function confirm(page, name) {
  await button(page, name).click();
  await button(page.getByRole('dialog'), name).click();
}

export async function download(page, link) {
  const [file] = await Promise.all([page.waitForEvent('download'), link.click()]);
  return { name: file.suggestedFilename(), path: await file.path() };
}

export async function settled(page) {
  await page.locator('h1').waitFor();
  await counts(page.locator('.loading, [aria-busy=true]'), 0);
  await page.evaluate(() => document.fonts.ready);
}

/** What axe finds against WCAG 2.2 AA and its own best practices. */
export async function barriersOf(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    window.axe.run({
      resultTypes: ['violations'],
      preload: false,
      rules: { 'target-size': { enabled: true } },
    }),
  );
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}: ${node.failureSummary}`),
  );
}

export const overhangOf = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
