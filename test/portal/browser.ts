// Debian's Chromium, driven by Playwright.
import { chromium } from 'playwright-core';

const CHROMIUM = '/usr/bin/chromium';
export const browserNeeds = { files: [CHROMIUM] };

/** The browser resolves no name but localhost, and does not call its makers. */
export const launchBrowser = (args = []) =>
  chromium.launch({
    executablePath: CHROMIUM,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-gpu',
      '--no-pings',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
      ...args,
    ],
  });

/**
 * A page in a fresh profile. `problems` gathers what no page may cause: exceptions, errors on the console (breaches
 * of the content security policy among them), dialogs, and requests to any origin but `origin`. A refusal by the CE
 * is none.
 */
export async function openPage(browser, origin, options = {}) {
  const context = await browser.newContext({
    baseURL: origin,
    ignoreHTTPSErrors: true,
    viewport: { width: 1360, height: 900 },
    locale: 'en-GB',
    timezoneId: 'UTC',
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(45_000);
  const page = await context.newPage();
  const problems = [];
  page.on('pageerror', (error) => problems.push(`exception: ${error.stack}`));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      problems.push(`console: ${message.text()}`);
  });
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) problems.push(`request: ${request.url()}`);
  });
  return { page, context, problems };
}
