import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { offersOf } from '../../blah/placement/offer.js';
import { SLURM_CAPABILITIES } from '../../blah/slurm/capabilities.js';
import { configSchema } from '../../ce-server/config/schema.js';
import { siteFeatures } from '../../ce-server/features/features.js';
import { admit } from '../../ce-server/jobs/admission.js';
import { previewScript } from '../../ce-server/preview.js';
import { parseModuleList } from '../../ce-server/software/module-list.js';
import { parseJdl } from '../../jdl/index.js';
import { find, source, treeOf } from '../client/sources.js';
import { k20, node, queue } from '../infoprovider/cluster.js';
import { root } from '../support/needs.js';

const inventory = {
  product: 'slurm',
  queues: [queue('gpu')],
  nodes: ['a', 'b'].map((name) =>
    node(name, { queues: ['gpu'], cpus: 8, devices: [{ model: k20, total: 2, used: 0 }] }),
  ),
};
const software = {
  modules: { offered: ['gromacs/2023.5', 'gromacs/2024.1', 'R/4', 'r/3', 'bio/blast/2.15', 'cuda.old'] },
  conda: { environments: [{ name: 'pytorch', prefix: '/sw/pytorch' }] },
};
const configOf = (more) => configSchema.parse({ site: { name: 'A' }, lrms: { type: 'slurm' }, ...more });
const parse = (attributes) => parseJdl(`Executable = "/bin/true"; ${attributes}`);

/** The CE's refusal, if any, once discovery has been seen to agree. */
async function verdict(attributes, { features: ofBackEnd, ...config }) {
  const capabilities = { ...SLURM_CAPABILITIES, features: ofBackEnd };
  const features = siteFeatures(configOf(config), { adapter: { capabilities } });
  let refusal;
  try {
    admit(
      parse(attributes),
      { hasProxy: true },
      { batchSystem: 'slurm', offers: offersOf(inventory), capabilities, features },
    );
  } catch (error) {
    expect(error.code).toBe('unsatisfiable');
    refusal = error.message;
  }
  for (const glue of ['2.0', '2.1']) {
    const tree = treeOf('ce', { inventory }, { glue, capabilities, features: features.offer() });
    // As in a top BDII.
    const { url } = await source(tree.filter(({ dn }) => !dn.startsWith('GLUE2ApplicationEnvironmentID')));
    const { queues, rejected } = await find([url], attributes);
    expect([queues.length, rejected.length]).toEqual(refusal ? [0, 1] : [1, 0]);
  }
  return refusal;
}

const IMAGE = 'ContainerImage = "docker://debian";';
const TWO = 'JobType = "MPI"; HostNumber = 2;';
const unshared = { mpi: {}, lrms: { type: 'slurm', sharedFileSystem: false } };
const claiming = { mpi: {}, features: { claimsDevices: true } };
const refused = { software: 'not here', mpi: 'not here', service: 'not here' };
const refusing = { software, mpi: {}, services: {}, features: { refused } };

describe('the CE and discovery', () => {
  it.each([
    ['Modules = {"gromacs/2024.1", "gromacs/2023", "R", "r/3", "bio/blast", "cuda.old"};', { software }],
    ['CondaEnvironment = "pytorch";', { software }],
    ['CondaEnvironment = "/home/me/env";', { software: { conda: {} } }],
    [`${TWO} GPUNumber = 2;`, { mpi: {} }],
    ['JobType = "Mpich"; CPUNumber = 8;', unshared],
    [TWO, claiming],
    [`${TWO} GPUNumber = 1; WholeNodes = true;`, claiming],
    ['JobType = "MPI"; GPUNumber = 2;', claiming],
    ['Service = true;', { services: {} }],
    [IMAGE, { containers: { required: true } }],
    ['', { containers: { required: true, defaultImage: 'debian' } }],
    [`${IMAGE} JobType = "MPI"; Modules = "R";`, { containers: {}, mpi: {}, software }],
  ])('take %s', async (attributes, site) => {
    expect(await verdict(attributes, site)).toBeUndefined();
  });

  it.each([
    ['Modules = "gromacs";', {}, /:1:37: Modules is not enabled/],
    ['Modules = "gromacs";', { software: { conda: {} } }, /Modules is not enabled/],
    ['Modules = "gromacs/202";', { software }, /it has gromacs\/2023.5, gromacs\/2024.1$/],
    ['Modules = "gromcas";', { software }, /it has gromacs\/2023.5, gromacs\/2024.1$/],
    ['Modules = "r/4";', { software }, /it has R\/4, r\/3$/],
    ['Modules = "cuda";', { software }, /is not offered/],
    ['Modules = "gromacs/";', { software }, /is not offered/],
    ['Modules = "R gromacs";', { software }, /a string of its own/],
    ['Modules = "gromacs";', refusing, /Modules cannot be given here: not here/],
    [
      'CondaEnvironment = "pytorch";',
      { software: { modules: software.modules } },
      /CondaEnvironment is not enabled/,
    ],
    ['CondaEnvironment = "jax";', { software }, /this site has pytorch/],
    ['CondaEnvironment = "environment.yml";', { software }, /is a file/],
    ['CondaEnvironment = "/a:b";', { software }, /cannot be put in PATH/],
    ['JobType = "MPI";', {}, /JobType "MPI" is not enabled/],
    ['JobType = "MPI"; HostNumber = 3;', {}, /JobType "MPI" is not enabled/],
    [
      'JobType = "MPI"; CPUNumber = 6; SMPGranularity = 2;',
      { mpi: {} },
      /at most 4 CPUs, on 2 nodes with SMPGranularity 2$/,
    ],
    ['JobType = "MPI";', refusing, /JobType "MPI" cannot be given here: not here/],
    [
      'JobType = "MPI"; CPUNumber = 9;',
      unshared,
      /cannot run on 2 nodes here, since they share no file system/,
    ],
    [`${TWO} GPUNumber = 1;`, claiming, /add WholeNodes = true/],
    [IMAGE, {}, /ContainerImage is not enabled/],
    ['', { containers: { required: true } }, /ContainerImage is missing/],
    [`${IMAGE} JobType = "MPI";`, { containers: { runtime: 'docker' }, mpi: {} }, /cannot start its ranks/],
    [`${IMAGE} Modules = "R";`, { containers: {}, software }, /a container does not see/],
    [`${IMAGE} CondaEnvironment = "pytorch";`, { containers: {}, software }, /a container does not see/],
    ['Service = true;', {}, /Service is not enabled/],
    ['Service = true;', refusing, /Service cannot be given here/],
  ])('refuse %s (%#)', async (attributes, site, message) => {
    expect(await verdict(attributes, site)).toMatch(message);
  });
});

