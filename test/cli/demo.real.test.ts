import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { exchange } from '../portal/sign-in.js';
import { eventually, shims, TestCe } from '../support/ce.js';
import { CREMA, crema } from '../support/cli.js';
import { scratch } from '../support/scratch.js';

describe('crema demo', () => {
  it('goes from a job to its LDAP entry and APEL record on declared GPUs, from a folder closed to other accounts', async () => {
    const dir = scratch();
    chmodSync(dir, 0o700);
    const { code, stdout, stderr } = await crema(['demo', '--dir', dir], {
      env: { PATH: shims({ 'nvidia-smi': 'exit 9' }) },
    });
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(
      /declared.*unmeasured.*Running as (?!root).*DEVICES=0,1\n.*EnvironmentModel: Tesla K20m\n.*APEL-individual-job-message.*%%\n$/s,
    );
    expect(
      (await crema(['usage', 'export', '-c', join(dir, 'crema.yaml'), '--format', 'summary'])).stdout,
    ).toContain('NumberOfJobs: 1\n');
    expect(
      (await crema(['usage', 'export', '-c', join(dir, 'crema.yaml'), '--to', '2020-01-01'])).stdout,
    ).toBe('');
  });

  it('with --keep prints a link that signs its user in, as an administrator who can submit', async () => {
    const dir = scratch();
    const demo = spawn(process.execPath, [CREMA, 'demo', '--keep', '--dir', dir]);
    const exited = once(demo, 'exit');
    onTestFinished(() => (demo.kill(), exited));
    let stdout = '';
    demo.stdout.on('data', (chunk) => (stdout += chunk));
    const printed = /localhost:(\d+)\/portal\/#\/sign-in\?link=(\S+)\n.*throwaway CA/s;
    const [, port, link] = await eventually(() => printed.exec(stdout).slice(), 60_000);

    const ce = Object.assign(new TestCe(), { port, pki: { certificates: join(dir, 'pki', 'certificates') } });
    const { browser } = await exchange(ce, link);
    expect((await ce.http('GET', '/whoami', browser)).json).toMatchObject({
      name: 'Demo User',
      isAdmin: true,
      account: expect.any(String),
    });
  });

  it('uses the GPUs that nvidia-smi finds', async () => {
    const card =
      'uuid, name, memory.total [MiB]\nGPU-00000000-0000-0000-0000-000000000000, NVIDIA L40S, 46068 MiB';
    const { stdout } = await crema(['demo'], { env: { PATH: shims({ 'nvidia-smi': `echo '${card}'` }) } });
    expect(stdout).toMatch(
      /real GPUs: NVIDIA L40S.*DEVICES=GPU-.*EnvironmentModel: NVIDIA L40S\n.*1 × NVIDIA L40S, .*unmeasured/s,
    );
  });
});
