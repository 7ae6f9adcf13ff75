import { CremaError } from '../../base/errors.js';
import type { Capabilities } from '../../blah/capabilities.js';
import { checkMpi, type MpiOffer } from '../../blah/placement/mpi.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { MpiOptions } from '../config/mpi.js';
import type { Config } from '../config/schema.js';
import type { Feature } from './feature.js';

type Site = Pick<Config, 'mpi' | 'software' | 'lrms'>;

export function mpiOffer({ mpi, lrms }: Site, { features }: Capabilities): MpiOffer | undefined {
  if (!mpi || features?.refused?.mpi !== undefined) return undefined;
  return { isOneNodeOnly: !lrms.sharedFileSystem, claimsDevices: features?.claimsDevices };
}

/** The launcher and its arguments, with placeholders. It throws if the configuration contradicts itself. */
export function launcherOf(
  { launcher, options, command, modules }: MpiOptions,
  { lrms: { type }, software }: Site,
  { srun }: Capabilities,
): string[] {
  if (modules[0] && !software?.modules)
    throw new CremaError('invalid-config', 'mpi.modules needs software.modules, which may be {}');
  if (command) return [...command, ...options];
  if (srun && launcher !== 'mpirun') return [...srun, ...options];
  if (launcher === 'srun')
    throw new CremaError('invalid-config', `mpi.launcher srun is Slurm's, and cannot run under ${type}`);
  return [
    ...['mpirun', '-np', '{ranks}'],
    // Open MPI is often built to know no batch system but Slurm, and would then crowd the ranks on the first node.
    ...(srun ? [] : ['--hostfile', '{hostfile}']),
    // It would bind every job on a node to the same first cores.
    ...(options.some((option) => /^--?bind-to/.test(option)) ? [] : ['--bind-to', 'none']),
    ...options,
  ];
}

export function mpiFeature(site: Site, capabilities: Capabilities): Feature {
  const command = site.mpi ? launcherOf(site.mpi, site, capabilities) : [];
  const [offer, reason] = [mpiOffer(site, capabilities), capabilities.features?.refused?.mpi];
  return {
    provide({ spec, resources }) {
      if (!spec.isMpi) return {};
      if (reason !== undefined) throw new Refusal('JobType', `JobType "MPI" cannot be given here: ${reason}`);
      checkMpi(resources, offer);
      return { mpi: { command } };
    },
  };
}
