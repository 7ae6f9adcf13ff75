import type { GpuMode } from '../jdl/spec.js';
import type { Resources } from './launch.js';
import type { Misfit } from './placement/offer.js';

/** The JDL attributes that every adapter must translate or refuse. */
export const RESOURCE_ATTRIBUTES = [
  'GPUNumber',
  'GPUModel',
  'GPUMode',
  'GPUMemory',
  'GPUMinCapability',
  'MICNumber',
  'CPUNumber',
  'SMPGranularity',
  'HostNumber',
  'WholeNodes',
  'MaxMemory',
  'MaxWallTime',
] as const;

export type ResourceAttribute = (typeof RESOURCE_ATTRIBUTES)[number];

type Support =
  /** Markdown, for the manual. With `only`, other values are refused: `only: '1'`. */
  | { readonly how: string; readonly only?: string }
  /** Why not, and what would work. Placement refuses every job that has the attribute. */
  | { readonly refused: string };

/** For GPUMemory and GPUMinCapability, where a batch system has no directive for them. */
export const THROUGH_MODELS: Support = { how: 'Resolved to a model through the catalogue' };

/** What a batch system, as the site has configured it, can be asked for. The manual's tables are made from this. */
export interface Capabilities {
  readonly attributes: Readonly<Record<ResourceAttribute, Support>>;
  readonly gpuModes: readonly GpuMode[];
  /** It picks GPUs by memory and capability itself, so placement need not settle on one model. */
  readonly filtersGpus?: boolean;
  /** Its own MPI launcher, with placeholders. Where there is one, `mpirun` knows the job's nodes too. */
  readonly srun?: readonly string[];
  /** What differs from a batch system on whose nodes the wrapper starts all of these itself. */
  readonly features?: {
    /** `native`: the back end runs the wrapper inside the job's image, and no runtime is started. */
    readonly containers?: 'native';
    /** Why a container cannot be given this folder of the site's, if it cannot. */
    readonly mountProblem?: (source: string) => string | undefined;
    /** The batch system assigns no devices, so the wrapper claims them, and only on the job's first node. */
    readonly claimsDevices?: boolean;
    /** Why not, and what would work. */
    readonly refused?: Readonly<Partial<Record<'software' | 'mpi' | 'service', string>>>;
  };
  /** The programs that must be in the server's PATH. */
  readonly programs: readonly string[];
  /** What a directive starts with (`'#SBATCH '`, or nothing), and how to tell one from a command. */
  readonly siteDirective?: { readonly prefix: string; readonly pattern: RegExp };
  /** Why these resources, which the queue has, cannot be asked for: a combination, or a value. */
  misfit?(resources: Resources, queue: string): Misfit | undefined;
}
