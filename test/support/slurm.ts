import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect } from 'vitest';
import { eventually } from './ce.js';
import { freePorts } from './ports.js';
import { root } from './needs.js';
import { scratch } from './scratch.js';

export const slurmNeeds = { root: true, commands: ['munged', 'slurmctld', 'slurmd', 'sbatch', 'curl'] };

/** A private cluster for the enclosing suite: 2 K20m, 4 A100 and 2 MICs. See test/labs/slurm for `settings`. */
export function useSlurm(settings = {}) {
  const dir = join(scratch(), 'slurm');
  const env = { SLURM_CONF: join(dir, 'etc/slurm.conf') };
  let portBase;
  const lab = (action) =>
    promisify(execFile)('bash', [join(root, 'test/labs/slurm'), action, dir], {
      env: { ...process.env, LAB_PORT_BASE: String(portBase), ...settings },
    });

  beforeAll(async () => {
    portBase = await freePorts(6);
    await lab('up');
  });
  afterAll(() => lab('down'));
  return {
    env,
    run: (command, ...args) =>
      execFileSync(command, args, {
        env: { PATH: process.env.PATH, ...env },
        encoding: 'utf8',
        cwd: '/',
        timeout: 30_000,
      }).trim(),
    /** Starts whichever daemons are not running. */
    up: () => lab('up'),
    signal: (daemon, signal) =>
      process.kill(Number(readFileSync(join(dir, `run/${daemon}.pid`), 'utf8')), signal),
  };
}

/** The cluster as the conformance suite takes it. */
export function slurmLab({ env, run, up, signal }) {
  const show = (batchId) => run('scontrol', '-d', '-o', 'show', 'job', batchId);
  const field = (batchId, name) => new RegExp(` ${name}=(\\S*)`).exec(show(batchId))?.[1];
  async function outage() {
    signal('slurmctld', 'SIGTERM');
    await eventually(() => expect(() => signal('slurmctld', 0)).toThrow());
    return up;
  }
  async function restartWith(configuration) {
    await outage();
    writeFileSync(env.SLURM_CONF, configuration);
    await up();
  }
  return {
    lrms: { type: 'slurm' },
    env: () => env,
    refuses: { GPUMode: 'GPUMode' },
    granted(batchId) {
      const [, model, gpus] = / GRES=gpu:(\w+):(\d+)/.exec(show(batchId)) ?? [];
      const [memory, unit] = field(batchId, 'MinMemoryNode')?.match(/\d+|[MG]/g) ?? [];
      const [seconds, minutes, hours, days = 0] = field(batchId, 'TimeLimit')
        .split(/[-:]/)
        .map(Number)
        .reverse();
      return {
        nodes: Number(field(batchId, 'NumNodes')),
        cpus: Number(field(batchId, 'NumCPUs')),
        gpus: Number(gpus),
        model,
        mics: Number(/ GRES=mic:(\d+)/.exec(show(batchId))?.[1]),
        memoryMiB: memory * (unit === 'G' ? 1024 : 1),
        wallSeconds: ((days * 24 + hours) * 60 + minutes) * 60 + seconds,
        isExclusive: field(batchId, 'OverSubscribe') === 'NO',
      };
    },
    k20Devices: /^0,1$/,
    commands: { submit: 'sbatch', status: 'squeue' },
    outage,
    // MaxJobCount also counts the jobs that have ended and are still listed, and changes only at a restart.
    async fillQueue() {
      const usual = readFileSync(env.SLURM_CONF, 'utf8');
      await restartWith(usual.replace(/^MaxJobCount=.*/m, 'MaxJobCount=2'));
      return () => restartWith(usual);
    },
    evict(batchId) {
      const urgent = ['-p', 'urgent', '-w', field(batchId, 'NodeList'), '--exclusive'];
      run('sbatch', ...urgent, '-o', '/dev/null', '--wrap', 'true');
    },
    site: { directive: '--comment=fixed', project: 'physics' },
    hookLine: '#SBATCH --nice=7',
    siteOf: (batchId) => ({
      directive: field(batchId, 'Comment') === 'fixed',
      hookLine: field(batchId, 'Nice') === '7',
      project: field(batchId, 'Account'),
    }),
  };
}

/** Gives a function that makes the controller forget all that has happened since, as a crash does. */
export async function remember(slurm) {
  async function restartAfterCopying(from, to) {
    await slurmLab(slurm).outage();
    execFileSync('cp', ['-aT', from, to]);
    await slurm.up();
  }
  const [state, saved] = [join(slurm.env.SLURM_CONF, '../../state'), join(scratch(), 'state')];
  await restartAfterCopying(state, saved);
  return () => restartAfterCopying(saved, state);
}
