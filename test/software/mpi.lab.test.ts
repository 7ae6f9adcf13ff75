import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { doctor, soundSite } from '../cli/doctor-site.js';
import { eventually, sharedFolder, shellJob, useCe } from '../support/ce.js';
import { LMOD, moduleTree, openMpiOnLoopback, writeTree } from '../support/modules.js';
import { describeWith, root } from '../support/needs.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';

const needs = {
  ...slurmNeeds,
  commands: [...slurmNeeds.commands, 'mpirun', 'mpicc', 'gmx_mpi'],
  files: [LMOD],
};
const TWO_NODES = 'JobType = "MPI"; CPUNumber = 4; SMPGranularity = 2;';
const RANK = '${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}';
const lines = (text) => text.trim().split('\n').sort();

function site(plm, mpi) {
  const announcing = (program) => `#!/bin/sh\necho "from the module" >&2\nexec /usr/bin/${program} "$@"\n`;
  const gromacs = writeTree({ gmx: announcing('gmx'), gmx_mpi: announcing('gmx_mpi') });
  const folder = moduleTree({
    'openmpi/4.1': openMpiOnLoopback(plm),
    'gromacs/2022.5': `prepend-path PATH ${gromacs}\nsetenv GROMACS_VERSION 2022.5`,
  });
  const modules = { paths: [folder], offered: ['gromacs/2022.5'] };
  return { software: { modules }, mpi: { ...mpi, modules: ['openmpi'] } };
}

async function runExample(ce, name) {
  const { stdout, stderr } = await ce.cli(['submit', join(root, 'examples', name)]);
  expect(stderr).not.toMatch(/warning/i);
  const ended = await ce.finish({ id: stdout.trim().split('/').at(-1) });
  expect(ended, JSON.stringify(ended).slice(0, 3000)).toMatchObject({ state: 'DONE-OK', exitCode: 0 });
  return ended.files;
}

function expectWater(files, ranks) {
  expect(files['water.err']).toContain('from the module');
  expect(files['water.log']).toContain(`Using ${ranks}`);
  expect(files['water.log']).toMatch(/^ +500 +1\.00000$/m);
  expect(files['water.gro'].split('\n')[1].trim()).toBe('2652');
}

