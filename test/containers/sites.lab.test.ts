// What does not depend on the runtime, on Apptainer; and MPI, on the runtimes that a launcher can follow.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { eventually, shellJob } from '../support/ce.js';
import { APPTAINER, buildImage, imageNeeds, UDOCKER } from '../support/containers.js';
import { LMOD, moduleTree, openMpiOnLoopback } from '../support/modules.js';
import { describeWith, root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';
import { ACCOUNT, uidOf, useContainerSite } from './suite.js';

const needs = { ...imageNeeds, files: [APPTAINER] };
const example = (name) => readFileSync(join(root, 'examples', name), 'utf8');
const EDITION = 'cat /etc/edition';

describeWith(needs, 'a site with containers', () => {
  const site = useContainerSite('apptainer');
  const { ce, job, registry, cache } = site;
  const editionOf = async (tag) => (await ce.run(job(EDITION, '', tag))).files.out;

  it('runs the example', async () => {
    const jdl = example('container.jdl').replace('docker://busybox:1.37', registry.nameOf('1'));
    const { files } = await ce.run(jdl, { files: { 'container.sh': example('container.sh') } });
    expect(files['container.out']).toMatch(
      new RegExp(`^User ${uidOf(ACCOUNT)} in /\\S+, with GPU GPU-\\S+\nThe shell is /bin/busybox\n`),
    );
  });

  it('pulls once for jobs that start together, and again when the tag is a day old', async () => {
    const old = buildImage('old');
    const pulls = () => registry.asked.filter((url) => url.endsWith('/manifests/moving')).length;
    registry.publish('alone', old);
    registry.publish('moving', old);
    await editionOf('alone');
    const ofOnePull = registry.asked.filter((url) => url.endsWith('/manifests/alone')).length;
    expect(await Promise.all([1, 2, 3].map(() => editionOf('moving')))).toEqual(Array(3).fill('old\n'));
    expect(pulls()).toBe(ofOnePull);

    registry.publish('moving', buildImage('new'));
    expect(await editionOf('moving')).toBe('old\n');
    const folder = join(cache, String(uidOf(ACCOUNT)));
    const age = (days) => {
      const then = Date.now() / 1000 - days * 86_400;
      for (const name of readdirSync(folder)) utimesSync(join(folder, name), then, then);
    };
    age(1.1);
    expect(await editionOf('moving')).toBe('new\n');
    age(32);
    await editionOf('moving');
    expect(readdirSync(folder).filter((name) => !name.endsWith('.lock'))).toHaveLength(1);
  });

  it('runs a SIF file and an unpacked image of the node', async () => {
    const { tree } = buildImage('unpacked');
    const file = join(scratch(), 'image.sif');
    const env = { PATH: `${process.env.PATH}:${join(APPTAINER, '..')}`, APPTAINER_CONFIGDIR: scratch() };
    execFileSync(
      APPTAINER,
      ['--silent', 'build', '--disable-cache', file, `docker-archive:${site.image.archive}`],
      { env },
    );
    const ended = await Promise.all(
      [file, tree].map((path) => ce.run(shellJob(EDITION, `ContainerImage = "${path}";`))),
    );
    expect(ended.map(({ files }) => files.out)).toEqual(['first\n', 'unpacked\n']);
  });

  it('fails a job with the cause when a mount, the image file or its shell is missing', async () => {
    registry.publish('bare', buildImage('bare', { hasShell: false }));
    const jobs = [
      job('true', 'ContainerMounts = {"absent"};'),
      shellJob('true', 'ContainerImage = "/no/such.sif";'),
      job('true', '', 'bare'),
    ];
    const ended = await Promise.all(jobs.map((jdl) => ce.run(jdl)));
    expect(ended.map(({ state, reason }) => `${state} ${reason}`)).toEqual(
      [
        /\/no\/such\/folder, which is to be mounted, is missing/,
        /no such file/,
        /could not be started.*\/bin\/sh/,
      ].map(({ source }) => expect.stringMatching(`^DONE-FAILED ContainerImage .*${source}`)),
    );
  });

  it("refuses one VO's mount to another user", async () => {
    await expect(ce.submit(job('true', 'ContainerMounts = {"databases"};'), { user: 'bob' })).rejects.toThrow(
      'ContainerMounts "databases" is not offered to users with no VO',
    );
  });

  it('cancels a job while its image is being pulled', async () => {
    const pulling = await ce.submit(job('true', '', 'hung'));
    await eventually(() => expect(registry.asked.at(-1)).toMatch(/hung$/));
    await ce.client().cancel(pulling.id);
    await ce.reaches(pulling, 'CANCELLED');
    await site.leavesNothing(pulling);
  });
});

describeWith(needs, 'a site that requires containers, and shares no file system with its nodes', () => {
  const { ce, job } = useContainerSite('apptainer', ({ image }) => ({
    containers: {
      required: true,
      defaultImage: image.archive,
      images: ['127.0.0.1:*/lab/*'],
      pullSeconds: 8,
    },
    lrms: { sharedFileSystem: false },
  }));

  it('runs a job that names no image in its default one, with its sandboxes', async () => {
    const jdl = shellJob('cat in /etc/edition', 'InputSandbox = {"in"};');
    expect((await ce.run(jdl, { files: { in: 'the ' } })).files.out).toBe('the first\n');
  });

  it('refuses other images, and gives up a pull that takes too long', async () => {
    await expect(ce.submit(shellJob('true', 'ContainerImage = "/images/a.sif";'))).rejects.toThrow(
      'is not allowed',
    );
    expect((await ce.run(job('true', '', 'hung'))).reason).toMatch(/more than the site's limit of 8 s$/);
  });
});

const mpiNeeds = {
  root: true,
  commands: [...imageNeeds.commands, ...slurmNeeds.commands, 'mpirun', 'mpicc', 'proot'],
  files: [APPTAINER, UDOCKER, LMOD],
};

describeWith(mpiNeeds, 'containers on two nodes of Slurm', () => {
  const slurm = useSlurm();
  const TWO_NODES = 'JobType = "MPI"; CPUNumber = 2; SMPGranularity = 1;';

  describe.each([
    ['apptainer', { options: ['--mpi=pmix'] }],
    ['udocker', { launcher: 'mpirun' }],
  ])('of %s', (runtime, mpi) => {
    const { ce, job } = useContainerSite(runtime, () => ({
      env: slurm.env,
      lrms: { type: 'slurm', slots: undefined },
      config: {
        software: { modules: { paths: [moduleTree({ 'openmpi/4.1': openMpiOnLoopback('slurm') })] } },
        mpi: { ...mpi, modules: ['openmpi'] },
      },
    }));

    it("starts each rank in the image, with its node's GPU and the launcher's modules", async () => {
      const says = `echo "\${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID} $(${EDITION}) $CUDA_VISIBLE_DEVICES $OMPI_MCA_pml"`;
      const ended = await ce.run(job(says, `${TWO_NODES} GPUNumber = 1;`));
      expect(ended.files.out.trim().split('\n').sort()).toEqual(['0 first 0 ob1', '1 first 0 ob1']);
      expect(await ce.record(ended)).toMatchObject({ nodes: 2, accelerators: [{ count: 1 }, { count: 1 }] });
    });

    // Debian's PRoot, on which udocker runs here, is too old to load programs of today's glibc.
    it.runIf(runtime === 'apptainer')('runs ranks that talk to each other', async () => {
      const hello = join(scratch(), 'hello');
      execFileSync('mpicc', ['-o', hello, join(root, 'examples/mpi-hello.c')]);
      const ended = await ce.run(
        job(
          `${EDITION}; chmod u+x hello; ./hello`,
          `${TWO_NODES} GPUNumber = 1; ContainerMounts = {"usr", "alternatives"}; InputSandbox = {"hello"};`,
        ),
        { files: { hello: readFileSync(hello) } },
      );
      expect(ended, JSON.stringify(ended)).toMatchObject({ state: 'DONE-OK', exitCode: 0 });
      expect(
        ended.files.out
          .replaceAll(/ on \S+,/g, '')
          .trim()
          .split('\n')
          .sort(),
      ).toEqual(['first', 'first', 'rank 0 of 2 GPUs [0]', 'rank 1 of 2 GPUs [0]', 'the ranks add up to 1']);
    });
  });
});
