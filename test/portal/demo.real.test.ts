import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { eventually, shims } from '../support/ce.js';
import { CREMA } from '../support/cli.js';
import { describeWith } from '../support/needs.js';
import { browserNeeds, launchBrowser, openPage } from './browser.js';
import { button, card, open, shows } from './visit.js';

describeWith(browserNeeds, 'the link of crema demo --keep', () => {
  it('opens a portal that has the demo job, and runs the job that the editor starts with', async () => {
    const env = { PATH: shims({ 'nvidia-smi': 'exit 9' }) };
    const demo = spawn(process.execPath, [CREMA, 'demo', '--keep'], { env });
    const exited = once(demo, 'exit');
    onTestFinished(() => (demo.kill(), exited));
    let stdout = '';
    demo.stdout.on('data', (chunk) => (stdout += chunk));
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const link = await eventually(() => /(https:\S+link=\S+)\n/.exec(stdout)[1], 60_000);

    const { page, problems } = await openPage(browser, new URL(link).origin);
    await page.goto(link);
    await shows(page.locator('main'), /CREMA-DEMO.*Tesla K20m/);
    await open(page, '/jobs');
    await shows(page.locator('tbody'), /^CREAM\d+ Done Demo User/);
    await open(page, '/submit');
    await button(page, 'Submit job').click();
    await shows(card(page, 'Output').locator('pre'), /^GPU \d on /);
    expect(problems).toEqual([]);
  });
});
