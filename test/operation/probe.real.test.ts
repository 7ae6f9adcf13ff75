import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, gate, shellJob, shims, useCe } from '../support/ce.js';
import { CREMA } from '../support/cli.js';
import { useFaults } from '../support/faults.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';

const { path, set: fault } = useFaults(['nvidia-smi']);
const driver = shims({ 'nvidia-smi': 'echo "GPU 0: Tesla K20m"' });
const ce = useCe({ env: { PATH: path(driver) } });
const TMPDIR = scratch();
const probe = (args = [], { env, ...options } = {}) =>
  ce.cli(['probe', ...args], { env: { TMPDIR, ...env }, ...options });
const jobsOfAlice = async () => (await ce.http('GET', '/jobs')).json.jobs;

/** One line, as the Monitoring Plugins' guidelines have it. */
const LINE = /^CREMA (OK|WARNING|CRITICAL|UNKNOWN) - [^|\n]+( \|( \w+=[\d.]+s;[\d.]*;[\d.]*;0)+)?\n$/;

async function expectVerdict(run, state, words) {
  const { code, stdout } = await run;
  expect(stdout).toMatch(LINE);
  expect([code, stdout]).toEqual([
    ['OK', 'WARNING', 'CRITICAL', 'UNKNOWN'].indexOf(state),
    expect.stringContaining(`CREMA ${state} - `),
  ]);
  expect(stdout).toMatch(words);
  expect(readdirSync(TMPDIR)).toEqual([]);
}

/** Until the test ends, Bob has both GPUs. */
async function occupyGpus() {
  const end = gate();
  const job = await ce.submit(shellJob(end.wait, 'GPUNumber = 2;'), { user: 'bob' });
  await ce.reaches(job, 'REALLY-RUNNING');
  onTestFinished(() => (end.open(), ce.finish(job, 'bob')));
}

async function startWaitingProbe(timeout) {
  const env = {
    X509_USER_PROXY: ce.pki.users.alice.proxy,
    X509_CERT_DIR: ce.pki.certificates,
    TMPDIR: scratch(),
  };
  const child = spawn(process.execPath, [CREMA, 'probe', '-r', ce.address, '--gpu', '-t', timeout], { env });
  const ended = Promise.all([once(child, 'exit'), text(child.stdout)]).then(([[code], stdout]) => ({
    code,
    stdout,
  }));
  await eventually(async () => expect(await jobsOfAlice()).toMatchObject([{ state: 'IDLE' }]));
  return { child, ended };
}

describe('crema probe', () => {
  it('is OK after a GPU job and a look at LDAP, with the time of each step, and leaves nothing', async () => {
    const args = ['--gpu', 'Tesla K20m', '--ldap', ce.ldapUrl, '-w', '500'];
    await expectVerdict(
      probe(args),
      'OK',
      /in queue default. it was given GPU \d.*LDAP publishes 1 open queue \| time=[\d.]+s;500;600;0 submit=.* wait=.* output=.* purge=.* ldap=/,
    );
    expect(await jobsOfAlice()).toEqual([]);
  });

  it('warns of a slow CE, and of one that is drained', async () => {
    await expectVerdict(probe(['-w', '0.001']), 'WARNING', /over 0.001 s/);
    await ce.admin('drain');
    onTestFinished(() => ce.admin('undrain'));
    await expectVerdict(probe(), 'WARNING', /disabled submission/);
  });

  it('warns of a job that waits for a busy cluster, and removes it', async () => {
    await occupyGpus();
    await expectVerdict(probe(['--gpu', '-t', '24']), 'WARNING', /after 18 s, job CREAM\d+ was still IDLE/);
    expect(await jobsOfAlice()).toEqual([]);
  });

  it('removes its job when it is interrupted; and when it is killed, the next one does', async () => {
    await occupyGpus();
    const interrupted = await startWaitingProbe('600');
    interrupted.child.kill('SIGTERM');
    await expectVerdict(interrupted.ended, 'UNKNOWN', /interrupted/);
    expect(await jobsOfAlice()).toEqual([]);

    const killed = await startWaitingProbe('600');
    killed.child.kill('SIGKILL');
    const [left] = await jobsOfAlice();
    const named = (JobName) => ce.submit(shellJob('true', `JobName = "${JobName}"; GPUNumber = 1;`));
    const own = await named('my own');
    await named(left.name.replace(/\d{4}/, '2001'));
    await expectVerdict(probe(), 'OK', /ran on/);
    // One whose time is not over may belong to a probe that still runs.
    expect((await jobsOfAlice()).map(({ id }) => id)).toEqual([own.id, left.id]);
    await ce.cancelAll();
  });

  it("is CRITICAL for a node's broken driver, a refusal and a dead LDAP port", async () => {
    fault('nvidia-smi', '[ "$1" != -L ] || { echo "Driver | library mismatch"; exit 9; }');
    await expectVerdict(probe(['--gpu']), 'CRITICAL', /nvidia-smi fails on .*Driver \/ library mismatch/);
    await expectVerdict(probe(['--gpu', 'H100']), 'CRITICAL', /submit failed: .*H100/);
    await expectVerdict(probe([], { user: 'stan' }), 'CRITICAL', /no account/);
    await expectVerdict(
      probe(['--ldap', `ldap://127.0.0.1:${await freePorts(1)}`]),
      'CRITICAL',
      /LDAP failed.* ran on/,
    );
  });

  it('is CRITICAL for a CE that is down, and ends for one that hangs', async () => {
    const port = await freePorts(1);
    await expectVerdict(probe(['-r', `127.0.0.1:${port}`]), 'CRITICAL', /cannot reach/);
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    await once(silent.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void silent.close());
    await expectVerdict(
      probe(['-r', `127.0.0.1:${port}`, '-t', '4']),
      'CRITICAL',
      /submit had not finished after 3 s/,
    );
  });

  it('is UNKNOWN when the fault is on its own side', async () => {
    await expectVerdict(probe([], { env: { X509_USER_PROXY: '/absent' } }), 'UNKNOWN', /\/absent/);
    await expectVerdict(probe(['-t', 'soon']), 'UNKNOWN', /must be a number/);
    await expectVerdict(probe(['--frob']), 'UNKNOWN', /unknown option/);
    await expectVerdict(probe(['--ldap', 'http://x']), 'UNKNOWN', /http:\/\/x/);
  });
});
