import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { exportStoredUsage } from '../../ce-server/usage/export.js';
import { Client } from '../../client/index.js';
import { readTrustedCas } from '../../security/credential.js';
import { RIGHTS } from '../../security/identity.js';
import { ACCOUNT, shellJob, TestCe } from '../support/ce.js';
import { crema } from '../support/cli.js';
import { TestIssuer, useTokenCe } from '../support/issuer.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';

const gridmapdir = scratch();
for (const name of ['pool01', 'pool02']) writeFileSync(join(gridmapdir, name), '');
const { ce, issuer } = useTokenCe({
  config: { users: { gridmapdir } },
  map: [
    { subject: 'tina', account: ACCOUNT },
    { group: 'testvo/pilots', account: ACCOUNT },
    { group: '/testvo/pooled', account: '.pool' },
  ],
});
const ask = (token, method = 'GET', path = '/whoami', options = {}) =>
  ce.http(method, path, { user: null, headers: { Authorization: `Bearer ${token}` }, ...options });
const scoped = (...rights) => issuer.token({ scope: rights.map((right) => `compute.${right}`).join(' ') });

describe('with a bearer token', () => {
  it('the commands need no proxy, and the job is accounted to the subject and its VO', async () => {
    const folder = scratch();
    writeFileSync(join(folder, 'token'), `${issuer.token({ 'wlcg.groups': ['/testvo/gpu'] })}\n`);
    writeFileSync(join(folder, 'in'), 'data');
    writeFileSync(
      join(folder, 'job.jdl'),
      shellJob('cat in; echo " $X509_USER_PROXY."', 'InputSandbox = {"in"};'),
    );
    const env = { X509_USER_PROXY: '', BEARER_TOKEN_FILE: join(folder, 'token') };
    const submitted = await ce.cli(['submit', 'job.jdl'], { env, cwd: folder });
    expect(submitted).toMatchObject({ code: 0 });

    const job = await ce.finish({ id: submitted.stdout.trim() }, 'ada');
    const dn = `${issuer.url},tina`;
    expect(job).toMatchObject({ state: 'DONE-OK', dn, vo: 'testvo', files: { out: 'data .\n' } });
    await ce.record(job);
    const apel = [...exportStoredUsage(ce.stateDir, 'apel', {}, () => {})].join('');
    expect(apel).toContain(`GlobalUserName: ${dn}\nFQAN: /testvo/gpu\n`);
    expect(ce.log).not.toContain('eyJ');
  });

  it('a proxy that is named beside it reaches the job', async () => {
    const { certificates: certDir, users } = ce.pki;
    const client = new Client(ce.address, { token: issuer.token(), proxyFile: users.stan.proxy, certDir });
    onTestFinished(() => client.close());
    const job = await client.submit(shellJob('grep -c "PRIVATE KEY" $X509_USER_PROXY'));
    expect(await ce.finish(job, 'ada')).toMatchObject({ dn: `${issuer.url},tina`, files: { out: '2\n' } });
  });

  it("another subject, in the same account, does not see one's jobs", async () => {
    const json = { jdl: shellJob('true'), autoStart: false };
    const { id } = (await ask(issuer.token(), 'POST', '/jobs', { json })).json;
    const pilot = issuer.token({ sub: 'pilot', 'wlcg.groups': ['/testvo/pilots'] });
    expect((await ask(issuer.token(), 'GET', `/jobs/${id}`)).status).toBe(200);
    expect((await ask(pilot, 'GET', `/jobs/${id}`)).status).toBe(404);
    expect((await ask(pilot, 'GET', '/jobs')).json.jobs).toEqual([]);
  });

  it.each([
    ['expired', () => issuer.token({ exp: 1_000_000_000 }), 401, /expired at 2001-09-09T01:46:40Z/],
    ['wrong audience', () => issuer.token({ aud: 'se' }), 401, /get one for https:\/\/localhost:\d+ or/],
    ['wrong issuer', () => new TestIssuer().token(), 401, /not trusted/],
    ['none', () => issuer.token({}, { alg: 'none' }), 401, /algorithm/],
    ['HMAC', () => issuer.token({}, { alg: 'HS256' }), 401, /algorithm/],
    ['no compute scope', () => issuer.token({ scope: 'openid storage.read:/' }), 403, /no scope/],
    ['unmapped', () => issuer.token({ sub: 'stan' }), 403, /stan" \(\/testvo\) has no account/],
  ])('%s is refused', async (_, token, status, cause) => {
    const answer = await ask(token());
    expect([answer.status, answer.json.error.message]).toEqual([status, expect.stringMatching(cause)]);
    expect(answer.headers['www-authenticate']).toBe(status === 401 ? 'Bearer' : undefined);
  });

  it("DIRAC's and HTCondor's audiences are taken", async () => {
    for (const aud of [`https://${ce.address}`, ce.address])
      expect((await ask(issuer.token({ aud }))).json).toMatchObject({ account: ACCOUNT, isAdmin: false });
  });

  it('a certificate beside it counts only if the issuer is not one of the site', async () => {
    const who = async (token) => (await ask(token, 'GET', '/whoami', { user: 'alice' })).json.dn;
    expect(await who(issuer.token())).toBe(`${issuer.url},tina`);
    expect(await who(new TestIssuer().token())).toBe(ce.pki.users.alice.dn);
    expect(await who(issuer.token({ exp: 1 }))).toBeUndefined();
  });

  it.each([
    ['POST /jobs', ['create'], 201, { jdl: shellJob('true'), autoStart: false }],
    ['PUT /jobs/ID/input/in', ['create'], 200],
    ['POST /jobs/ID/start', ['create'], 409],
    ['GET /jobs', ['read'], 200],
    ['GET /jobs/ID', ['read'], 200],
    ['GET /jobs/ID/history', ['read'], 200],
    ['GET /jobs/ID/output', ['read'], 409],
    ['GET /jobs/ID/logs', ['read'], 200],
    ['GET /usage', ['read'], 200],
    ['POST /jobs/ID/suspend', ['modify'], 409],
    ['POST /jobs/ID/resume', ['modify'], 409],
    ['POST /jobs/ID/cancel', ['cancel'], 200],
    ['DELETE /jobs/ID', ['cancel'], 204],
    ['POST /delegations', ['create', 'modify'], 201, {}],
  ])('%s needs the scope %j, and no other', async (route, anyOf, status, json) => {
    const jdl = shellJob('true', 'InputSandbox = {"in"};');
    const { id } = (await ask(scoped('create'), 'POST', '/jobs', { json: { jdl } })).json;
    const call = (...rights) => ask(scoped(...rights), ...route.replace('ID', id).split(' '), { json });
    const refused = await call(...RIGHTS.filter((right) => !anyOf.includes(right)));
    expect([refused.status, refused.json.error.message]).toEqual([
      403,
      expect.stringContaining(`compute.${anyOf[0]}`),
    ]);
    for (const right of anyOf) expect((await call(right)).status).toBe(status);
  });

  it('each subject of a pool keeps an account of its own, and a useless token takes none', async () => {
    const accountOf = async (sub, more) =>
      (await ask(issuer.token({ sub, 'wlcg.groups': ['/testvo/pooled'], ...more }))).json.account;
    expect(await accountOf('idle', { scope: 'openid' })).toBeUndefined();
    const accounts = [await accountOf('a'), await accountOf('A')];
    expect(accounts.toSorted()).toEqual(['pool01', 'pool02']);
    expect(await accountOf('a')).toBe(accounts[0]);
  });

  it('CREAM SOAP still asks for a certificate', async () => {
    const headers = { Authorization: `Bearer ${issuer.token()}` };
    const ca = readTrustedCas(ce.pki.certificates);
    const url = `https://${ce.address}/ce-cream/services/CREAM2`;
    const [response] = await once(
      request(url, { method: 'POST', headers, ca, agent: false }).end(),
      'response',
    );
    expect(await text(response)).toContain('no client certificate was sent');
  });

  it('the event stream needs compute.read', async () => {
    expect((await ask(scoped('create', 'modify', 'cancel'), 'GET', '/events')).status).toBe(403);
  });

  it('no request waits for the issuer once its keys are known', async () => {
    await ask(issuer.token());
    const asked = issuer.requests.length;
    for (let i = 0; i < 3; i++) expect((await ask(issuer.token())).status).toBe(200);
    expect(issuer.requests).toHaveLength(asked);
  });
});

describe('a site with one issuer up and one down', () => {
  async function configure() {
    const down = Object.assign(new TestIssuer(), { url: `https://localhost:${await freePorts(1)}/` });
    const issuers = [
      { ...issuer.config([{ account: ACCOUNT }, { subject: 'x', account: 'nosuchaccount' }]), vo: 'tokenvo' },
      down.config(),
    ];
    return { down, site: await new TestCe().configure({ config: { tokens: { issuers } } }) };
  }

  it('serves the one, and asks the users of the other to come back', async () => {
    const { down, site } = await configure();
    await site.start();
    onTestFinished(() => site.dispose());
    const by = (from) =>
      site.http('GET', '/whoami', { user: null, headers: { Authorization: `Bearer ${from.token()}` } });
    expect(await by(down)).toMatchObject({ status: 503, text: expect.stringMatching(/ECONNREFUSED/) });
    expect((await by(issuer)).json.fqans).toEqual(['/tokenvo']);
  });

  it("publishes an issuer's VO, which has no VOMS server", async () => {
    const { site } = await configure();
    expect(existsSync(join(site.pki.vomsdir, 'tokenvo'))).toBe(false);
    expect((await crema(['info', '-c', site.configFile])).stdout).toContain('GLUE2PolicyRule: VO:tokenvo\n');
  });

  it('hears from doctor what is wrong', async () => {
    const { down, site } = await configure();
    const { stdout } = await crema(['doctor', '--json', '-c', site.configFile]);
    const said = JSON.parse(stdout)
      .map(({ check, status, message }) => `${check} ${status} ${message}`)
      .join('\n');
    expect(said).toContain(`tokens ok ${issuer.url} speaks for tokenvo, and publishes 1 key\n`);
    expect(said).toContain(`tokens failure cannot get the keys of ${down.url}`);
    expect(said).toContain('tokens warning entry 1 in the map');
    expect(said).toContain('accounts failure tokens.issuers: nosuchaccount: no such account');
  });
});
