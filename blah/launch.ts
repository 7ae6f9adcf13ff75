import { hasAccountingMode } from '../accelerators/mig.js';
import type { AcceleratorModel } from '../accelerators/model.js';
import type { GpuRequest, JobSpec } from '../jdl/spec.js';
import type { RuntimeName } from './containers/runtimes.js';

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

export interface ContainerRuntime {
  readonly name: RuntimeName;
  readonly command: string;
  /** Each is NAME=VALUE, for the runtime and not for the job. */
  readonly environment: readonly string[];
  readonly pullOptions: readonly string[];
  readonly runOptions: readonly string[];
  readonly pullSeconds: number;
  readonly cache?: { readonly dir: string; readonly hours: number };
}

export interface ContainerLaunch {
  /** With a runtime, as `parseImage` spells it. With none, as a registry does: `docker.io/library/ubuntu:24.04`. */
  readonly image: string;
  readonly mounts: readonly {
    readonly source: string;
    readonly target: string;
    readonly isWritable: boolean;
  }[];
  /** Absent if the back end runs the wrapper itself in the image. */
  readonly runtime?: ContainerRuntime;
}

/** How a host gets the `module` command. */
export interface ModuleSystem {
  readonly init?: string;
  readonly paths: readonly string[];
}

interface SoftwareLaunch {
  readonly modules?: ModuleSystem & { readonly names: readonly string[] };
  readonly conda?: { readonly name: string; readonly prefix: string };
}

interface MpiLaunch {
  /** The launcher and its arguments, with placeholders. The command of a rank follows them. */
  readonly command: readonly string[];
}

interface ServiceLaunch {
  readonly firstPort: number;
  readonly lastPort: number;
  readonly idleSeconds: number;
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
