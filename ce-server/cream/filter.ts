// CREAM's JobFilter, which chooses the jobs of eight operations.
import { CremaError } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { pages } from '../../base/pages.js';
import { throughTurns } from '../../base/turns.js';
import type { XmlElement } from '../../base/xml-reader.js';
import type { JobState } from '../jobs/states.js';
import type { Job } from '../store/jobs.js';
import { Fault } from './faults.js';
import { END_TIME, Fields, ID, TIME, valueOf } from './fields.js';
import type { Call } from './operation.js';
import { STATE } from './types.js';

const MAX_NAMED = 10_000;
const MAX_MATCHED = 100_000;
const PAGE = 100;

/** Its parts are ANDed. With no ids, it is about all the caller's jobs. */
export interface Filter {
  readonly ids: readonly string[];
  readonly states?: readonly JobState[];
  readonly since?: number;
  readonly until?: number;
  readonly delegationId?: string;
  readonly leaseId?: string;
}

/** A job, or why one that was named is not chosen. */
export interface Chosen {
  readonly id: string;
  readonly job: Job | CremaError;
}

export function readFilter(source: XmlElement): Filter {
  const fields = new Fields(source, ['jobId', 'status', 'fromDate', 'toDate', 'delegationId', 'leaseId']);
  // The form of creamURL varies from client to client, and it says nothing new.
  const idOf = (jobId: XmlElement) => new Fields(jobId, ['id', 'creamURL', 'property']).required('id', ID);
  const states = fields.all('status', 100).map((status) => valueOf(status, STATE));
  return {
    ids: [...new Set(fields.all('jobId', MAX_NAMED).map(idOf))],
    states: states.length > 0 ? states.flat() : undefined,
    since: fields.optional('fromDate', TIME),
    until: fields.optional('toDate', END_TIME),
    delegationId: fields.optional('delegationId', ID),
    leaseId: fields.optional('leaseId', ID),
  };
}

export const onlyNames = ({ ids, ...tests }: Filter): boolean =>
  ids.length > 0 && Object.values<unknown>(tests).every((test) => test === undefined);

/** Every job that is named, or else those that match, oldest first. */
export async function choose(call: Call, filter: Filter): Promise<Chosen[]> {
  return (await chooseInParts(call, filter, (part) => part)).flat();
}

/** The same, a few at a time. Only what `keep` makes of them is held. */
export async function chooseInParts<T>(
  call: Call,
  filter: Filter,
  keep: (part: Chosen[]) => T,
): Promise<T[]> {
  const kept: T[] = [];
  if (filter.ids.length > 0) await throughTurns(named(call, filter), (one) => kept.push(keep([one])));
  else await throughTurns(matching(call, filter), (page) => kept.push(keep(page.reverse())));
  return filter.ids.length > 0 ? kept : kept.reverse();
}

function* named(call: Call, filter: Filter): Generator<Chosen> {
  for (const id of filter.ids) {
    try {
      const job = call.jobs.get(call.caller, id);
      yield { id, job: mismatchOf(call, filter, job) ?? job };
    } catch (error) {
      yield { id, job: call.failureOf(error) };
    }
  }
}

function* matching(call: Call, filter: Filter): Generator<Chosen[]> {
  const { states, since, until } = filter;
  let matched = 0;
  const read = (last?: Job) =>
    call.jobs.list(call.caller, { states, since, until, beforeSeq: last?.seq }, PAGE);
  for (const page of pages(read)) {
    const jobs = page.filter((job) => !mismatchOf(call, filter, job));
    if ((matched += jobs.length) > MAX_MATCHED) {
      throw new CremaError(
        'too-large',
        `over ${MAX_MATCHED} jobs match; narrow the filter by status or dates, or purge some`,
      );
    }
    yield jobs.map((job) => ({ id: job.id, job }));
  }
}

function mismatchOf({ jobs, leases, caller }: Call, filter: Filter, job: Job): Fault | undefined {
  const { states, since = -Infinity, until = Infinity, delegationId, leaseId } = filter;
  const mismatch = (fault: Fault['fault'], cause: string) =>
    new Fault(fault, 'conflict', `job ${job.id} ${cause}`);
  if (states && !states.includes(job.state))
    return mismatch('JobStatusInvalidFault', `is ${job.state}, which is not a status that was asked for`);
  if (job.createdAt < since || job.createdAt >= until)
    return mismatch('DateMismatchFault', `was registered at ${isoTime(job.createdAt)}, outside these dates`);
  if (delegationId !== undefined && jobs.details(caller, job.id).description.delegationId !== delegationId)
    return mismatch('DelegationIdMismatchFault', `does not use delegation ${delegationId}`);
  if (leaseId !== undefined && leases.of(job)?.id !== leaseId)
    return mismatch('LeaseIdMismatchFault', `is not under lease ${leaseId}`);
  return undefined;
}
