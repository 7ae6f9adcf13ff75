// A job as CREAM shows it.
import { X509Certificate } from 'node:crypto';
import { isoTime } from '../../base/iso-time.js';
import { element, type Markup } from '../../base/xml.js';
import { commandsOf } from '../jobs/commands.js';
import { isFinal } from '../jobs/states.js';
import type { Delegation } from '../store/delegations.js';
import type { JobEvent } from '../store/events.js';
import type { Job } from '../store/jobs.js';
import type { Call } from './operation.js';
import { jobIdOf, leaseOf, leaves, properties, UNKNOWN } from './types.js';

type Status = Omit<JobEvent, 'seq'>;

export function outcomeOf({ state, reason, exitCode }: Status) {
  const hasFailed = state === 'DONE-FAILED' || state === 'ABORTED';
  return {
    exitCode: isFinal(state) ? (exitCode ?? UNKNOWN) : undefined,
    failureReason: hasFailed ? reason : undefined,
    description: hasFailed ? undefined : reason,
  };
}

function statusOf({ addresses }: Call, name: string, status: Status): Markup {
  const values = { name: status.state, timestamp: isoTime(status.at), ...outcomeOf(status) };
  return element(name, {}, element('jobId', {}, jobIdOf(addresses, status.id)), leaves(values));
}

export const jobStatusOf = (call: Call, job: Job): Markup =>
  statusOf(call, 'jobStatus', { ...job, at: job.updatedAt });

function sandboxesOf({ sandboxes }: Call, job: Job) {
  const { input, output } = sandboxes.urisOf(job);
  return { CREAMInputSandboxURI: input, CREAMOutputSandboxURI: output };
}

/** With what a client must know next. The schema has no other place for warnings. */
export function fullJobIdOf(call: Call, job: Job): Markup {
  const warnings = job.warnings.flatMap((warning) => properties({ warning }));
  return element('jobId', {}, jobIdOf(call.addresses, job.id), properties(sandboxesOf(call, job)), warnings);
}

export function jobInfoOf(call: Call, { id }: Job): Markup {
  const { jobs, events, leases, delegations, addresses, caller } = call;
  const { job, description, node, folder } = jobs.details(caller, id);
  const { delegationId, spec, jdl } = description;
  const delegation = delegationId === undefined ? undefined : delegations.find(job.owner, delegationId);
  const history = events.history(caller, id);
  const changes = history.filter(({ state }, index) => state !== history[index - 1]?.state);
  const lease = leases.of(job);
  return element(
    'jobInfo',
    {},
    fullJobIdOf(call, job),
    leaves({
      GridJobId: spec.gridJobId ?? UNKNOWN,
      LRMSAbsLayerJobId: job.batchId === null ? UNKNOWN : `${addresses.batchSystem}/${job.batchId}`,
      LRMSJobId: job.batchId ?? UNKNOWN,
      delegationProxyId: delegationId ?? UNKNOWN,
      delegationProxyInfo: delegation ? proxyInfoOf(job, delegation) : UNKNOWN,
      workerNode: node ?? UNKNOWN,
      // The original client was written for a schema that requires it.
      localUser: job.account,
      workingDirectory: folder ?? '[reserved]',
      ...sandboxesOf(call, job),
      JDL: jdl,
      type: 'Normal',
    }),
    lease && element('lease', {}, leaseOf(lease)),
    // Why a job waits can change while its state does not.
    changes.map((change) =>
      statusOf(call, 'status', change === changes.at(-1) ? { ...change, reason: job.reason } : change),
    ),
    commandsOf(job, history).map(({ name, at }) => commandOf(name, isoTime(at))),
  );
}

function commandOf(name: string, at: string): Markup {
  // The misspelling is CREAM's.
  const values = { name, category: 'JOB_MANAGEMENT', status: 'SUCCESSFULL', creationTime: at };
  const times = { startSchedulingTime: at, startProcessingTime: at, executionCompletedTime: at };
  return element('lastCommand', {}, leaves({ ...values, ...times }));
}

let javaFormat: Intl.DateTimeFormat | undefined;

/** Java's short form, which ARC's client parses. */
function javaTime(ms: number): string {
  // Made on first use: a formatter loads megabytes of locale data.
  javaFormat ??= new Intl.DateTimeFormat('en-US', {
    dateStyle: 'short',
    timeStyle: 'short',
    timeZone: 'UTC',
  });
  return `${javaFormat.format(ms).replace(/,?\s/g, ' ')} (GMT)`;
}

function proxyInfoOf({ dn }: Job, { proxy, fqans, expiresAt }: Delegation): string {
  const values = {
    isRFC: 'true',
    'valid from': javaTime(Date.parse(new X509Certificate(proxy).validFrom)),
    'valid to': javaTime(expiresAt),
    'holder DN': dn,
    'VOMS attributes': fqans.join(', '),
  };
  const pairs = Object.entries(values).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `[ ${pairs.join('; ')} ]`;
}
