import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import { ROUTES } from '../../ce-server/rest/routes.js';
import * as schemas from '../../ce-server/rest/schemas.js';
import { readCredential } from '../../security/credential.js';
import { signRequest } from '../../security/proxy.js';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';

const ce = useCe();
const TRUE = 'Executable = "/bin/true";';
const post = (json, options) => ce.http('POST', '/jobs', { json, ...options });
const register = async (more = '', options) =>
  (await post({ jdl: TRUE + more, autoStart: false }, options)).json;
const refusal = (status, code, message = /./) => ({
  status,
  json: { error: { code, message: expect.stringMatching(message) } },
});

describe('submitting', () => {
  it('answers 201 with the id, URL and state, and starts a job with nothing to upload', async () => {
    const { status, json, headers } = await post({ jdl: TRUE, queue: 'default' });
    expect([status, json.state, json.url, headers.location]).toEqual([
      201,
      'PENDING',
      `https://${ce.address}/${json.id}`,
      `/api/v1/jobs/${json.id}`,
    ]);
    expect(json.id).toMatch(/^CREAM\d{9}$/);
    await ce.reaches(json, 'DONE-OK');
    const byUrl = await ce.http('GET', `/${json.id}`);
    expect(schemas.jobStatus.strict().parse(byUrl.json)).toMatchObject({
      id: json.id,
      exitCode: 0,
      reason: null,
    });
    expect(Date.parse(byUrl.json.purgeAt) - Date.parse(byUrl.json.endedAt)).toBe(14 * 86_400_000);
  });

  it('makes one job of requests with one idempotency key, even at the same moment, and keeps users apart', async () => {
    const keyed = (jdl, user) =>
      post({ jdl, autoStart: false }, { headers: { 'Idempotency-Key': 'k1' }, user });
    const ids = (await Promise.all([1, 2, 3, 4].map(() => keyed(TRUE)))).map(({ json }) => json.id);
    expect(new Set(ids)).toEqual(new Set([expect.stringMatching(/^CREAM/)]));
    expect(await keyed('Executable = "/bin/false";')).toMatchObject(refusal(409, 'conflict', ids[0]));
    expect((await keyed(TRUE, 'bob')).json.id).not.toBe(ids[0]);
  });

  it('accepts or refuses each job of a bulk by itself, and repeats its answer for the same key', async () => {
    const jobs = [TRUE, 'Executable =', `${TRUE} GPUNumber = 3;`, TRUE].map((jdl) => ({
      jdl,
      autoStart: false,
    }));
    const bulk = async () =>
      (await ce.http('POST', '/jobs/bulk', { json: { jobs }, headers: { 'Idempotency-Key': 'k2' } })).json;
    const first = schemas.bulkResult.parse(await bulk());
    expect(first.jobs.map((job) => job.state ?? job.error.code)).toEqual([
      'REGISTERED',
      'invalid-jdl',
      'unsatisfiable',
      'REGISTERED',
    ]);
    expect(first.jobs[0].id).not.toBe(first.jobs[3].id);
    expect(await bulk()).toEqual(first);
  });

  it('takes a bulk of 1,000 and refuses one more', async () => {
    const bulk = (length) =>
      ce.http('POST', '/jobs/bulk', {
        user: 'bob',
        json: { jobs: Array(length).fill({ jdl: TRUE, autoStart: false }) },
      });
    expect(new Set((await bulk(1000)).json.jobs.map(({ id }) => id)).size).toBe(1000);
    expect(await bulk(1001)).toMatchObject(refusal(413, 'too-large', /1000/));
  });

  it.each([
    ['InputSandbox = "gsiftp://se.example.org/f";', /^my.jdl:2:16: InputSandbox .* is remote/],
    [
      'OutputSandbox = "f"; OutputSandboxBaseDestURI = "gsiftp://se.example.org/d";',
      /OutputSandboxBaseDestURI .*gsiftp:\/\/localhost/,
    ],
    [
      'OutputSandbox = "f"; OutputSandboxDestURI = {"https://se.example.org/f"};',
      /OutputSandboxDestURI .* is remote/,
    ],
    ['OutputSandbox = "/etc/passwd";', /outside the job's folder/],
    [
      'CERequirements = "other.GlueCEStateWaitingJobs < 10";',
      /^my.jdl:2:19: CERequirements term .* cannot be/,
    ],
    ['BatchSystem = "pbs";', /runs local, not "pbs"/],
    [
      'GPUModel = "A100";',
      /^my.jdl:2:12: GPUModel "A100" is not offered by queue default; it has Tesla K20m$/,
    ],
  ])('refuses %s by name, and does not drop it', async (attribute, message) => {
    expect(await post({ jdl: `${TRUE}\n${attribute}`, file: 'my.jdl' })).toMatchObject(
      refusal(422, 'unsatisfiable', message),
    );
  });

  it("warns of a near miss, and of a VO that is not the proxy's", async () => {
    const job = await register('GPUNumbr = 1; VirtualOrganisation = "other";');
    expect([job.vo, job.warnings]).toEqual([
      'testvo',
      [expect.stringContaining('GPUNumber?'), expect.stringContaining('testvo')],
    ]);
  });

  it.each([
    ['a body that is not JSON', '{', 400, /cannot be read/],
    ['no JDL', '{}', 400, /body.jdl/],
    ['an unknown field', '{"jdl": "x", "gpus": 2}', 400, /gpus/],
    ['a JDL over 1 MiB', JSON.stringify({ jdl: TRUE.padEnd(2 ** 20 + 1) }), 413, /1 MiB/],
    ['a body over 16 MiB', ' '.repeat(2 ** 24 + 1), 413, /16 MiB/],
    [
      'a delegation that is not there',
      JSON.stringify({ jdl: TRUE, delegationId: 'none' }),
      404,
      /crema delegate/,
    ],
  ])('refuses %s', async (_, body, status, message) => {
    expect(await ce.http('POST', '/jobs', { body })).toMatchObject({
      status,
      json: { error: { message: expect.stringMatching(message) } },
    });
  });
});

describe('commands', () => {
  it('are refused in a state that does not allow them, with that state', async () => {
    const [registered, done] = [await register('InputSandbox = {"a", "*.dat"};'), await ce.run(TRUE)];
    const { wait, open } = gate();
    const running = await ce.reaches(await ce.submit(shellJob(wait)), 'REALLY-RUNNING');
    for (const [method, job, action, message] of [
      ['POST', registered, '/start', /uploaded: a, \*\.dat/],
      ['POST', registered, '/suspend', /REGISTERED/],
      ['POST', running, '/resume', /only a HELD job/],
      ['GET', running, '/output', /crema wait/],
      ['PUT', running, '/input/a', /before it is started/],
      ['DELETE', running, '', /cancel it/],
      ['POST', done, '/cancel', /DONE-OK/],
      ['POST', done, '/suspend', /DONE-OK/],
    ]) {
      expect(await ce.http(method, `/jobs/${job.id}${action}`)).toMatchObject(
        refusal(409, 'conflict', message),
      );
    }
    open();
  });

  it('cancel a job that was never started, twice if asked, and then cannot start it', async () => {
    const { id } = await register();
    for (let i = 0; i < 2; i++) expect((await ce.client().cancel(id)).state).toBe('CANCELLED');
    expect(await ce.http('POST', `/jobs/${id}/start`)).toMatchObject(refusal(409, 'conflict'));
  });

  it('purge a job with its folder, and keep its usage record', async () => {
    const job = await ce.run(shellJob('mkdir -p ../locked/in && chmod 0 ../locked/in ../locked'));
    expect((await ce.http('DELETE', `/jobs/${job.id}`)).status).toBe(204);
    expect([(await ce.http('GET', `/jobs/${job.id}`)).status, ce.folderOf(job)]).toEqual([404, undefined]);
    await ce.record(job);
  });
});

describe('listing', () => {
  it('pages newest first, undisturbed by new jobs, and filters', async () => {
    const since = new Date().toISOString();
    const ids = [];
    for (let i = 0; i < 5; i++) ids.unshift((await register()).id);
    await ce.client().cancel(ids[1]);
    const page = async (query) => (await ce.http('GET', `/jobs?since=${since}&${query}`)).json;
    const idsOf = ({ jobs }) => jobs.map(({ id }) => id);

    const first = await page('limit=3');
    await register();
    const second = await page(`limit=3&cursor=${first.next}`);
    expect([idsOf(first), idsOf(second), second.next]).toEqual([ids.slice(0, 3), ids.slice(3), null]);
    expect(idsOf(await page('state=cancelled,HELD&queue=default&vo=testvo'))).toEqual([ids[1]]);
    for (const none of ['queue=other', 'vo=other', `until=${since}`])
      expect(idsOf(await page(none))).toEqual([]);
    expect(await ce.http('GET', '/jobs?state=DONE')).toMatchObject(refusal(400, 'invalid-input', /DONE-OK/));
  });
});

describe('the event stream', () => {
  async function listen(query, options) {
    const request = ce.open('GET', `/events${query}`, options);
    const [response] = await once(request.end(), 'response');
    let text = '';
    response.on('data', (chunk) => (text += chunk)).on('error', () => {});
    const events = () =>
      [...text.matchAll(/^id: (\d+)\ndata: (.*)\n\n/gm)].map(([, id, data]) => ({
        lastEventId: id,
        ...JSON.parse(data),
      }));
    return { events, close: () => request.destroy() };
  }

  it("carries a user's own events, and an administrator everybody's, and resumes where it broke off", async () => {
    const [alice, ada] = [await listen(''), await listen('', { user: 'ada' })];
    const [bobs, hers] = [await register('', { user: 'bob' }), await ce.run(TRUE)];
    const of = (stream, { id }) => stream.events().filter((event) => event.id === id);
    await eventually(() => expect([of(alice, hers).length, of(ada, hers).length]).toEqual([6, 6]));
    expect([of(alice, bobs).length, of(ada, bobs).length]).toEqual([0, 1]);

    const resumed = await listen(`?job=${hers.id}`, {
      headers: { 'Last-Event-ID': of(alice, hers)[3].lastEventId },
    });
    await eventually(() =>
      expect(resumed.events().map(({ state }) => state)).toEqual(['REALLY-RUNNING', 'DONE-OK']),
    );
    for (const stream of [alice, ada, resumed]) stream.close();
  });
});

describe('access', () => {
  const guarded = ROUTES.filter(({ access }) => access !== 'public');
  const pathOf = ({ path }, id) => path.replace('/api/v1', '').replace(':id', id).replace(':name', 'out');
  const statusOf = async (route, id, options) => [
    route.path,
    (await ce.http(route.method.toUpperCase(), pathOf(route, id), options)).status,
  ];

  it('needs a credential on every route but three, and an account or the role of administrator', async () => {
    expect(ROUTES.filter((route) => !guarded.includes(route)).map(({ path }) => path)).toEqual([
      '/api/v1/openapi.json',
      '/health',
      '/metrics',
    ]);
    expect((await ce.http('GET', '/health', { user: null })).json.status).toBe('ok');
    // A link to the portal is its own credential.
    for (const route of guarded.filter(({ access }) => access !== 'link')) {
      expect(await statusOf(route, 'x', { user: null })).toEqual([route.path, 401]);
      expect(await statusOf(route, 'x', { user: 'stan' })).toEqual([
        route.path,
        route.access === 'job-secret' ? 401 : 403,
      ]);
    }
    expect(await post({ jdl: TRUE }, { user: 'ada' })).toMatchObject(refusal(403, 'forbidden', /no account/));
    expect(await post({ jdl: TRUE }, { headers: { Origin: 'https://example.org' } })).toMatchObject(
      refusal(403, 'forbidden'),
    );
  });

  it('hides a job and a delegation from another user of the same account, but shows the job to an administrator', async () => {
    const job = await ce.run(shellJob('echo private'));
    await ce.client().delegate({ id: job.id });
    for (const route of guarded.filter(({ path, access }) => path.includes(':id') && !access)) {
      const json = route.method === 'put' ? { chain: '' } : undefined;
      expect(await statusOf(route, job.id, { user: 'bob', json })).toEqual([
        route.path,
        route.path.includes('/admin/') ? 403 : 404,
      ]);
    }
    for (const path of [`/${job.id}`, `/events?job=${job.id}`])
      expect((await ce.http('GET', path, { user: 'bob' })).status).toBe(404);
    const listed = async (user) =>
      (await ce.http('GET', `/jobs?dn=${encodeURIComponent(job.dn)}`, { user })).json.jobs.map(
        ({ id }) => id,
      );
    expect(await listed('bob')).toEqual([]);
    expect(await listed('ada')).toContain(job.id);
    expect((await ce.finish(job, 'ada')).files.out).toBe('private\n');
    expect(await ce.http('POST', `/jobs/${(await register()).id}/start`, { user: 'ada' })).toMatchObject(
      refusal(403, 'forbidden', /owner/),
    );
  });

  it("takes a job's report only with that job's secret, and only until it ends", async () => {
    const { wait, open } = gate();
    const job = await ce.submit(shellJob(`grep ^crema_ce= ../local.sh; cat ../callback; ${wait}`));
    const [, path, secret] = await eventually(async () =>
      /api\/v1(.*)'\nheader = "Authorization: (.*)"/.exec(await ce.stdout(job)).slice(),
    );
    const report = async (Authorization, body = 'outcome=started\nbatch=1') =>
      (await ce.http('POST', `${path}/report`, { user: null, body, headers: { Authorization } })).status;
    expect([await report(`${secret}x`), await report(secret, 'nonsense'), await report(secret)]).toEqual([
      401, 400, 204,
    ]);
    open();
    await ce.finish(job);
    expect(await report(secret)).toBe(401);
    expect(ce.log).not.toContain(secret.slice(7));
  });
});

describe('delegation', () => {
  it('gives a job the named proxy, of the lifetime asked for, and none when it names none', async () => {
    const { id, expiresAt, fqans } = await ce.client().delegate({ id: 'short', lifetimeSeconds: 600 });
    expect([id, fqans, Math.round((Date.parse(expiresAt) - Date.now()) / 60_000)]).toEqual([
      'short',
      ['/testvo/Role=NULL/Capability=NULL'],
      10,
    ]);
    const show = shellJob('cat ${X509_USER_PROXY:-/dev/null}');
    expect(
      Date.parse(new X509Certificate((await ce.run(show, { delegation: 'short' })).files.out).validTo),
    ).toBe(Date.parse(expiresAt));
    expect((await ce.run(show, { delegation: false })).files.out).toBe('');
  });

  it('does not fail a first submission that is overtaken by two others of the same proxy', async () => {
    const client = ce.client('bob');
    const delegate = vi.spyOn(client, 'delegate');
    delegate.mockImplementationOnce(async ({ id }) => {
      const begin = () => ce.http('POST', '/delegations', { user: 'bob', json: { id } });
      const { csr } = (await begin()).json;
      await client.delegate({ id });
      await begin();
      const chain = signRequest(csr, readCredential(ce.pki.users.bob.proxy), {});
      const { json } = await ce.http('PUT', `/delegations/${id}`, { user: 'bob', json: { chain } });
      throw new Error(json.error.message);
    });
    expect((await client.submit(TRUE)).id).toMatch(/^CREAM/);
    expect(delegate).toHaveBeenCalledTimes(2);
  });

  it('aborts a job whose delegation is gone by the time that it starts', async () => {
    await ce.client().delegate({ id: 'brief' });
    const job = (await post({ jdl: TRUE, delegationId: 'brief', autoStart: false })).json;
    await ce.http('DELETE', '/delegations/brief');
    await ce.http('POST', `/jobs/${job.id}/start`);
    expect((await ce.reaches(job, 'ABORTED')).reason).toMatch(/delegation brief/);
  });
});

it('describes every route in OpenAPI, with the schemas that check requests', async () => {
  const { json } = await ce.http('GET', '/openapi.json', { user: null });
  expect(Object.values(json.paths).flatMap(Object.keys)).toHaveLength(ROUTES.length);
  const submit = json.paths['/api/v1/jobs'].post;
  expect(submit.requestBody.content['application/json'].schema).toMatchObject({
    required: ['jdl'],
    additionalProperties: false,
  });
  expect(submit.responses[201].content['application/json'].schema.required).toEqual(
    expect.arrayContaining(['id', 'url', 'state']),
  );
  expect(json.paths['/api/v1/jobs/{id}/logs'].get.parameters.map(({ name }) => name)).toEqual([
    'id',
    'stream',
    'offset',
    'tail',
    'follow',
  ]);
});

it('keeps every kind of answer from being cached or sniffed', async () => {
  const { id } = await ce.run(shellJob('true'));
  const paths = [`/jobs/${id}`, `/${id}`, `/jobs/${id}/output/out`, '/nothing', '/health', '/arex/rest'];
  for (const [method, path] of [...paths.map((one) => ['GET', one]), ['DELETE', `/jobs/${id}`]]) {
    const { headers } = await ce.http(method, path);
    expect(headers, path).toMatchObject({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  }
});
