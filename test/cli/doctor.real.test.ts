import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CHECKS } from '../../cli/doctor/examine.js';
import { ACCOUNT, shims } from '../support/ce.js';
import { isRoot } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { doctor, fileOf, lines, soundSite } from './doctor-site.js';

describe('crema doctor', () => {
  it('passes every check of a sound site, and leaves nothing behind', async () => {
    const env = { TMPDIR: scratch(), PATH: shims({ curl: 'exit 1' }) };
    const ran = join(env.TMPDIR, 'ran');
    const ce = await soundSite({ env, config: { lrms: { hook: fileOf(`#!/bin/sh\n>${ran}\n`, 0o755) } } });
    chmodSync(env.TMPDIR, 0o777);
    const { code, stdout } = await ce.cli(['doctor', '-c', ce.configFile]);
    const passed = new Set(stdout.match(/(?<=^ok +)\S+/gm));
    const turnedOff = ['containers', 'software', 'mpi'];
    const expected = ['configuration', ...Object.keys(CHECKS)].filter((name) => !turnedOff.includes(name));
    // What the disk is depends on the machine.
    expect([...passed.add('state-dir')].sort()).toEqual(expected.sort());
    expect(stdout).toMatch(/the hook \S+ is executable/);
    expect(stdout).toMatch(/\n\n0 failures, \d warnings?\n$/);
    expect([code, readdirSync(ce.dir), readdirSync(env.TMPDIR)]).toEqual([
      0,
      ['crema.yaml', 'grid-mapfile'],
      [],
    ]);
  });

  it('reports all that is wrong at once, and each cause once', async () => {
    const PATH = shims({ sbatch: '', squeue: '', sinfo: 'echo no contact >&2; exit 1' }, scratch());
    const config = {
      lrms: { type: 'slurm', directives: ['#PBS -l x'] },
      trust: { certificates: 'nowhere' },
      https: { key: 'nowhere.key' },
      accounting: { benchmark: undefined },
    };
    const ce = await soundSite({ env: { PATH }, config, mapfile: () => '"/DC=org/CN=A" root\n' });
    const skipped = (why) => [`skipped: ${why}`];
    expect(await doctor(ce, '--test-job')).toMatchObject({
      code: 1,
      commands: lines(
        /^failure: scancel, scontrol, sacct: not found/,
        /^warning: curl/,
        /^ok: found sbatch, /,
      ),
      controller: lines(/^failure: sinfo failed: no contact/),
      queues: skipped('the batch system does not answer'),
      gpus: skipped('the batch system does not answer'),
      accounts: lines(/^failure: .*grid-mapfile:1: no job may run as root/),
      sudo: skipped('the grid-mapfile cannot be read'),
      'site-control': lines(/^failure: "#PBS -l x" is not a directive of slurm/),
      cas: lines(/^failure: .*nowhere does not exist/),
      crls: skipped('the trust directory cannot be used'),
      certificate: lines(/^failure: .*nowhere.key does not exist/),
      ports: lines(/^ok/, /^ok/),
      accounting: lines(/^warning: there is no benchmark/),
      'test-job': skipped('the grid-mapfile cannot be read'),
    });
  });

  it('gives a configuration that does not load as a finding', async () => {
    const ce = await soundSite({ config: { stateDri: 'x' } });
    expect(await doctor(ce)).toEqual({
      code: 1,
      configuration: lines(/^failure: .*yaml:\d+: stateDri is not a key/),
    });
  });

  it('names the accounts that are missing, root under another name, pools, or shared', async () => {
    const users = { toor: 0, solo: 70001, twice: 70002, vo: 70003, left: 70004, right: 70004 };
    const passwd = Object.entries(users).map(([name, uid]) => `echo ${name}:x:${uid}:1::/:/bin/sh`);
    const PATH = shims({ getent: `${passwd.join('\n')}\nexit 2`, sudo: 'echo sudo: no >&2; exit 1' });
    const accounts = ['solo', 'ghost', 'toor', '.pool', 'twice', 'twice', 'left', 'right'];
    const mapfile = () =>
      `${accounts.map((name, i) => `"/DC=org/CN=${i}" ${name}\n`).join('')}"/testvo" vo\n`;
    const found = await doctor(
      await soundSite({ env: { PATH }, mapfile, config: { users: { admins: ['/x'] } } }),
    );
    expect(found.accounts).toEqual(
      lines(
        /^failure: users.admins: /,
        /^failure: .*:2: ghost: no such account/,
        /^failure: .*:3: toor: uid 0/,
        /^failure: the pool \.pool has no account in /,
        /^ok: 6 mappings to solo, twice, left, right, vo$/,
        /^warning: several identities share twice, left, right, vo: /,
      ),
    );
    expect(found.sudo[0]).toMatch(/^failure: \S+ cannot act as solo/);
  });

  it('fails a grid-mapfile that maps nobody', async () =>
    expect(await doctor(await soundSite({ mapfile: () => '# soon\n' }))).toMatchObject({
      code: 1,
      accounts: lines(/^failure: .* maps nobody/),
      sudo: ['skipped: no mapped account can be used'],
    }));

  it.runIf(isRoot)('asks the accounts whether they reach the hook and the job folders', async () => {
    const closed = scratch();
    chmodSync(closed, 0o700);
    writeFileSync(join(closed, 'hook'), '#!/bin/sh\n', { mode: 0o755 });
    const config = { sandboxDir: join(closed, 'jobs'), lrms: { hook: join(closed, 'hook') } };
    const barred = (remedy) =>
      lines(/^ok/, new RegExp(`^failure: ${ACCOUNT} cannot make job folders .*${remedy}`));
    expect(await doctor(await soundSite({ config }))).toMatchObject({
      'site-control': lines(/^ok/, /^failure: nobody cannot run the hook/),
      'sandbox-dir': barred('o\\+x\\)$'),
    });

    // The server leaves the mode of a folder that is in use as it is.
    const used = scratch();
    mkdirSync(join(used, 'old'));
    expect((await doctor(await soundSite({ config: { sandboxDir: used } })))['sandbox-dir']).toEqual(
      barred('1733'),
    );
  });
});
