import { hasAccountingMode } from '../accelerators/mig.js';
import type { AcceleratorModel } from '../accelerators/model.js';
import type { GpuRequest, JobSpec } from '../jdl/spec.js';
import type { ContainerLaunch } from './wrapper/container.js';
import type { MpiLaunch } from './wrapper/mpi.js';
import type { ServiceLaunch } from './wrapper/service.js';
import type { SoftwareLaunch } from './wrapper/software.js';

/** A request after placement: nothing is left for an adapter to decide. */
export interface Resources {
  readonly nodes: number;
  /** The job named no layout for its several nodes, so that more of them than `nodes` would do as well. */
  readonly maySpread?: boolean;
  /** In all. */
  readonly cpus: number;
  readonly cpusPerNode?: number;
  readonly wholeNodes: boolean;
  /** Per node, like the counts of GPUs and MICs. */
  readonly memoryMiB?: number;
  readonly wallSeconds?: number;
  /** With no model, any GPU of the queue that has the memory and the capability will do. */
  readonly gpu?: Omit<GpuRequest, 'model'> & { readonly model?: AcceleratorModel };
  readonly mics?: number;
  /** For whole nodes: the least that any node has which meets the request. With a model, only its GPUs count. */
  readonly nodeSize?: Readonly<Record<'cpus' | 'memoryMiB' | 'gpus' | 'mics', number>>;
}

/** How many GPUs on each of a job's nodes may tell their use: `Infinity` for all that the node has. */
export function gpusToMeasure({ gpu, wholeNodes }: Resources): number {
  if (gpu?.model && !hasAccountingMode(gpu.model)) return 0;
  return wholeNodes ? Infinity : (gpu?.count ?? 0);
}

/** What a site adds to a job. */
export interface SiteAdditions {
  /** Whole lines. Where one sets what the job's own directives set, the job's must win. */
  readonly directives: readonly string[];
  /** Lines of sh, which the wrapper runs before the job's programs. */
  readonly commands: readonly string[];
  /** The batch system's account or project to charge. */
  readonly project?: string;
}

/** Everything that it takes to run one attempt of a job. */
export interface Launch {
  /** Names the attempt in the batch system: `[a-z][a-z0-9_]*`. */
  readonly tag: string;
  readonly queue?: string;
  readonly resources: Resources;
  readonly site?: SiteAdditions;
  /** Runtime environments, in the order in which they are sourced. `script` is the text of one. */
  readonly environments?: readonly {
    readonly name: string;
    readonly script: string;
    readonly arguments: readonly string[];
  }[];
  readonly container?: ContainerLaunch;
  readonly software?: SoftwareLaunch;
  readonly mpi?: MpiLaunch;
  readonly service?: ServiceLaunch;
  /** The attempt's folder on the submitting host, laid out as `wrapper/files.ts` says. */
  readonly folder: string;
  readonly inputFolder: string;
  /** Paths of files in `inputFolder`. */
  readonly inputs: readonly string[];
  readonly outputQuotaBytes: number;
  /**
   * Where the wrapper reports. `publicKeyHash` is the SHA-256 of the CE's public key, in base64. `isInBurst`: more of
   * the user's jobs wait to be submitted, so a short job is left for a poll to find.
   */
  readonly ce?: { readonly url: string; readonly publicKeyHash: string; readonly isInBurst?: boolean };
  /**
   * Present if worker nodes do not see these folders, so that files travel over HTTPS. No directive may then name
   * them. The script holds the secret, and must reach the node by a way that other users cannot read.
   */
  readonly staging?: { readonly secret: string };
  /** The site's trusted CAs. A node that has this folder, and names no other, verifies remote servers by it. */
  readonly caFolder?: string;
  /** A folder on the node's own disk. It may start with `$VARIABLE`. */
  readonly scratchDir?: string;
  /** The most time that the payload gets between TERM and the end of its wall time. */
  readonly checkpointSeconds?: number;
  /** For a job that may run again, with the output that an earlier attempt left. */
  readonly retry?: {
    readonly earlier?: { readonly folder: string; readonly names: readonly string[] };
  };
  readonly job: Pick<
    JobSpec,
    'command' | 'prologue' | 'epilogue' | 'stdin' | 'stdout' | 'stderr' | 'environment' | 'outputs'
  > &
    /** Only the remote and the executable ones are read. */
    Partial<Pick<JobSpec, 'inputs'>>;
}
