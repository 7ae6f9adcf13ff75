import { throughTurns } from '../base/turns.js';
import type { BatchRef, Sought } from './adapter.js';

/** Covers a slow submit, and a batch system whose clock is not the CE's. */
const SAME_SUBMIT_SECONDS = 600;

/** Whether a job that is listed under this attempt's tag is the one that it submitted, as far as is known. */
export const isSubmittedBy = (attempt: Sought, job: BatchRef): boolean =>
  attempt.account === job.account && (attempt.batchId ?? job.batchId) === job.batchId;

/** Anyone can choose a tag and ids are reused, so the account must agree too. */
class Owned<Job extends BatchRef> {
  readonly jobs: Job[] = [];
  readonly #byTag = new Map<string, Sought>();
  readonly #byId = new Map<string | undefined, Sought>();

  readonly seek = (attempt: Sought): void => {
    this.#byTag.set(attempt.tag, attempt);
    this.#byId.set(attempt.batchId, attempt);
  };

  /** A job can rename itself, and is then known by its id and the time of its submit. */
  readonly consider = (job: Job): void => {
    const named = this.#byTag.get(job.tag);
    if (named && isSubmittedBy(named, job)) return void this.jobs.push(job);
    const numbered = this.#byId.get(job.batchId);
    const secondsApart = Math.abs((numbered?.submitTime ?? NaN) - (job.submitTime ?? NaN));
    if (numbered?.account === job.account && secondsApart <= SAME_SUBMIT_SECONDS)
      this.jobs.push({ ...job, tag: numbered.tag, renamedTo: job.tag });
    else if (named?.account === job.account) this.jobs.push(job);
  };
}

/** The listed jobs that are these attempts', each under its attempt's tag. */
export function belongingTo<Job extends BatchRef>(attempts: readonly Sought[], jobs: readonly Job[]): Job[] {
  const owned = new Owned<Job>();
  attempts.forEach(owned.seek);
  jobs.forEach(owned.consider);
  return owned.jobs;
}

/** The same for a whole cluster's jobs: it lets requests in meanwhile. */
export async function allBelongingTo<Job extends BatchRef>(
  attempts: readonly Sought[],
  jobs: Iterable<Job>,
): Promise<Job[]> {
  const owned = new Owned<Job>();
  await throughTurns(attempts, owned.seek);
  await throughTurns(jobs, owned.consider);
  return owned.jobs;
}