it.each([
  [{}, 0, 0],
  [{ compound: true }, 1, 0],
  [{ schedules: true }, 0, 1],
])('finds a site with the workflows %j only for what it has enabled', async (workflows, ...expected) => {
  const features = siteFeatures(configOf({ workflows }), { adapter: { capabilities: SLURM_CAPABILITIES } });
  const { url } = await source(treeOf('ce', { inventory }, { features: features.offer() }));
  const jobs = ['JobType = "Parametric"; Parameters = 2;', 'Schedule = "@daily";'];
  const found = await Promise.all(jobs.map((attributes) => find([url], attributes)));
  expect(found.map(({ queues }) => queues.length)).toEqual(expected);
  for (const { reason } of found.flatMap(({ rejected }) => rejected)) expect(reason).toContain('not enabled');
});

it.each([
  [{ mpi: { launcher: 'srun' }, lrms: { type: 'local' } }, /srun is Slurm's/],
  [{ mpi: { modules: ['openmpi'] } }, /needs software.modules/],
  [{ mpi: { launcher: 'srun', command: ['mpiexec'] } }, /takes the place of launcher/],
  [{ mpi: { command: ['mpiexec', '-n', '{rank}'] } }, /unknown placeholder/],
  [{ software: { modules: { paths: ['modules'] } } }, /absolute path/],
])('refuses the configuration %j', (config, message) => {
  expect(() => siteFeatures(configOf(config), { adapter: { capabilities: {} } })).toThrow(message);
});

it('reads the lists of Lmod and Environment Modules', () => {
  const lmod =
    'gmx(@gromacs/2024)\n/sw/modules:\ngromacs/\ngromacs/new(@gromacs/2024)\ngromacs/2024\nplain\n';
  const tcl = '/sw/tcl:\r\nR/4.3(default:stable) <L>\r\nR/3 <F>\r\nb(@)\r\nWARNING: no cache\r\n\r\n';
  expect(parseModuleList(lmod)).toEqual(['gmx', 'gromacs/2024', 'gromacs/new', 'plain']);
  expect(parseModuleList(tcl)).toEqual(['R/4.3', 'R/stable', 'b']);
});

describe('a preview with no site', () => {
  const example = (name) => parseJdl(readFileSync(join(root, 'examples', name), 'utf8'));
  const preview = (parsed, type) => previewScript(parsed, undefined, type, () => {});

  it.each(['slurm', 'sge', 'torque', 'pbspro', 'lsf', 'local'])("shows AMBER's on %s", async (type) => {
    const [one, two] = await Promise.all(
      ['amber', 'amber-mpi'].map((name) => preview(example(`amber/${name}.jdl`), type)),
    );
    expect(one).toMatch(/crema_load_module \S*amber/);
    expect(one).not.toContain('crema_with_launcher');
    expect(two).toMatch(type === 'slurm' ? /"\$1" '?srun'? '?--ntasks='?2 / : /"\$1" '?mpirun'? '?-np'? 2 /);
  });

  it('refuses MPI on several nodes of HTCondor', async () => {
    await expect(preview(parse(TWO), 'htcondor')).rejects.toThrow(/HostNumber 2 .* one node only/);
  });
});
