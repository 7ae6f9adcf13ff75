import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { shellJob, shims } from '../support/ce.js';
import { CREMA } from '../support/cli.js';
import { htcondorNeeds, useHtcondor } from '../support/htcondor.js';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';
import { runOnNewSite } from './init-site.js';

const jdl = shellJob('echo "GPU $CUDA_VISIBLE_DEVICES"', 'GPUNumber = 1;');

/** The lab machine has Slurm's programs, which `init` would take first. */
function pathWithoutSlurm() {
  const folder = scratch();
  execFileSync('sh', ['-c', 'ln -s /usr/bin/* . && rm -f sbatch qsub bsub kubectl'], { cwd: folder });
  return folder;
}

function givesAGpu(lrms, env) {
  it.each([
    ['no shared folder', () => []],
    ['a shared folder', () => ['--sandbox-dir', join(scratch(), 'jobs')]],
  ])('with %s', async (_, options) =>
    expect(await runOnNewSite({ env: env(), lrms, jdl, options: options() })).toMatch(/^GPU \S+\n$/),
  );
}

describeWith(slurmNeeds, 'crema init writes a site that runs a GPU job on Slurm', () => {
  const slurm = useSlurm();
  givesAGpu('slurm', () => slurm.env);
});

describeWith(htcondorNeeds, 'crema init writes a site that runs a GPU job on HTCondor', () => {
  const { env } = useHtcondor();
  givesAGpu('htcondor', () => ({ ...env, PATH: `${env.PATH.split(':')[0]}:${pathWithoutSlurm()}` }));
});

describe('crema init writes a site that runs a GPU job with no batch system', () => {
  const card =
    'uuid, name, memory.total [MiB]\nGPU-00000000-0000-0000-0000-000000000000, NVIDIA L40S, 46068 MiB';
  givesAGpu('local', () => ({ PATH: shims({ 'nvidia-smi': `echo '${card}'` }, pathWithoutSlurm()) }));
});

describeWith({ root: true, commands: ['unshare'] }, 'crema init on a host whose name leads nowhere', () =>
  it('calls the CE localhost, and says so', () => {
    const dir = scratch();
    const script = `hostname nowhere.invalid && ${process.execPath} ${CREMA} init ${dir} --trial 2>&1`;
    const said = execFileSync('unshare', ['--uts', '--net', 'sh', '-c', script], { encoding: 'utf8' });
    expect(said).toContain('nowhere.invalid leads to no address');
    expect(readFileSync(join(dir, 'crema.yaml'), 'utf8')).toContain('hostname: "localhost"');
  }),
);
