import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_SIGN_INS_PER_USER } from '../../ce-server/web/sign-ins.js';
import { fileWith } from '../security/mint.js';
import { xrslJob } from '../support/arc.js';
import { eventually, shellJob, TestCe } from '../support/ce.js';
import { ANY_AUDIENCE, useTokenCe } from '../support/issuer.js';
import { exchange, linkOf, signIn } from './sign-in.js';

const banFile = fileWith('');
const { ce, issuer } = useTokenCe({ config: { users: { banFile }, workflows: { compound: true } } });
const TRUE = shellJob('true');
const byToken = (claims) => ({ user: null, headers: { Authorization: `Bearer ${issuer.token(claims)}` } });
const statusOf = async (who, site = ce) => (await site.http('GET', '/whoami', who)).status;
const withHeaders = (who, headers) => ({ ...who, headers: { ...who.headers, ...headers } });
const register = async () => (await ce.http('POST', '/jobs', { json: { jdl: TRUE, autoStart: false } })).json;
const ownPage = () => ({ Origin: `https://${ce.address}`, 'Sec-Fetch-Site': 'same-origin' });

async function otherCe(config) {
  const site = await (await new TestCe().configure({ config })).start();
  onTestFinished(() => site.dispose());
  return site;
}

describe('the pages', () => {
  it('are served to anybody, under a policy that allows nothing inline or from elsewhere', async () => {
    for (const path of ['/', '/portal'])
      expect(await ce.http('GET', path, { user: null })).toMatchObject({
        status: 302,
        headers: { location: '/portal/' },
      });
    const { status, headers } = await ce.http('GET', '/portal/', { user: null });
    expect([status, headers['content-type']]).toEqual([200, 'text/html; charset=utf-8']);
    expect(headers).toMatchObject({ 'x-content-type-options': 'nosniff', 'referrer-policy': 'same-origin' });
    const policy = headers['content-security-policy'];
    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).not.toMatch(/unsafe|\*|data:/);

    const script = await ce.http('GET', '/portal/app.js');
    expect(script.headers['content-type']).toContain('javascript');
    const again = await ce.http('GET', '/portal/app.js', {
      headers: { 'If-None-Match': script.headers.etag },
    });
    expect(again.status).toBe(304);
    expect((await ce.http('GET', '/portal/absent.js')).status).toBe(404);
  });

  it('can be turned off, and then no page may call the API', async () => {
    const site = await otherCe({ portal: { enabled: false } });
    expect(await site.http('GET', '/portal/')).toMatchObject({
      status: 404,
      text: expect.stringContaining('portal off'),
    });
    expect(await site.cli(['portal'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('portal.enabled'),
    });
    expect(await statusOf({ headers: { Origin: `https://${site.address}` } }, site)).toBe(403);
    expect(await statusOf({}, site)).toBe(200);
  });
});

describe('a link', () => {
  it('is printed by crema portal, and signs one browser in as its maker, once', async () => {
    const { code, stdout } = await ce.cli(['portal']);
    const [, link] = new RegExp(`^https://${ce.address}/portal/#/sign-in\\?link=([\\w-]{43})\n$`).exec(
      stdout,
    );
    expect(code).toBe(0);
    const { answer, browser } = await exchange(ce, link);
    expect(answer.headers['set-cookie'][0]).toMatch(
      /^__Host-crema-\d+=[\w-]{43}; Max-Age=\d+; Path=\/; Secure; HttpOnly; SameSite=Strict$/,
    );
    const { json } = await ce.http('GET', '/whoami', browser);
    expect(json).toMatchObject({ name: 'Alice', vo: 'testvo', via: 'link', isAdmin: false });
    expect((Date.parse(json.expiresAt) - Date.now()) / 3_600_000).toBeCloseTo(12, 1);
    expect((await exchange(ce, link)).answer).toMatchObject({
      status: 401,
      text: expect.stringContaining('crema portal'),
    });
  });

  it('must be opened in time', async () => {
    const site = await otherCe({ portal: { linkSeconds: 0.1 } });
    const { url, expiresAt } = await site.client().portalLink();
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(expiresAt)));
    expect((await exchange(site, url.split('link=')[1])).answer.status).toBe(401);
  });

  it('takes a stranger no more than a small body', async () => {
    expect((await exchange(ce, 'a'.repeat(2000))).answer.status).toBe(413);
  });

  it('is refused past the limit, until crema portal --sign-out has ended them all', async () => {
    const [bob, alice] = [await signIn(ce, { user: 'bob' }), await signIn(ce)];
    let link;
    for (let count = 1; count < MAX_SIGN_INS_PER_USER; count++) link = await linkOf(ce, { user: 'bob' });
    await expect(ce.client('bob').portalLink()).rejects.toThrow(/32 sign-ins.*--sign-out/);
    expect((await ce.cli(['portal', '--sign-out', '--json'], { user: 'bob' })).stdout).toMatch(/"ended": 32/);
    expect([await statusOf(bob), (await exchange(ce, link)).answer.status, await statusOf(alice)]).toEqual([
      401, 401, 200,
    ]);
  });
});

