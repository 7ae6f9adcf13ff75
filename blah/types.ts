/** The batch systems. Apart from the registry, so that naming them loads no adapter. */
export const BATCH_TYPES = [
  'slurm',
  'htcondor',
  'sge',
  'torque',
  'pbspro',
  'lsf',
  'kubernetes',
  'local',
] as const;

export type BatchType = (typeof BATCH_TYPES)[number];

/** What BLAH calls them, as CE ids and HTCondor's `grid_resource` still do. */
const BLAH_NAMES: Partial<Record<BatchType, string>> = { htcondor: 'condor', torque: 'pbs', pbspro: 'pbs' };

export function isNameOf(type: string, name: string): boolean {
  return [type, BLAH_NAMES[type as BatchType]].includes(name.toLowerCase());
}
