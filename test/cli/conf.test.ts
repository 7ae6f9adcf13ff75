import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { BATCH_TYPES } from '../../blah/types.js';
import { loadConfig } from '../../ce-server/config/load.js';
import { shims } from '../support/ce.js';
import { crema } from '../support/cli.js';
import { root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

describe('conf/', () => {
  const names = readdirSync(join(root, 'conf')).flatMap((name) => /^(.*)\.yaml$/.exec(name)?.[1] ?? []);
  const types = names.filter((name) => name !== 'blahpd');

  it('has one configuration for each batch system', () =>
    expect(types.toSorted()).toEqual(BATCH_TYPES.toSorted()));

  it.each(types)('has a configuration for %s that loads', (type) =>
    expect(loadConfig(join(root, `conf/${type}.yaml`)).config.lrms.type).toBe(type),
  );

  it.each(['slurm', 'kubernetes', 'local'])(
    'has examples in the comments of %s.yaml that load too',
    (type) => {
      const file = join(scratch(), 'crema.yaml');
      writeFileSync(
        file,
        readFileSync(join(root, `conf/${type}.yaml`), 'utf8').replace(/^( *)# (?=\w+: )/gm, '$1'),
      );
      expect(loadConfig(file).config.accounting.benchmark.value).toBe(15.5);
    },
  );
});

describe('crema init', () => {
  async function init(programs, ...args) {
    const PATH = shims(Object.fromEntries(programs.split(' ').map((name) => [name, 'exit 1'])), scratch());
    const { stdout, stderr } = await crema(['init', join(scratch(), 'site'), '--no-trial', ...args], {
      env: { PATH },
    });
    return [loadConfig(stdout.trim()).config.lrms.type, /^warning: (.*)/.exec(stderr)?.[1]];
  }
  const CLIENTS = {
    // With its imitations of Torque and OpenLava.
    slurm: 'sbatch qsub qstat pbsnodes bsub bjobs lsid',
    htcondor: 'condor_submit',
    sge: 'qsub qstat qconf',
    torque: 'qsub qstat qmgr pbsnodes',
    pbspro: 'qsub qstat qmgr pbsnodes pbs_rstat',
    lsf: 'bsub bjobs bhosts',
    kubernetes: 'kubectl',
  };

  it.each(BATCH_TYPES.filter((type) => type !== 'local'))('knows %s by its programs', async (type) =>
    expect(await init(CLIENTS[type])).toEqual([type, undefined]),
  );

  it('knows that it runs in a pod', async () => {
    const env = { PATH: scratch(), KUBERNETES_SERVICE_HOST: '127.0.0.1' };
    const { stdout, stderr } = await crema(['init', join(scratch(), 'site')], { env });
    expect(loadConfig(stdout.trim()).config.lrms.type).toBe('kubernetes');
    expect(stderr).toContain('conf/kubernetes/rbac.yaml');
  });

  it('writes what it is told, whatever the characters, and refuses what would not work', async () => {
    const dir = join(scratch(), 'a "b" #c');
    const options = ['--lrms', 'slurm', '--site', '007', '--state-dir', 'x: y', '--sandbox-dir', dir];
    const { stdout } = await crema(['init', dir, ...options], { cwd: '/tmp' });
    expect(loadConfig(stdout.trim()).config).toMatchObject({
      site: { name: '007' },
      stateDir: '/tmp/x: y',
      sandboxDir: dir,
      lrms: { sharedFileSystem: true },
    });
    const refused = async (...args) => (await crema(['init', scratch(), ...args])).stderr;
    expect(await refused('--site', 'my site')).toContain('only letters');
    expect(await refused('--trial', 'root')).toContain('not root');
    expect(await refused('--lrms', 'kubernetes', '--sandbox-dir', dir)).toContain('leave --sandbox-dir out');
  });

  it('says when it finds none or several, and takes the one that it is told', async () => {
    const both = `${CLIENTS.htcondor} ${CLIENTS.torque}`;
    expect(await init('qsub')).toEqual(['local', expect.stringMatching(/^no batch system .*--lrms/)]);
    expect(await init(both)).toEqual(['torque', expect.stringMatching(/also htcondor; --lrms/)]);
    expect(await init(both, '--lrms', 'htcondor')).toEqual(['htcondor', undefined]);
  });
});
