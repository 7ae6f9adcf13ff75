// Jobs as `qstat -f -w` prints them: a line for each attribute, with line breaks in values escaped. The JSON form
// would have to be parsed in one piece.
import type { BatchEnd, BatchJob } from '../adapter.js';
import { causeOf, type ExitStatuses, type JobDialect, jobOf, usageOf } from '../pbs/jobs.js';
import { type Listed, parseListing } from '../pbs/listing.js';
import { parseInteger } from '../pbs/values.js';
import type { BatchCommand } from '../runner.js';

/** qstat prints times in its own zone, and does not say which. */
export const qstatCommand = (...more: string[]): BatchCommand => ({
  argv: ['qstat', '-f', '-w', ...more],
  env: { TZ: 'UTC' },
});

/** `Thu Jun 19 10:36:47 2025`. */
function parseTime(text: string | undefined): number | undefined {
  return (text && Date.parse(`${text} UTC`) / 1000) || undefined;
}

const EXIT_STATUSES: ExitStatuses = new Map([
  [-4, ['node-failure', 'pbs_mom was restarted']],
  [-10, ['not-started', 'its account is not valid on the node']],
  [-11, ['preempted', 'it was to be run again']],
  [-14, ['node-failure', 'one of its nodes failed']],
  [-16, ['not-started', 'a hook rejected it']],
  [-17, ['not-started', 'a hook rejected it']],
  [-18, ['preempted', 'a hook had it requeued']],
  [-19, ['cancelled', 'a hook had it deleted']],
  [-20, ['node-failure', 'its first node failed']],
  [-24, ['signalled', 'it used more CPUs than it asked for']],
  [-25, ['signalled', 'it used more CPUs than it asked for']],
  [-26, ['out-of-memory', 'over the virtual memory limit']],
  [-27, ['out-of-memory', 'over the memory limit']],
  [-28, ['signalled', 'over the CPU time limit']],
  [-29, ['wall-time', 'over the wall time limit']],
]);
/** The substate of a job that qdel ended. */
const TERMINATED = '91';

function endOf(job: Listed): Omit<BatchEnd, 'state'> {
  const status = parseInteger(job.get('Exit_status'));
  const usage = usageOf(job, parseTime(job.get('stime')), parseTime(job.get('obittime')));
  if (job.get('substate') === TERMINATED) return { cause: 'cancelled', usage };
  // The server gives up on a job whose node stays down, and then has no status for it.
  if (status === undefined)
    return {
      cause: usage ? 'node-failure' : 'not-started',
      reason: job.get('comment')?.slice(0, 200),
      usage,
    };
  const { cause, reason } = causeOf(status, EXIT_STATUSES);
  return { cause, reason, usage };
}

const PBSPRO: JobDialect = { endedState: 'F', parseTime, endOf };

export const parseJobListing = (output: string) => parseListing(output, 'Job Id: ', 'job_state');

export function* parseJobs(output: string): Generator<BatchJob> {
  for (const job of parseJobListing(output)) yield jobOf(job, PBSPRO);
}
