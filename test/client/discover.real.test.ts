import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { submitToFirst } from '../../client/discovery/failover.js';
import { ACCOUNT, eventually, gate, shellJob, TestCe, useCe } from '../support/ce.js';
import { scratch } from '../support/scratch.js';

const withGpus = (model, count) => ({ lrms: { type: 'local', slots: 8, gpus: [{ model, count }] } });
const idOf = (ce) => `${ce.address}/cream-local-default`;

function jdlFile(more) {
  const file = join(scratch(), 'job.jdl');
  writeFileSync(file, shellJob('true', more));
  return file;
}

describe('three CEs, one of them down', () => {
  const small = useCe({ config: withGpus('Tesla K20m', 2) });
  // Bob is not mapped here, which LDAP cannot tell him, since somebody else is mapped by name.
  const mapfile = ({ stan }) => `"/testvo" ${ACCOUNT}\n"${stan.dn}" ${ACCOUNT}\n`;
  const large = useCe({ config: withGpus('A100', 4), mapfile });
  // Configured, and never started.
  const down = new TestCe();
  let ldap;

  beforeAll(async () => {
    await down.configure({ config: withGpus('H100', 8) });
    ldap = ['--ldap', down.ldapUrl, small.ldapUrl, large.ldapUrl];
  });

  async function jobsAt(ce) {
    const jobs = [];
    for await (const job of ce.client('ada').list()) jobs.push(job);
    return jobs;
  }
  const idsFor = async (file) =>
    JSON.parse((await small.cli(['discover', ...ldap, file, '--json'])).stdout).map(({ id }) => id);

  afterEach(async () => {
    for (const ce of [small, large]) {
      for (const { id, state } of await jobsAt(ce)) {
        if (state !== 'REGISTERED') await ce.client('ada').wait(id);
        await ce.client('ada').purge(id);
      }
    }
  });

  it('lists the queues of those that answer, and warns of the other', async () => {
    const { code, stdout, stderr } = await small.cli(['discover', ...ldap]);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      new RegExp(`^${idOf(small)} +production +0 +8 +Tesla K20m +5 GiB +2 +2 of 2$`, 'm'),
    );
    expect(stdout).toMatch(new RegExp(`^${idOf(large)} +production +0 +8 +A100 +40 GiB +4 +4 of 4$`, 'm'));
    expect(stderr).toMatch(new RegExp(`^warning: .*${down.ldapUrl}.*ECONNREFUSED.*\n$`));
  });

  it('takes its sources and its JDL in any order, or from LCG_GFAL_INFOSYS', async () => {
    const file = jdlFile('GPUNumber = 1; GPUModel = "k20m";');
    const [a, b] = [small.ldapUrl, large.ldapUrl];
    const env = { LCG_GFAL_INFOSYS: [a, b].join().replaceAll('ldap://', '') };
    for (const [args, options] of [
      [['--ldap', a, '--ldap', b, file]],
      [[file, '--ldap', a, b]],
      [['--ldap', a, b, '-'], { input: readFileSync(file) }],
      [[file], { env }],
    ]) {
      const { code, stdout, stderr } = await small.cli(['discover', '--json', ...args], options);
      expect([code, JSON.parse(stdout).map(({ id }) => id)]).toEqual([0, [idOf(small)]]);
      expect(stderr).toBe(
        `Not ${idOf(large)}: GPUModel "k20m" is not offered by queue default; it has A100\n`,
      );
    }
  });

  it('fails when no source answers or no queue fits, and tells wrong usage apart', async () => {
    const file = jdlFile('GPUNumber = 5;');
    for (const [args, code, message] of [
      [['discover', '--ldap', down.ldapUrl], 1, /ECONNREFUSED/],
      [['submit', ...ldap, file], 1, /at most 2 GPUs[^]*no queue can run the job/],
      [['discover'], 2, /LCG_GFAL_INFOSYS/],
      [['discover', '--ldap', 'https://127.0.0.1:1'], 2, /not an LDAP source/],
      [['discover', ...ldap, file, file], 2, /only one of/],
      [['submit', ...ldap], 2, /missing required argument/],
      [['submit', ...ldap, file, '--idempotency-key', 'k'], 2, /cannot be used with/],
    ]) {
      expect(await small.cli(args)).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
    }
  });

  it('submits where the job starts soonest, as the load moves', async () => {
    const file = jdlFile('GPUNumber = 2;');
    await eventually(async () => expect(await idsFor(file)).toEqual([idOf(large), idOf(small)]));
    const hold = gate();
    await large.submit(shellJob(hold.wait, 'GPUNumber = 3;'));
    await eventually(async () => expect(await idsFor(file)).toEqual([idOf(small), idOf(large)]));

    const { code, stdout } = await large.cli(['submit', ...ldap, file]);
    hold.open();
    expect([code, stdout]).toEqual([0, expect.stringMatching(`^https://${small.address}/CREAM\\d+\n$`)]);
    expect(await small.client().wait(stdout)).toMatchObject({ state: 'DONE-OK', exitCode: 0 });
  });

  it('goes on to the next CE when the best refuses', async () => {
    const file = jdlFile('Rank = other.GLUE2AcceleratorEnvironmentMemory; Odd = 1;');
    const { code, stdout, stderr } = await small.cli(['submit', ...ldap, file], { user: 'bob' });
    expect([code, stdout]).toEqual([0, expect.stringContaining(small.address)]);
    expect(stderr).toContain(`warning: ${idOf(large)} did not take the job: `);
    expect(stderr.match(/\w+ is (not an attribute|ignored:)/g)).toEqual(['Odd is not an attribute']);
    expect([await jobsAt(large), await jobsAt(small)]).toMatchObject([[], [{ url: stdout.trim() }]]);
  });

  describe('when the best fails on the way', () => {
    /** Stands before the large CE. `fault` may answer a request itself, or drop it after passing it on. */
    async function front(fault) {
      const tls = { cert: readFileSync(large.pki.hostCert), key: readFileSync(large.pki.hostKey) };
      const server = createServer(tls, async (request, response) => {
        const { method, url, headers } = request;
        const body = await buffer(request);
        const pass = () => large.http(method, url.replace('/api/v1', ''), { body, headers });
        const die = () => server.close().closeAllConnections();
        const answer = await (fault(url, { pass, die }) ?? pass());
        if (answer) response.writeHead(answer.status).end(answer.text);
        else request.socket.destroy();
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => server.close().closeAllConnections());
      return `localhost:${server.address().port}/cream-local-default`;
    }
    const refusal = (status, code) => ({ status, text: JSON.stringify({ error: { code, message: code } }) });
    const fullAt = (path) => front((url) => (url.endsWith(path) ? refusal(507, 'no-space') : undefined));

    function submit(first, options = {}) {
      const folder = scratch();
      writeFileSync(join(folder, 'data'), 'data');
      const queues = [first, idOf(small)].map((id) => ({ id, submittable: true }));
      return submitToFirst(queues, shellJob('true', 'InputSandbox = "data";'), {
        proxyFile: small.pki.users.alice.proxy,
        certDir: small.pki.certificates,
        folders: [folder],
        onTry() {},
        onFailure() {},
        ...options,
      });
    }
    const counts = async () => [(await jobsAt(large)).length, (await jobsAt(small)).length];

    it.each([
      ['is down', () => idOf(down), {}],
      ['is down, and no delegation comes first', () => idOf(down), { delegation: false }],
      ['has no room for the job', () => fullAt('/jobs'), {}],
      ['has no room for its input', () => fullAt('/input/data'), {}],
    ])('moves on if it %s', async (_, first, options) => {
      expect((await submit(await first(), options)).url).toContain(small.address);
      expect(await counts()).toEqual([0, 1]);
    });

    it('moves on if it hangs', async () => {
      large.server.kill('SIGSTOP');
      const job = await submit(idOf(large), { connectSeconds: 2 }).finally(() =>
        large.server.kill('SIGCONT'),
      );
      expect(job.url).toContain(small.address);
      expect(await counts()).toEqual([0, 1]);
    });

    it.each([
      ['dies before it answers', '/jobs', ({ pass, die }) => pass().then(die)],
      ['answers with a fault', '/jobs', ({ pass }) => pass().then(() => refusal(500, 'internal'))],
      [
        'loses its answer, and refuses the repeat',
        '/jobs',
        ({ pass }, nth) => (nth ? refusal(503, 'unavailable') : pass().then(() => {})),
      ],
      [
        'starts the job, and answers with a fault',
        '/start',
        ({ pass }) => pass().then(() => refusal(500, 'internal')),
      ],
    ])('makes no second job if it %s, and its key finishes the first', async (_, path, fault) => {
      let nth = 0;
      const first = await front((url, tools) => (url.endsWith(path) ? fault(tools, nth++) : undefined));
      const error = await submit(first).catch((thrown) => thrown);
      expect(await counts()).toEqual([1, 0]);

      await submit(idOf(large), { idempotencyKey: error.idempotencyKey });
      expect(await counts()).toEqual([1, 0]);
    });
  });
});
