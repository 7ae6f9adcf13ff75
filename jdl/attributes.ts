import {
  capability,
  count,
  expressionText,
  flag,
  type Kind,
  label,
  listOf,
  longText,
  oneOf,
  path,
  refused,
} from './kinds.js';

export interface Attribute<T = unknown> {
  readonly kind: Kind<T>;
  /** A value in JDL, for the manual and for remedies. */
  readonly example: string;
  /** Markdown, for the manual. */
  readonly about: string;
  /** What users of other systems call it. These names are not read, but lead to this one in a warning. */
  readonly mistakenAs?: readonly string[];
}

export const GPU_MODES = ['default', 'exclusive_thread', 'prohibited', 'exclusive_process'] as const;

const MAX_CPUS = 1_000_000;
const MAX_RETRIES = 100;
const MAX_DEVICES = 1024;
const MAX_MEMORY_MIB = 1_000_000_000;
const YEAR_SECONDS = 365 * 24 * 3600;

/** The attributes that are read. Validation, spelling hints and the tables in docs/jdl.md follow from this file. */
export const ATTRIBUTES = {
  Type: { kind: label, example: '"Job"', about: '`Job`, or [`Collection` or `DAG`](workflows.md).' },
  JobType: {
    kind: label,
    example: '"Normal"',
    about: '`Normal`, [`Parametric`](workflows.md), or [`MPI`](mpi.md), which may also be written `Mpich`.',
  },
  JobName: { kind: label, example: '"docking-7"', about: 'A name of your choice.', mistakenAs: ['Name'] },

  Executable: {
    kind: path,
    example: '"run.sh"',
    about: 'Required. The program to run.',
    mistakenAs: ['Command', 'Cmd', 'Exec', 'Program', 'Script'],
  },
  Arguments: {
    kind: longText,
    example: '"-n 5 $HOME"',
    about: 'One string, read by `sh` inside the job.',
    mistakenAs: ['Args'],
  },
  StdInput: {
    kind: path,
    example: '"in.txt"',
    about: 'A file for standard input, named like a program.',
    mistakenAs: ['Stdin', 'Input'],
  },
  StdOutput: {
    kind: path,
    example: '"out.txt"',
    about: 'A file for standard output, which is otherwise discarded.',
    mistakenAs: ['Stdout', 'Output'],
  },
  StdError: {
    kind: path,
    example: '"err.txt"',
    about: 'The same for standard error. It may equal `StdOutput`.',
    mistakenAs: ['Stderr', 'Error'],
  },
  Environment: {
    kind: listOf(longText),
    example: '{"NAME=value"}',
    about: 'Variables. `sh` expands their values inside the job.',
    mistakenAs: ['Env'],
  },
  Prologue: {
    kind: path,
    example: '"setup.sh"',
    about: 'Runs before the executable. If it fails, so does the job.',
  },
  PrologueArguments: { kind: longText, example: '"--quick"', about: 'Like `Arguments`.' },
  Epilogue: {
    kind: path,
    example: '"pack.sh"',
    about: 'Runs after the executable. If it fails, so does the job.',
  },
  EpilogueArguments: { kind: longText, example: '"results"', about: 'Like `Arguments`.' },

  InputSandbox: {
    kind: listOf(path),
    example: '{"run.sh", "data/*.pdb"}',
    about: "Files to put in the job's folder.",
    mistakenAs: ['InputFiles', 'transfer_input_files'],
  },
  InputSandboxBaseURI: {
    kind: path,
    example: '"https://example.org/in"',
    about: 'Makes relative inputs remote, under this URI.',
  },
  OutputSandbox: {
    kind: listOf(path),
    example: '{"out.txt", "*.tgz"}',
    about: 'Files to keep when the job ends.',
    mistakenAs: ['OutputFiles', 'transfer_output_files'],
  },
  OutputSandboxBaseDestURI: {
    kind: path,
    example: '"gsiftp://localhost"',
    about: 'A folder for all outputs. The example is the default, and means the CE.',
  },
  OutputSandboxDestURI: {
    kind: listOf(path),
    example: '{"gsiftp://localhost/a.txt"}',
    about: 'Instead, one URI for each output, in order.',
  },
  OutputData: {
    kind: refused(
      'needs the LCG file catalogue and its tools, which are retired',
      'list the files in OutputSandbox, or copy them to storage in an Epilogue',
    ),
    example: '{[OutputFile = "a"]}',
    about: 'Needs the retired LCG tools. Use `OutputSandbox` or an `Epilogue`.',
  },

  CPUNumber: {
    kind: count(MAX_CPUS),
    example: '4',
    about: 'Cores in all.',
    mistakenAs: ['CPU', 'CPUs', 'Cores', 'NumCPUs', 'request_cpus'],
  },
  NodeNumber: { kind: count(MAX_CPUS), example: '4', about: 'The old name of `CPUNumber`: it counts cores.' },
  SMPGranularity: { kind: count(MAX_CPUS), example: '4', about: 'Cores per node.' },
  HostNumber: { kind: count(MAX_CPUS), example: '2', about: 'Nodes.', mistakenAs: ['Hosts'] },
  WholeNodes: {
    kind: flag,
    example: 'true',
    about: 'No other job shares the nodes.',
    mistakenAs: ['Exclusive'],
  },
  MaxMemory: {
    kind: count(MAX_MEMORY_MIB, 'MiB'),
    example: '8192',
    about: 'Memory per node.',
    mistakenAs: ['Memory', 'Mem', 'RAM', 'MaxRAM', 'request_memory'],
  },
  MaxWallTime: {
    kind: count(YEAR_SECONDS, 'seconds'),
    example: '2 * 3600',
    about: 'The job is ended after this long.',
    mistakenAs: ['WallTime', 'WallClockTime', 'MaxWallClockTime', 'Time', 'TimeLimit'],
  },
  GPUNumber: {
    kind: count(MAX_DEVICES),
    example: '2',
    about: 'GPUs per node. It is 1 if only another GPU attribute is given.',
    mistakenAs: ['GPU', 'GPUs', 'NumGPUs', 'NumberOfGPUs', 'GPUCount', 'request_gpus', 'Gres'],
  },
  GPUModel: {
    kind: label,
    example: '"Tesla K20m"',
    about: 'A model that the site offers.',
    mistakenAs: ['GPUType', 'GPUName'],
  },
  GPUMode: {
    kind: oneOf(...GPU_MODES),
    example: '"default"',
    about: "NVIDIA's compute mode: `default`, `exclusive_thread`, `prohibited` or `exclusive_process`.",
  },
  GPUMemory: {
    kind: count(MAX_MEMORY_MIB, 'MiB'),
    example: '16384',
    about: 'The least memory of each GPU.',
    mistakenAs: ['GPUMem', 'GPUMinMemory', 'VRAM'],
  },
  GPUMinCapability: {
    kind: capability,
    example: '7.5',
    about: 'The least CUDA compute capability.',
    mistakenAs: ['GPUCapability', 'CUDACapability', 'ComputeCapability'],
  },
  MICNumber: {
    kind: count(MAX_DEVICES),
    example: '1',
    about: 'Xeon Phi cards per node.',
    mistakenAs: ['MICs', 'request_mics'],
  },
  RetryCount: {
    kind: count(MAX_RETRIES, undefined, 0),
    example: '2',
    about:
      'How often the job runs again if it is preempted, or lost with its node. In a [workflow](workflows.md#failures), after any failure.',
    mistakenAs: ['Retries', 'MaxRetries', 'max_retries', 'Requeue'],
  },
  Schedule: {
    kind: label,
    example: '"0 3 * * *"',
    about: 'A cron expression, in UTC, by which the job is [repeated](workflows.md#schedules).',
    mistakenAs: ['Cron', 'CronTab'],
  },
  CERequirements: {
    kind: expressionText,
    example: '"other.GlueHostMainMemoryRAMSize >= 8192"',
    about: 'A string that asks for memory, time and software: see [below](#cerequirements).',
  },

  ContainerImage: {
    kind: path,
    example: '"docker://ubuntu:24.04"',
    about: 'Runs the programs in a [container](containers.md).',
    mistakenAs: ['Image', 'Container', 'DockerImage', 'SingularityImage', 'ApptainerImage'],
  },
  ContainerMounts: {
    kind: listOf(label),
    example: '{"databases"}',
    about: "The site's folders to mount in the container, by name.",
    mistakenAs: ['Mounts', 'Volumes', 'Binds'],
  },
  Modules: {
    kind: listOf(label),
    example: '{"gromacs/2024"}',
    about: "The site's [modules](software.md) to load, in order.",
  },
  CondaEnvironment: {
    kind: path,
    example: '"pytorch"',
    about: 'A [conda environment](software.md) to activate.',
    mistakenAs: ['Conda', 'CondaEnv'],
  },
  Service: {
    kind: flag,
    example: 'true',
    about: 'The job is a [server](services.md), such as JupyterLab, which `crema connect` reaches.',
  },

  QueueName: {
    kind: label,
    example: '"gpu"',
    about: 'The queue. Without it, the CE picks one that fits.',
    mistakenAs: ['Queue', 'Partition'],
  },
  BatchSystem: { kind: label, example: '"slurm"', about: 'The batch system that the job is meant for.' },
  VirtualOrganisation: {
    kind: label,
    example: '"enmr.eu"',
    about: 'The VO of the proxy overrides it.',
    mistakenAs: ['VO'],
  },
  HLRLocation: {
    kind: label,
    example: '"hlr.example.org:56568"',
    about: 'Given to the job as `HLR_LOCATION`.',
  },
  edg_jobid: {
    kind: path,
    example: '"https://lb.example.org:9000/x"',
    about: 'The id that a workload manager gave the job.',
  },

  PerusalFileEnable: {
    kind: flag,
    example: 'true',
    about: 'Copy growing files during the job. Needs the next three.',
  },
  PerusalTimeInterval: {
    kind: count(YEAR_SECONDS, 'seconds'),
    example: '180',
    about: 'The time between copies.',
  },
  PerusalListFileURI: {
    kind: path,
    example: '"gsiftp://example.org/list"',
    about: 'A file that names the files to copy.',
  },
  PerusalFilesDestURI: {
    kind: path,
    example: '"gsiftp://example.org/peek"',
    about: 'A folder for the copies.',
  },
} satisfies Record<string, Attribute>;