describeWith(needs, 'Open MPI on two nodes of Slurm', () => {
  const slurm = useSlurm();
  const isIdle = () => eventually(() => expect(slurm.run('squeue', '-h')).toBe(''), 60_000);

  describe.each([
    ['srun', { options: ['--mpi=pmix'] }],
    ['mpirun', { launcher: 'mpirun' }],
  ])('with %s', (launcher, mpi) => {
    const ce = useCe({ env: slurm.env, config: { lrms: { type: 'slurm' }, ...site('slurm', mpi) } });

    it('runs the example, whose ranks talk to each other', async () => {
      const said = lines((await runExample(ce, 'mpi-hello.jdl'))['hello.out']);
      expect(said.map((line) => line.replace(/ on \S+,/, ''))).toEqual([
        ...[0, 1, 2, 3].map((rank) => `rank ${rank} of 4 GPUs [0]`),
        'the ranks add up to 6',
      ]);
    });

    it("gives each rank its own node's GPUs, and the job's modules, variables and folder", async () => {
      const other = slurm.run(
        'sbatch',
        '--parsable',
        '-wa100',
        '--gres=gpu:2',
        '-o/dev/null',
        '--wrap=sleep 600',
      );
      await eventually(() => expect(slurm.run('squeue', '-ho%T', '-j', other)).toBe('RUNNING'));
      const { files } = await ce.run(
        shellJob(
          'echo "$SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $GROMACS_VERSION $MINE $OMP_NUM_THREADS $(cat in)"',
          `${TWO_NODES} GPUNumber = 2; Modules = {"gromacs"}; Environment = {"MINE=it's"}; InputSandbox = {"in"};`,
        ),
        { files: { in: 'input' } },
      );
      slurm.run('scancel', other);
      expect(lines(files.out)).toEqual(
        ['a100 2,3', 'a100 2,3', 'k20 0,1', 'k20 0,1'].map((node) => `${node} 2022.5 it's 1 input`),
      );
    });

    it('hides all GPUs from a job that asked for none, and gives StdInput to the first rank', async () => {
      const more =
        'JobType = "Mpich"; CPUNumber = 3; HostNumber = 2; StdInput = "in"; InputSandbox = {"in"};';
      const script = `echo ${RANK} [\${CUDA_VISIBLE_DEVICES-all}] $([ ${RANK} != 0 ] || cat)`;
      const { files } = await ce.run(shellJob(script, more), { files: { in: 'input' } });
      expect(lines(files.out)).toEqual(['0 [] input', '1 []', '2 []']);
    });

    it('ends the other ranks when one fails, and gives its exit code', async () => {
      const ended = await ce.run(shellJob(`[ ${RANK} != 3 ] || exit 7; sleep 600`, TWO_NODES));
      expect(ended).toMatchObject({ state: 'DONE-OK', exitCode: 7 });
      await isIdle();
    });

    it('suspends, resumes and cancels the ranks of both nodes', async () => {
      const pids = sharedFolder();
      const job = await ce.submit(shellJob(`touch ${pids}/$$; exec sleep 600`, TWO_NODES));
      const stateOf = (pid) =>
        existsSync(`/proc/${pid}`)
          ? /State:\s+(\w)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]
          : '';
      const areAll = (state) =>
        eventually(() => expect(readdirSync(pids).map(stateOf)).toEqual(Array(4).fill(state)));
      await areAll('S');
      await ce.reaches(job, 'REALLY-RUNNING');
      await ce.client().suspend(job.id);
      await areAll('T');
      await ce.reaches(job, 'HELD');
      await ce.client().resume(job.id);
      await areAll('S');
      await ce.client().cancel(job.id);
      await ce.reaches(job, 'CANCELLED');
      await areAll('');
      expect(await ce.record(job)).toMatchObject({ nodes: 2, cpus: 4 });
    });

    it('lets every rank checkpoint before the wall time ends', async () => {
      const ended = await ce.run(
        shellJob(
          `trap "sleep 0.3; echo saved ${RANK}; exit" TERM; sleep 600 & wait`,
          `${TWO_NODES} MaxWallTime = 20;`,
        ),
      );
      expect(ended).toMatchObject({ state: 'DONE-FAILED', reason: expect.stringMatching(/time/) });
      expect(lines(ended.files.out)).toEqual([0, 1, 2, 3].map((rank) => `saved ${rank}`));
    });

    it("charges both nodes' GPUs, and the CPU time of all ranks", async () => {
      const burn = 'sh -c "ulimit -t 1; while :; do :; done"; true';
      const job = await ce.submit(shellJob(burn, `${TWO_NODES} GPUNumber = 2;`));
      await ce.finish(job);
      const { cpuSeconds, accelerators, wallSeconds, ...record } = await ce.record(job);
      expect(record).toMatchObject({ nodes: 2, cpus: 4 });
      expect(cpuSeconds).toBeGreaterThan(2.5);
      expect(cpuSeconds).toBeLessThan(7);
      expect(accelerators).toMatchObject(Array(2).fill({ count: 2, allocatedSeconds: 2 * wallSeconds }));
    });

    it('runs GROMACS across both', async () => {
      expectWater(await runExample(ce, 'gromacs/gromacs-mpi.jdl'), '2 MPI processes');
    });

    it.runIf(launcher === 'srun')('runs GROMACS without MPI', async () => {
      expectWater(await runExample(ce, 'gromacs/gromacs.jdl'), '1 MPI thread');
    });

    it('starts as many ranks on whole nodes as the job names, and leaves their threads to it', async () => {
      const more =
        'JobType = "MPI"; WholeNodes = true; HostNumber = 2; SMPGranularity = 2; QueueName = "gpu";';
      const { files } = await ce.run(
        shellJob('echo $SLURMD_NODENAME ${CUDA_VISIBLE_DEVICES-all} $OMP_NUM_THREADS', more),
      );
      expect(lines(files.out)).toEqual(['a100 all', 'a100 all', 'k20 all', 'k20 all']);
    });
  });

  it.each([
    [[], /^warning: Slurm has no MpiDefault.*pmix/],
    [['--mpi=pmix_v1'], /^failure: --mpi=pmix_v1 is not installed/],
    [['--mpi=pmix'], /^ok: ranks are started with srun/],
  ])('has doctor check the options %j for srun', async (options, last) => {
    const ce = await soundSite({ env: slurm.env, config: { lrms: { type: 'slurm' }, mpi: { options } } });
    expect((await doctor(ce)).mpi.at(-1)).toMatch(last);
  });

  describe("with a site's own command", () => {
    const command = ['sh', '-c', 'cat "$0"; exec srun "$@"', '{hostfile}', '-n{ranks}', '-N{nodes}'];
    const ce = useCe({ env: slurm.env, config: { lrms: { type: 'slurm' }, mpi: { command } } });

    it('writes a host file of the nodes that Slurm has given', async () => {
      const { files } = await ce.run(shellJob('echo $SLURMD_NODENAME', `${TWO_NODES} QueueName = "gpu";`));
      expect(lines(files.out)).toEqual([...Array(4).fill('a100'), ...Array(4).fill('k20')]);
    });
  });
});

describeWith({ commands: ['mpirun', 'mpicc'], files: [LMOD] }, 'Open MPI on the local back end', () => {
  const ce = useCe({ config: site('isolated', {}) });

  it('runs more ranks than the machine may have cores, with the GPUs of the job', async () => {
    const jdl = readFileSync(join(root, 'examples/mpi-hello.jdl'), 'utf8').replace('SMPGranularity = 2;', '');
    const files = { 'mpi-hello.c': readFileSync(join(root, 'examples/mpi-hello.c')) };
    const said = (await ce.run(jdl, { files })).files['hello.out'];
    expect(said.match(/of 4 on \S+, GPUs \[0\]/g)).toHaveLength(4);
    expect(said).toContain('add up to 6');
  });
});
