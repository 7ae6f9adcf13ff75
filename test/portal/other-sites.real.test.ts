// Chromium keeps the cookie and labels each request itself. A client certificate is presented for it by Playwright.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { newCertificate, Rig, ROOT, VOMS } from '../limits/rig.js';
import { ac, certify, credentialOf, crl, vomsProxy } from '../security/mint.js';
import { eventually, shellJob } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { browserNeeds, launchBrowser, openPage } from './browser.js';

describeWith(browserNeeds, 'in Chromium', () => {
  const rig = new Rig();
  const { ce } = rig;
  let browser, origin, neighbour;
  /** The Cookie header of each request to the other origin. */
  const cookiesSeen = [];

  beforeAll(async () => {
    [browser] = await Promise.all([launchBrowser(), rig.start()]);
    origin = `https://${ce.address}`;
    const identity = { cert: readFileSync(ce.pki.hostCert), key: readFileSync(ce.pki.hostKey) };
    neighbour = createServer(identity, (request, response) => {
      cookiesSeen.push(request.headers.cookie);
      response.setHeader('Content-Type', 'text/html').end('<!doctype html><title>Elsewhere</title>');
    });
    await once(neighbour.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(async () => {
    await browser?.close();
    neighbour?.close();
    await rig.stop();
  });

  async function open(url, holder) {
    const { certPem, keyPem } = holder ? credentialOf(holder) : {};
    const clientCertificates = holder && [{ origin, cert: Buffer.from(certPem), key: Buffer.from(keyPem) }];
    const opened = await openPage(browser, origin, { clientCertificates });
    onTestFinished(() => opened.context.close());
    await opened.page.goto(url);
    return opened;
  }

  /** A user whose jobs come with a VOMS proxy, and the certificate that they would have in a browser. */
  function member() {
    const certificate = newCertificate();
    const user = rig.newUser(vomsProxy(certificate, ac(VOMS, certificate, ['/vo1'])));
    return { certificate, user };
  }

  const linkOf = async (user) => JSON.parse((await user.ask('POST', '/portal/links')).text).url;
  const stateOf = async (id) => (await ce.client('ada').status(id)).state;

  /** As the portal's own script would. */
  const call = (page, method, path, key) =>
    page.evaluate(
      async ([method, path, key]) => {
        const response = await fetch(`/api/v1${path}`, { method, headers: key ? { 'Crema-Key': key } : {} });
        return { status: response.status, text: await response.text() };
      },
      [method, path, key],
    );

  async function signedIn(user) {
    const opened = await open('about:blank');
    const exchanged = opened.page.waitForResponse('**/portal/sign-in');
    await opened.page.goto(await linkOf(user));
    return { ...opened, key: (await (await exchanged).json()).key };
  }

  it('a link signs in, leaves the address bar, and sets a cookie that no script reads', async () => {
    const { user } = member();
    const id = await user.register(shellJob('true'));
    const { page, context, problems } = await signedIn(user);
    await page.waitForURL((url) => !url.hash.includes('link='));
    await page.goto('/portal/#/jobs');
    await page.reload();
    await page.getByText(id).first().waitFor();
    expect(await context.cookies()).toMatchObject([{ httpOnly: true, secure: true, sameSite: 'Strict' }]);
    expect(await page.evaluate(() => document.cookie)).toBe('');
    expect(problems).toEqual([]);
  });

  it("a certificate with no VO shows its holder's jobs of every VO, and nobody else's", async () => {
    const { certificate, user } = member();
    const [own, other] = [await user.register(shellJob('true')), await rig.user.register(shellJob('true'))];
    const { page } = await open('/portal/#/jobs', certificate);
    await page.getByText(own).first().waitFor();
    expect(JSON.parse((await call(page, 'GET', '/whoami')).text)).toMatchObject({
      via: 'certificate',
      vo: null,
    });
    expect((await call(page, 'GET', `/jobs/${other}`)).status).toBe(404);
  });

  it('a certificate that the site does not map is told to use a link', async () => {
    const { page } = await open('/portal/', certify(ROOT, '/O=Elsewhere/CN=Una'));
    await page.getByText(/no account at this site without a VO/).waitFor();
  });

  it('a sign-in ends when the certificate behind its proxy is revoked', async () => {
    const { certificate, user } = member();
    const { page, key } = await signedIn(user);
    expect((await call(page, 'GET', '/whoami', key)).status).toBe(200);
    writeFileSync(join(ce.dir, 'certificates', '00000001.r0'), crl(ROOT, [certificate]));
    await eventually(async () =>
      expect(await call(page, 'GET', '/whoami', key)).toMatchObject({
        status: 401,
        text: expect.stringContaining('revoked'),
      }),
    );
  });

  // To a browser another port of localhost is the same site, and 127.0.0.1 is not.
  it.each([
    ['certificate', 'localhost'],
    ['certificate', '127.0.0.1'],
    ['link', 'localhost'],
  ])('with a %s, the forms and scripts of a page on %s change nothing', async (via, host) => {
    const { certificate, user } = member();
    const id = await user.register(shellJob('true'));
    const { page, key } = via === 'link' ? await signedIn(user) : await open('/portal/', certificate);
    const elsewhere = `https://${host}:${neighbour.address().port}/`;
    const cancel = `/api/v1/jobs/${id}/cancel`;
    const targets = [cancel, '/arex/rest/1.0/jobs?action=kill', '/ce-cream/services/CREAM2'];

    for (const target of targets) {
      await page.goto(elsewhere);
      await page.evaluate(
        async ([url, body]) => {
          await fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include', body }).catch(() => {});
          const form = Object.assign(document.createElement('form'), { method: 'POST', action: url });
          document.body.appendChild(form);
          setTimeout(() => form.submit());
        },
        [origin + target, JSON.stringify({ job: [{ id }] })],
      );
      await page.waitForURL(origin + target);
      expect(await page.content()).toMatch(/web pages.* may not call this API/);
    }
    expect(await stateOf(id)).toBe('REGISTERED');

    if (key) {
      // The neighbour was sent the cookie, which is why the cookie alone must be worth nothing.
      const Cookie = cookiesSeen.at(-1);
      expect(Cookie).toContain('__Host-crema');
      expect((await ce.http('GET', '/jobs', { user: null, headers: { Cookie } })).status).toBe(401);
    }
    await page.goto('/portal/');
    expect((await call(page, 'POST', `/jobs/${id}/cancel`, key)).status).toBe(200);
    expect(await stateOf(id)).toBe('CANCELLED');
  });

  it("a job's page is saved, and never shown", async () => {
    const { certificate, user } = member();
    const html = '<script>alert(1)</script>';
    const id = await user.register(
      shellJob(`echo "${html}" | tee a.html`, 'OutputSandbox = {"a.html", "out"};'),
    );
    await user.ask('POST', `/jobs/${id}/start`);
    await ce.reaches({ id }, 'DONE-OK');
    const { page, problems } = await open('/portal/', certificate);
    for (const path of [
      `/api/v1/jobs/${id}/output/a.html`,
      `/api/v1/jobs/${id}/logs`,
      `/arex/rest/1.0/jobs/${id}/session/a.html`,
    ]) {
      const [download] = await Promise.all([page.waitForEvent('download'), page.goto(path).catch(() => {})]);
      expect(readFileSync(await download.path(), 'utf8')).toBe(`${html}\n`);
    }
    expect(problems).toEqual([]);
  });
});