export type AttributeName = keyof typeof ATTRIBUTES;

/** Attributes of other systems. They are parsed but not evaluated, and each gets a warning with its reason. */
export const IGNORED: readonly { readonly names: readonly string[]; readonly reason: string }[] = [
  { names: ['Requirements', 'Rank', 'FuzzyRank', 'SubmitTo'], reason: 'a WMS uses it to choose a CE' },
  {
    names: ['ShallowRetryCount', 'ExpiryTime', 'ShortDeadlineJob'],
    reason: 'a WMS uses it to resubmit; RetryCount has this CE run a lost job again',
  },
  {
    names: ['InputData', 'DataRequirements', 'DataAccessProtocol', 'DataCatalog', 'OutputSE'],
    reason: 'a WMS uses it to choose a CE near the data, and it moves no files',
  },
  {
    names: [
      'LB_sequence_code',
      'LBAddress',
      'WMS_HOSTNAME',
      'ReallyRunningToken',
      'AllowZippedISB',
      'UserTags',
      'NodeName',
      'ce_id',
      'MwVersion',
    ],
    reason: 'it is bookkeeping for the gLite middleware',
  },
  {
    names: ['CertificateSubject', 'X509UserProxy', 'MyProxyServer'],
    reason: "the job's identity and proxy come only from its submitter",
  },
  { names: ['MaxOutputSandboxSize'], reason: 'it limits only files that are sent to a WMS' },
  {
    names: ['Parameters', 'ParameterStart', 'ParameterStep'],
    reason: 'the job runs once, unless it has JobType = "Parametric"',
  },
  {
    names: ['Nodes', 'Dependencies', 'Max_Running_Nodes'],
    reason: 'it belongs to a collection or DAG; HostNumber asks for several nodes',
  },
  { names: ['Site', 'Platform'], reason: 'DIRAC uses it to choose a site' },
  { names: ['Tags'], reason: 'DIRAC uses it to choose a queue; GPUNumber asks for GPUs' },
  { names: ['CPUTime'], reason: "it is DIRAC's; MaxWallTime sets a time limit" },
  { names: ['NumberOfProcessors'], reason: "it is DIRAC's; CPUNumber asks for cores" },
];
