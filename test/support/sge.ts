import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect } from 'vitest';
import { ACCOUNT, eventually } from './ce.js';
import { root } from './needs.js';
import { freePorts } from './ports.js';
import { scratch } from './scratch.js';

export const sgeNeeds = { root: true, commands: ['sge_qmaster', 'sge_execd', 'qsub', 'cc', 'flock', 'curl'] };

/** A private cell for the enclosing suite: 2 K20m, 4 A100 and 2 MICs. See test/labs/gridengine. */
export function useSge() {
  const dir = join(scratch(), 'sge');
  const env = { SGE_ROOT: dir, SGE_CELL: 'default' };
  const lab = (action) =>
    promisify(execFile)('bash', [join(root, 'test/labs/gridengine'), action, dir], {
      env: { ...process.env, LAB_PORT_BASE: env.SGE_QMASTER_PORT },
    });
  const run = (command, ...args) =>
    execFileSync(command, args, {
      env: { PATH: process.env.PATH, ...env },
      encoding: 'utf8',
      cwd: '/',
      stdio: 'pipe',
      timeout: 30_000,
    }).trim();
  /** Replaces the line that starts with `key` in what qconf shows, and gives the function that undoes it. */
  function amend(show, modify, file, key, value) {
    const load = (text) => (
      writeFileSync(join(dir, 'work', file), `${text}\n`),
      run('qconf', modify, join(dir, 'work', file))
    );
    const before = run('env', 'SGE_SINGLE_LINE=1', 'qconf', show);
    load(before.replace(new RegExp(`^${key} .*`, 'm'), `${key} ${value}`));
    return () => void load(before);
  }

  beforeAll(async () => {
    const port = await freePorts(2);
    Object.assign(env, { SGE_QMASTER_PORT: String(port), SGE_EXECD_PORT: String(port + 1) });
    await lab('up');
  });
  afterAll(() => lab('down'));
  return {
    dir,
    env,
    run,
    setGlobal: (key, value) => amend('-sconf', '-Mconf', 'global', key, value),
    setComplex: (name, value) => amend('-sc', '-Mc', 'complexes', name, value),
    /** Starts whichever daemons are not running. */
    up: () => lab('up'),
    signal: (daemon, signal) =>
      process.kill(Number(readFileSync(join(dir, `run/${daemon}.pid`), 'utf8')), signal),
  };
}

/** The cell as the conformance suite takes it. */
export function sgeLab({ dir, env, run, setGlobal, up, signal }) {
  const field = (batchId, name) => new RegExp(`^${name}: +(.*)`, 'm').exec(run('qstat', '-j', batchId))?.[1];
  return {
    // A job that is rescheduled is signalled only at one of its host's next load reports.
    lrms: { type: 'sge', lostAfterSeconds: 30, claimDir: join(dir, 'work') },
    env: () => env,
    refuses: { GPUMode: 'GPUMode', 'GPUNumber on each host': 'GPUNumber' },
    // What the scheduler has debited on the job's hosts, where it is the only job.
    granted(batchId) {
      const hosts = run('qstat', '-f', '-F', '-u', '*', '-q', 'all.q')
        .split(/^-+$/m)
        .filter((text) => new RegExp(`^ +${batchId} `, 'm').test(text));
      const value = (name) => new RegExp(`:${name}=(\\S+)`).exec(hosts[0])?.[1];
      const model = value('gpu_model');
      const [, free, unit] = /([\d.]+)(\w)/.exec(value('mem_free'));
      return {
        nodes: hosts.length,
        cpus: hosts.reduce((sum, text) => sum + Number(/ \d+\/(\d+)\/\d+ /.exec(text)[1]), 0),
        gpus: { k20m: 2, a100: 4 }[model] - value('gpu'),
        model,
        mics: 2 - value('mic'),
        memoryMiB: Math.round((16_000 - free * (unit === 'G' ? 1024 : 1)) / 4) * 4,
        wallSeconds: Number(/h_rt=(\d+)/.exec(field(batchId, 'hard resource_list'))?.[1]),
        isExclusive: /exclusive=true/i.test(field(batchId, 'hard resource_list')),
      };
    },
    k20Address: /^k20$/,
    k20Devices: /^0,1$/,
    commands: { submit: 'qsub', status: 'qstat' },
    async outage() {
      signal('qmaster', 'SIGTERM');
      await eventually(() => expect(() => run('qconf', '-sh')).toThrow());
      return up;
    },
    fillQueue() {
      const filler = run('runuser', '-u', ACCOUNT, '--', 'qsub', '-terse', '-h', '-b', 'y', 'true');
      const undo = setGlobal('max_jobs', 1);
      return () => (undo(), run('qdel', filler));
    },
    evict: (batchId) => run('qmod', '-f', '-rj', batchId),
    site: { directive: '-A fixed', project: 'physics' },
    hookLine: '#$ -ac hook=yes',
    siteOf: (batchId) => ({
      directive: field(batchId, 'account') === 'fixed',
      hookLine: field(batchId, 'context') === 'hook=yes',
      project: field(batchId, 'project'),
    }),
  };
}
