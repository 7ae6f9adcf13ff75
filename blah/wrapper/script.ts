import { dirname } from 'node:path/posix';
import { argumentText } from '../../jdl/shell.js';
import type { Command, EnvironmentVariable } from '../../jdl/spec.js';
import { gpusToMeasure, type Launch } from '../launch.js';
import { containerPart } from './container.js';
import type { Dialect } from './dialect.js';
import { mpiPart } from './mpi.js';
import type { WrapperPart } from './part.js';
import { type RemoteFiles, remoteFilesOf } from './remote.js';
import { servicePart } from './service.js';
import { softwarePart, USE_SOFTWARE } from './software.js';
import { call, orReturn, quote, read } from './text.js';

const COMMON = ['wrapper', 'signals', 'programs', 'outputs', 'call', 'proxy'].map(read).join('\n');
const GPU_USE = ['sampler', 'gpu-use'].map(read).join('\n');
const [TREES, ENVIRONMENTS] = [read('trees'), read('environments')];
const [SHARED_FOLDER, HTTPS_FOLDER, REMOTE] = [read('shared-folder'), read('https-folder'), read('remote')];

function exportLine({ name, kind, value }: EnvironmentVariable): string {
  return kind === 'shell' && /[$`]/.test(value)
    ? `crema_expand ${quote(value)} && export ${name}="$crema_value" || return`
    : `export ${name}=${quote(value)}`;
}

function shellFunction(name: string, lines: readonly string[]): string {
  return [`${name}() {`, ...lines.map((line) => `  ${line}`), '  return 0', '}'].join('\n');
}

/**
 * When the payload gets TERM, and how much later KILL. A short job does not lose most of its time to this, and a
 * quarter of the warning is left for returning the output.
 */
function timerOf({ resources: { wallSeconds }, checkpointSeconds = 0 }: Launch) {
  if (wallSeconds === undefined) return { term_after: '', kill_after: '' };
  const lead = Math.floor(
    Math.min(checkpointSeconds, Math.max(wallSeconds / 10, Math.min(wallSeconds / 3, 3))),
  );
  return { term_after: String(wallSeconds - lead), kill_after: String(Math.max(1, Math.floor(lead * 0.75))) };
}

const successOf = (command: Command | undefined, usual: 0 | 'any'): string =>
  String(command?.successExitCode ?? usual);

function variablesOf(launch: Launch, dialect: Dialect): WrapperPart['variables'] {
  const { job, resources, staging, retry } = launch;
  // A folder on one node's disk is of no use to a job's other nodes.
  const scratchDir = staging || resources.nodes === 1 ? launch.scratchDir : undefined;
  return {
    tag: launch.tag,
    ...(staging
      ? { secret: staging.secret, earlier: retry?.earlier !== undefined }
      : { folder: launch.folder, inputs: launch.inputFolder, earlier: retry?.earlier?.folder }),
    ce: launch.ce?.url,
    pin: launch.ce?.publicKeyHash,
    in_burst: launch.ce?.isInBurst,
    site_cas: launch.caFolder,
    scratch_dir: scratchDir,
    quota_bytes: String(launch.outputQuotaBytes),
    may_repeat: retry !== undefined,
    wants_gpus: resources.gpu !== undefined || resources.wholeNodes,
    signals_all: dialect.signalsAll,
    end_signals: dialect.endSignals?.join(' '),
    ignored_signals: dialect.ignoredSignals?.join(' '),
    ...timerOf(launch),
    program: job.command.program,
    arguments: argumentText(job.command),
    prologue: job.prologue?.program,
    prologue_arguments: argumentText(job.prologue),
    epilogue: job.epilogue?.program,
    epilogue_arguments: argumentText(job.epilogue),
    success: successOf(job.command, 'any'),
    prologue_success: successOf(job.prologue, 0),
    epilogue_success: successOf(job.epilogue, 0),
    stdin: job.stdin,
    stdout: job.stdout,
    stderr: job.stderr,
  };
}

function functionsOf(
  { job, inputs, site, environments, software, staging, retry }: Launch,
  remote: RemoteFiles | undefined,
): WrapperPart['functions'] {
  const outputs = job.outputs.flatMap(({ path, destination }) => {
    if (destination.kind === 'ce-tree') return call('output_tree', [path]);
    return destination.kind === 'ce'
      ? call('output', destination.name ? [path, destination.name] : [path])
      : [];
  });
  const { inputs: described = [] } = job;
  const folders = new Set(described.map(({ name }) => dirname(name)).filter((folder) => folder !== '.'));
  const earlier = staging && retry?.earlier?.names.map((name) => orReturn(call('earlier_output', [name])));
  return {
    each_site_command: (site?.commands ?? []).map((line) => orReturn(call('site_command', [line]))),
    environment: [...(software ? [USE_SOFTWARE] : []), ...job.environment.map(exportLine)],
    each_input: [
      ...[...folders].map((folder) => call('input_folder', [folder])),
      ...inputs.map((name) => call('input', [name])),
      ...(remote?.fetches ?? []).map((words) => call('fetch', words)),
      ...described.flatMap(({ name, isExecutable }) => (isExecutable ? call('let_run', [name]) : [])),
    ].map(orReturn),
    each_environment: environments?.length
      ? environments.map(({ name, script, arguments: given }) =>
          orReturn(`"$1" ${[name, script, ...given].map(quote).join(' ')}`),
        )
      : undefined,
    each_earlier_output: earlier,
    // What is meant for the CE has the first claim on its names and its quota.
    each_output: remote ? [...outputs, 'crema_each_delivery'] : outputs,
    each_delivery: remote?.deliveries.map((words) => call('deliver', words)),
    transfer_environment:
      remote && job.environment.filter(({ name }) => name === 'X509_CERT_DIR').map(exportLine),
  };
}

/** The batch script of one attempt. */
export function wrapperScript(launch: Launch, dialect: Dialect): string {
  const remote = remoteFilesOf(launch);
  const features = [softwarePart, servicePart, containerPart, mpiPart].flatMap(
    (partOf) => partOf(launch) ?? [],
  );
  const parts = [
    { variables: variablesOf(launch, dialect), functions: functionsOf(launch, remote) },
    ...features,
  ];
  const variables = parts
    .flatMap((part) => Object.entries(part.variables ?? {}))
    .map(([name, value]) => `crema_${name}=${quote(value === true ? 'yes' : value || '')}`);
  const functions = parts
    .flatMap((part) => Object.entries(part.functions ?? {}))
    .flatMap(([name, lines]) => (lines ? shellFunction(`crema_${name}`, lines) : []));
  return [
    '#!/bin/sh',
    ...dialect.directives,
    '',
    "crema_nl='\n'",
    // HTCondor sets none, and the programs that the wrapper starts would then have none.
    'export PATH="${PATH:-/usr/local/bin:/usr/bin:/bin}"',
    `crema_batch_id=${dialect.batchId}`,
    ...variables,
    ...functions,
    '',
    COMMON,
    launch.staging ? HTTPS_FOLDER : SHARED_FOLDER,
    ...(remote ? [REMOTE] : []),
    ...(launch.job.outputs.some(({ destination }) => destination.kind === 'ce-tree') ? [TREES] : []),
    ...(launch.environments?.length ? [ENVIRONMENTS] : []),
    ...features.map(({ shell }) => shell),
    // Only a CE keeps usage records.
    ...(launch.ce && gpusToMeasure(launch.resources) > 0 ? [GPU_USE] : []),
    ...(dialect.prelude === undefined ? [] : [dialect.prelude]),
    'crema_main\n',
  ].join('\n');
}
