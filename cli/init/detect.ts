import type { BatchType } from '../../blah/types.js';
import { isInPath } from '../programs.js';
import { warn } from '../terminal.js';

/**
 * The programs that give a batch system away. Three of them have a qsub, and Slurm can imitate qsub, pbsnodes and
 * bsub. HTCondor is often there only to bring grid jobs to another system, and kubectl for any number of reasons.
 */
const SIGNS: Record<Exclude<BatchType, 'local'>, { has: readonly string[]; lacks?: string }> = {
  slurm: { has: ['sbatch'] },
  lsf: { has: ['bsub', 'bhosts'] },
  pbspro: { has: ['qsub', 'pbs_rstat'] },
  torque: { has: ['qsub', 'qmgr'], lacks: 'pbs_rstat' },
  sge: { has: ['qsub', 'qconf'] },
  htcondor: { has: ['condor_submit'] },
  kubernetes: { has: ['kubectl'] },
};

export function detectBatchSystem(): string {
  const [first, ...others] = Object.entries(SIGNS)
    .filter(([, { has, lacks }]) => has.every(isInPath) && (lacks === undefined || !isInPath(lacks)))
    .map(([type]) => type);
  // A pod has no need of kubectl.
  if (first === undefined && process.env.KUBERNETES_SERVICE_HOST) return 'kubernetes';
  if (first === undefined)
    warn('no batch system is in PATH, so jobs will run on this machine; --lrms chooses another');
  else if (others.length > 0)
    warn(`PATH has ${first}, and also ${others.join(' and ')}; --lrms chooses another`);
  return first ?? 'local';
}