describe('a sign-in', () => {
  it('needs both its cookie and its key, and takes the key from the URL only to read', async () => {
    const [{ headers }, other] = [await signIn(ce), await signIn(ce)];
    const { Cookie, 'Crema-Key': key } = headers;
    for (const half of [{ Cookie }, { 'Crema-Key': key }, { ...other.headers, Cookie }])
      expect(await statusOf({ user: null, headers: half })).toBe(401);
    const cookie = { user: null, headers: { Cookie: `a=b; ${Cookie}` } };
    expect((await ce.http('GET', `/jobs?limit=1&key=${key}`, cookie)).status).toBe(200);
    expect((await ce.http('POST', `/jobs/${(await register()).id}/cancel?key=${key}`, cookie)).status).toBe(
      401,
    );
  });

  it("stands before the browser's certificate, and counts on no other face", async () => {
    const browser = await signIn(ce);
    expect((await ce.http('GET', '/whoami', { ...browser, user: 'bob' })).json.name).toBe('Alice');
    expect((await ce.http('GET', '/arex/rest/1.0/jobs', browser)).status).toBe(401);
    expect((await ce.http('POST', '/ce-cream/services/CREAM2', browser)).text).toContain(
      'no client certificate',
    );
  });

  it('submits with an upload, and the job is found from the command line', async () => {
    const browser = withHeaders(await signIn(ce), ownPage());
    const jdl = shellJob('cat in; echo " $X509_USER_PROXY."', 'InputSandbox = {"in"};');
    const { json: job } = await ce.http('POST', '/jobs', { ...browser, json: { jdl } });
    await ce.http('PUT', `/jobs/${job.id}/input/in`, { ...browser, body: 'data' });
    await ce.http('POST', `/jobs/${job.id}/start`, browser);
    expect(await ce.finish(job)).toMatchObject({ vo: 'testvo', files: { out: 'data .\n' } });
  });

  it('gets no further link, no proxy and no service', async () => {
    const browser = await signIn(ce);
    const { id: delegationId } = await ce.client().delegate();
    const { id } = await register();
    const sweep = 'JobType = "Parametric"; Parameters = 2; Executable = "/bin/echo"; Arguments = "_PARAM_";';
    for (const [method, path, json] of [
      ['POST', '/portal/links'],
      ['POST', '/delegations'],
      ['POST', '/jobs', { jdl: TRUE, delegationId }],
      ['POST', '/jobs', { jdl: sweep, delegationId }],
      ['POST', '/jobs', { jdl: `${xrslJob('true')}(delegationid="${delegationId}")` }],
      ['POST', `/jobs/${id}/resubmit`, { delegationId }],
      ['GET', `/jobs/${id}/service`],
      ['POST', `/jobs/${id}/connection`],
    ]) {
      const { status, text } = await ce.http(method, path, { ...browser, json });
      expect([path, status, text]).toEqual([path, 403, expect.stringMatching(/crema (submit|command)/)]);
    }
    const jdl = shellJob('true', 'InputSandbox = {"gsiftp://se.example.org/data"};');
    expect((await ce.http('POST', '/jobs', { ...browser, json: { jdl } })).json.error.message).toMatch(
      /InputSandbox "gsiftp:.*needs a proxy.*crema submit, since a browser has none/,
    );
  });

  it("has a token's scopes, and ends with the token", async () => {
    const exp = Math.floor(Date.now() / 1000) + 8;
    const browser = await signIn(ce, byToken({ scope: 'compute.read', exp }));
    const { json } = await ce.http('GET', '/whoami', browser);
    expect(json).toMatchObject({ name: 'tina', rights: ['read'], via: 'link' });
    expect(Date.parse(json.expiresAt)).toBe(exp * 1000);
    expect((await ce.http('POST', '/jobs', { ...browser, json: { jdl: TRUE } })).status).toBe(403);
    await eventually(async () => expect(await statusOf(browser)).toBe(401));
  });

  it('by a token ends when a reload changes the rules for tokens', async () => {
    const [tina, alice] = [await signIn(ce, byToken()), await signIn(ce)];
    expect(await statusOf(tina)).toBe(200);
    writeFileSync(
      ce.configFile,
      readFileSync(ce.configFile, 'utf8').replace('tokens:\n', `tokens:\n  audiences: [${ANY_AUDIENCE}]\n`),
    );
    ce.server.kill('SIGHUP');
    await eventually(async () => expect(await statusOf(tina)).toBe(401));
    expect(await statusOf(alice)).toBe(200);
  });

  it('feels a ban, and a change of the grid-mapfile', async () => {
    const browser = await signIn(ce, { user: 'bob' });
    for (const [file, text] of [
      [banFile, `"${ce.pki.users.bob.dn}"`],
      [ce.mapfile, '"/testvo" nobody\n'],
    ]) {
      const before = readFileSync(file);
      writeFileSync(file, text);
      await eventually(async () => expect(await statusOf(browser)).toBe(403));
      writeFileSync(file, before);
      await eventually(async () => expect(await statusOf(browser)).toBe(200));
    }
  });

  it('ends on signing out, with its open streams, and is audited without its secrets', async () => {
    const link = await linkOf(ce);
    const { browser } = await exchange(ce, link);
    const [stream] = await once(ce.open('GET', '/events', browser).end(), 'response');
    const closed = new Promise((resolve) =>
      stream
        .resume()
        .on('error', () => {})
        .on('close', resolve),
    );
    const { status, headers } = await ce.http('DELETE', '/portal/sign-in', browser);
    expect([status, headers['set-cookie'][0]]).toEqual([204, expect.stringContaining('=; Max-Age=0')]);
    expect((await ce.http('GET', `/jobs?key=${browser.headers['Crema-Key']}`, browser)).status).toBe(401);
    await register();
    await closed;

    const folder = join(ce.stateDir, 'audit');
    const audit = () =>
      readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'utf8'))
        .join('');
    await eventually(() => expect(audit()).toMatch(/"signIns.close","outcome":"ok","face":"portal".*Alice/));
    expect(audit()).toMatch(/"signIns.link".*"face":"rest"[^]*"signIns.open"/);
    for (const secret of [link, browser.headers['Crema-Key'], browser.headers.Cookie.split('=')[1]])
      expect(audit() + ce.log).not.toContain(secret);
  });
});

