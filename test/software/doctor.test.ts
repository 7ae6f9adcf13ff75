import { join } from 'node:path';
import { expect, it } from 'vitest';
import { check, lines, soundSite } from '../cli/doctor-site.js';
import { writeTree } from '../support/modules.js';

const findings = async (name, config) => check(name, await soundSite({ config }));
const folder = writeTree({ init: 'module() { echo gromacs/2024 >&2; }', 'envs/jax/conda-meta/history': '' });
const modules = { init: join(folder, 'init') };

it('lists the software, and names what is not there', async () => {
  const conda = { folders: [join(folder, 'envs')], environments: [{ name: 'torch', prefix: '/nowhere' }] };
  expect(await findings('software', { software: { modules, conda } })).toEqual(
    lines(
      /^ok: 1 module: gromacs\/2024$/,
      /^ok: 2 conda environments: jax, torch$/,
      /^warning: .* in \/nowhere/,
    ),
  );
  const away = { modules: { ...modules, paths: ['/nowhere'] }, conda: { folders: ['/nowhere'] } };
  expect(await findings('software', { software: away })).toEqual(
    lines(/^failure: .*folder of modules \/nowhere is missing/, /^failure: .*conda.*ENOENT/),
  );
});

it('shows the MPI launcher, and what stands in its way', async () => {
  expect(await findings('mpi', { mpi: { launcher: 'srun' } })).toEqual(lines(/^failure: .*srun is Slurm's/));
  const config = { software: { modules }, mpi: { modules: ['openmpi'] }, lrms: { sharedFileSystem: false } };
  expect(await findings('mpi', config)).toEqual(
    lines(/^ok: .* mpirun -np \{ranks\}/, /^warning: .*several nodes/, /^warning: .*does not list openmpi/),
  );
});
