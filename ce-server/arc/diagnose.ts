// What A-REX keeps in a job's control files, made from the store.
import { formatBytes, MiB } from '../../base/units.js';
import { uploadsOf } from '../jobs/admission.js';
import type { JobDetails } from '../jobs/session-service.js';
import { activityOf, ARC_STATES, failureOf, nodesOf, stateOf } from './activity.js';
import { timeOf, toXml } from './document.js';
import type { Call } from './route.js';

const MAX_LOG_BYTES = MiB;

type Diagnosis = (call: Call, details: JobDetails) => string | Promise<string>;

const lines = (texts: readonly string[]) => texts.map((text) => `${text}\n`).join('');

const settings = (values: Readonly<Record<string, string | number | null | undefined>>) =>
  lines(
    Object.entries(values).flatMap(([name, value]) =>
      value === null || value === undefined ? [] : `${name}=${String(value).replace(/[\r\n]/g, ' ')}`,
    ),
  );

const withUnit = (value: number | undefined, unit: string) =>
  value === undefined ? value : `${value}${unit}`;

/** The job's history and warnings, and then what the batch system and the wrapper printed. A workflow has only the former. */
const errors: Diagnosis = async ({ events, sandboxes, caller }, { job }) => {
  const history = events
    .history(caller, job.id)
    .map(({ at, state, reason, exitCode }) =>
      [
        timeOf(at),
        ARC_STATES[state],
        `(${state})`,
        reason ?? [],
        exitCode === null ? [] : `exit code ${exitCode}`,
      ]
        .flat()
        .join(' '),
    );
  let log = Buffer.alloc(0);
  for await (const chunk of job.kind ? [] : sandboxes.logs(caller, job.id, 'batch', 0)) {
    log = Buffer.concat([log, chunk]);
    if (log.length > MAX_LOG_BYTES) break;
  }
  const cut = `\n[cut after ${formatBytes(MAX_LOG_BYTES)}; crema logs --stream batch has all]\n`;
  const told = lines([...history, ...job.warnings.map((warning) => `warning: ${warning}`)]);
  return told + log.toString('utf8', 0, MAX_LOG_BYTES) + (log.length > MAX_LOG_BYTES ? cut : '');
};

export const DIAGNOSES: ReadonlyMap<string, Diagnosis> = new Map(
  Object.entries<Diagnosis>({
    errors,
    description: (_call, { jdl }) => jdl,
    status: (call, { job }) => lines([stateOf(call, job)]),
    failed: (call, { job }) => lines([failureOf(call, job) ?? []].flat()),
    input: (_call, { spec }) => lines(spec.inputs.map(({ name }) => `/${name}`)),
    input_status({ jobs }, { job, spec }) {
      const missing = new Set(jobs.missingInputs(job));
      return lines(uploadsOf(spec).flatMap((name) => (missing.has(name) ? [] : `/${name}`)));
    },
    output: (_call, { spec }) => lines(spec.outputs.map(({ path }) => `/${path}`)),
    local: (_call, { job, delegationId }) =>
      settings({
        jobname: job.name,
        subject: job.dn,
        queue: job.queue,
        localid: job.batchId,
        delegationid: delegationId,
      }),
    diag: (_call, details) =>
      lines(nodesOf(details).map((node) => `nodename=${node}`)) +
      settings({
        Processors: details.usage?.cpus,
        WallTime: withUnit(details.usage?.wallSeconds, 's'),
        MaxResidentMemory: withUnit(details.usage?.maxRssKiB, 'kB'),
        exitcode: details.job.exitCode,
      }),
    xml: (call, details) => toXml('ComputingActivity', activityOf(call, details)),
  }),
);
