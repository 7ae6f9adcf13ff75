/** A program to run in the job's working folder. */
export interface Command {
  /** A file of the working folder, an absolute path, or a path that starts with `$VAR`. */
  readonly program: string;
  readonly arguments: Arguments;
  /** Any other code fails the job. By default it is 0 for a prologue or an epilogue, and `any` for the payload. */
  readonly successExitCode?: number | 'any';
}

/** `shell` text is read by sh inside the job, as the user; `literal` values reach the program unchanged. */
type Arguments =
  | { readonly kind: 'shell'; readonly text: string }
  | { readonly kind: 'literal'; readonly values: readonly string[] };

export interface EnvironmentVariable {
  /** A valid sh variable name. */
  readonly name: string;
  /** In a `shell` value, sh expands `$VAR`, `$(…)` and backquotes inside the job. */
  readonly kind: 'shell' | 'literal';
  readonly value: string;
}

/** A file that lands in the working folder under `name`, a relative path with no empty, `.` or `..` part. */
export type InputFile = {
  /** The `InputSandbox` entry as written. */
  readonly entry: string;
  /** In JDL it has no `/`. */
  readonly name: string;
  readonly isExecutable?: boolean;
} & (
  | {
      readonly source: 'upload';
      /** A path on the submitter's machine. Its last part, and so `name`, may hold the wildcards `*` and `?`. */
      readonly path: string;
    }
  | { readonly source: 'remote'; readonly uri: string }
);

export interface OutputFile {
  /** The `OutputSandbox` entry as written: a path or sh pattern, absolute or relative, with no `..` part. */
  readonly path: string;
  readonly destination:
    /** Kept on the CE, under `name` or else the file's own base name. */
    | { readonly kind: 'ce'; readonly name?: string }
    /** Kept on the CE under its own path, which is no pattern. A folder, such as `.`, is kept with all its files. */
    | { readonly kind: 'ce-tree' }
    | { readonly kind: 'remote-file' | 'remote-folder'; readonly uri: string };
  /** A remote output is sent only after such an end, and else is kept on the CE. By default it is always sent. */
  readonly sentAfter?: readonly Ending[];
}

/** A job succeeds if its programs end in time with their success codes, the payload's being 0 unless it names one. */
export type Ending = 'success' | 'failure';

export type GpuMode = 'default' | 'exclusive_thread' | 'prohibited' | 'exclusive_process';

export interface GpuRequest {
  /** Per node. */
  readonly count: number;
  readonly model?: string;
  readonly mode?: GpuMode;
  readonly minMemoryMiB?: number;
  /** A CUDA compute capability, as `major.minor`. */
  readonly minCapability?: string;
}

/** What the job asks for. What it leaves out is for the site to choose. */
export interface ResourceRequest {
  /** In all. */
  readonly cpus?: number;
  readonly cpusPerNode?: number;
  readonly nodes?: number;
  readonly wholeNodes: boolean;
  /** Per node. */
  readonly memoryMiB?: number;
  readonly wallSeconds?: number;
  readonly gpu?: GpuRequest;
  /** Per node. */
  readonly mics?: number;
}

export interface Perusal {
  readonly intervalSeconds: number;
  readonly listUri: string;
  readonly destinationUri: string;
}

/** Software that the site sets up for a job. */
export interface RuntimeEnvironment {
  /** With its version, if one is asked for: `APPS/GROMACS-2024.1`. */
  readonly name: string;
  readonly arguments: readonly string[];
  readonly orNewer?: boolean;
  /** The job runs without it at a site that lacks it. */
  readonly isOptional?: boolean;
}

/**
 * One validated job, whatever language described it. Plain JSON; no string in it holds a NUL.
 *
 * @example
 * const { command, inputs, outputs, resources } = parseJdl(text).spec;
 */
export interface JobSpec {
  readonly name?: string;
  readonly command: Command;
  readonly prologue?: Command;
  readonly epilogue?: Command;
  /** Like {@link Command.program}. */
  readonly stdin?: string;
  /** Relative to the working folder, with no `..` part. A stream with no file is discarded. */
  readonly stdout?: string;
  readonly stderr?: string;
  readonly environment: readonly EnvironmentVariable[];
  readonly inputs: readonly InputFile[];
  readonly outputs: readonly OutputFile[];
  readonly resources: ResourceRequest;
  /** How often the job may run again after it was preempted, or lost with its node. */
  readonly retries?: number;
  readonly queue?: string;
  readonly batchSystem?: string;
  readonly virtualOrganisation?: string;
  /** The id that a workload manager gave the job (`edg_jobid`). */
  readonly gridJobId?: string;
  /** As written. The memory and time that it asks for are in `resources` too. */
  readonly ceRequirements?: string;
  readonly perusal?: Perusal;
  readonly runtimeEnvironments?: readonly RuntimeEnvironment[];
  /** With no image, the site's default one is meant. `mounts` are the site's names for its folders. */
  readonly container?: { readonly image?: string; readonly mounts?: readonly string[] };
  /** Of Lmod or Environment Modules, in the order in which they are loaded. */
  readonly modules?: readonly string[];
  readonly condaEnvironment?: string;
  /** The payload is started once for each rank, by the site's launcher. */
  readonly isMpi?: boolean;
  /** The payload is given a port, to which its owner can connect through the CE. */
  readonly isService?: boolean;
  /** The folder in which an ARC client looks for the CE's own log of the job. */
  readonly logFolder?: string;
}
