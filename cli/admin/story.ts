import type { UsageRecord } from '../../accounting/record.js';
import { counted } from '../../base/counted.js';
import type { JobDetails, JobStory } from '../../ce-server/rest/schemas.js';
import { formatTime, outcomeOf } from '../jobs.js';
import { print, printFields, printTable } from '../terminal.js';

type Attempt = JobStory['attempts'][number];

const DELIVERY: Record<NonNullable<Attempt['usage']>['delivery'], string> = {
  unsealed: "not sent: it waits for the batch system's figures",
  waiting: 'not sent yet: it is in the outbox',
  held: 'held back',
  sent: 'sent',
  unpublished: 'not sent: this site has no accounting.publish',
};

const timeOf = (iso: string | null) => iso && formatTime(iso);
const indented = (text: string) =>
  text
    .trimEnd()
    .replaceAll('\r\n', '\n')
    .replaceAll('\t', '  ')
    .replace(/^(?=.)/gm, '  ');

export function printStory(
  { id, job, fqan, attempts, script, audit, notes }: JobStory,
  withScript = false,
): void {
  const record = attempts.findLast(({ usage }) => usage)?.usage?.record as UsageRecord | undefined;
  const submission = audit.find(({ action, outcome }) => action === 'jobs.submit' && outcome === 'ok');
  const known = (key: 'dn' | 'account' | 'queue') =>
    job?.[key] ?? record?.[key] ?? submission?.[key]?.toString();
  print(job?.url ?? id);
  printFields([
    ['State', job ? outcomeOf(job) : 'purged'],
    ['Name', job?.name],
    ['Owner', known('dn')],
    ['FQAN', fqan],
    ['Account', known('account')],
    ['Queue', known('queue')],
    ['Part of', job?.parent],
    ['Folder', job?.folder],
    ['Proxy until', timeOf(job?.proxyExpiresAt ?? null)],
    ...(job?.warnings ?? []).map((warning) => ['Warning', warning] as const),
    ...notes.map((note) => ['Note', note] as const),
  ]);
  if (job) printEvents(job);
  attempts.forEach(printAttempt);
  print('\nAudit log');
  if (audit.length === 0) print('  It has nothing of this job.');
  printTable(
    audit.map(({ time, action, outcome, dn, face, from, file, reason }) =>
      [`  ${formatTime(String(time))}`, action, outcome, dn, face, from, reason ?? file].map((cell) =>
        String(cell ?? ''),
      ),
    ),
  );
  if (job?.jdl) print(`\nDescription\n${indented(job.jdl)}`);
  if (script === null) return;
  print(
    withScript
      ? `\nBatch script\n${indented(script)}`
      : `\nAdd --script for its batch script, of ${counted(script.trimEnd().split('\n').length, 'line')}.`,
  );
}

function printEvents({ events }: JobDetails): void {
  print('\nEvents');
  printTable(events.map((event) => [`  ${formatTime(event.at)}`, outcomeOf(event)]));
}

function printAttempt({
  number,
  tag,
  batchId,
  submittedAt,
  startedAt,
  endedAt,
  nodes,
  end,
  usage,
}: Attempt): void {
  print(`\nAttempt ${number}`);
  printFields([
    ['Batch id', batchId ?? 'none'],
    ['Batch name', tag],
    ['Submitted', timeOf(submittedAt)],
    ['Started', timeOf(startedAt)],
    ['Ended', timeOf(endedAt)],
    ['Nodes', nodes.join(', ')],
    ['End', end],
    ['Usage', usage ? usageOf(usage.record as unknown as UsageRecord) : 'no record'],
    ['APEL', usage && [DELIVERY[usage.delivery], usage.reason].filter(Boolean).join(': ')],
  ]);
}

function usageOf({ wallSeconds, cpuSeconds, cpus, accelerators, estimated }: UsageRecord): string {
  const seconds = (amount: number) => `${Math.round(amount)} s`;
  return [
    `${seconds(wallSeconds)} on ${counted(cpus, 'CPU')}`,
    ...(cpuSeconds === undefined ? [] : [`${seconds(cpuSeconds)} of CPU time`]),
    ...accelerators.map(({ count, model, type, use }) => {
      const busy = use?.busySeconds === undefined ? '' : ` (busy for ${seconds(use.busySeconds)})`;
      return `${count} ${model ?? type}${busy}`;
    }),
    ...(estimated ? ['estimated'] : []),
  ].join(', ');
}