describe('a request that another site made a browser send', () => {
  const FOREIGN = [
    { Origin: 'https://example.org' },
    { Origin: 'null' },
    { Origin: 'https://localhost:1', 'Sec-Fetch-Site': 'same-site' },
    { 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'document' },
    { Referer: 'https://example.org/' },
  ];

  it.each(FOREIGN)('changes nothing on any face, with %j', async (headers) => {
    const [job, link] = [await register(), await linkOf(ce)];
    const arc = { headers, json: { job: [{ id: job.id }] } };
    for (const answer of [
      await ce.http('POST', `/jobs/${job.id}/cancel`, { headers }),
      await ce.http('POST', `/jobs/${job.id}/cancel`, withHeaders(await signIn(ce), headers)),
      await ce.http('POST', '/portal/sign-in', { user: null, headers, json: { link } }),
      await ce.http('POST', '/arex/rest/1.0/jobs?action=kill', arc),
      await ce.http('POST', '/ce-cream/services/CREAM2', { headers }),
    ])
      expect(answer.text).toMatch(/web pages.* may not call this API/);
    expect(await ce.states(job)).toEqual(['REGISTERED']);
    expect((await exchange(ce, link)).answer.status).toBe(200);
  });

  it('reads nothing as a script or a frame, though a link to a job can be followed', async () => {
    const { id } = await register();
    const as = async (destination) =>
      (
        await ce.http('GET', `/${id}`, {
          headers: { 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': destination },
        })
      ).status;
    expect([await as('script'), await as('iframe'), await as('document')]).toEqual([403, 403, 200]);
  });

  it("is told from the portal's own, which has REST alone", async () => {
    const headers = ownPage();
    expect((await ce.http('POST', `/jobs/${(await register()).id}/cancel`, { headers })).status).toBe(200);
    expect((await ce.http('POST', '/portal/links', { headers })).status).toBe(403);
    expect((await ce.http('GET', '/arex/rest/1.0/jobs', { headers })).status).toBe(403);
  });
});

it("sends a job's files and streams only as downloads, on each face", async () => {
  const { id } = await ce.run(
    shellJob('echo "<html>" | tee page.html', 'OutputSandbox = {"out", "page.html"};'),
  );
  for (const path of [
    `/jobs/${id}/output/page.html`,
    `/jobs/${id}/logs`,
    `/arex/rest/1.0/jobs/${id}/session/page.html`,
    `/arex/rest/1.0/jobs/${id}/diagnose/description`,
  ]) {
    expect((await ce.http('GET', path)).headers, path).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': expect.stringMatching(/^attachment/),
      'content-security-policy': expect.stringMatching(/default-src 'none'.*sandbox$/),
      'x-content-type-options': 'nosniff',
    });
  }
});
