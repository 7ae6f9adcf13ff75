import { setImmediate } from 'node:timers/promises';
import { throughTurns } from '../base/turns.js';
import type { Bans } from './admin/bans.js';
import type { Gate } from './gate.js';
import type { Lifecycle } from './jobs/lifecycle.js';
import type { JobState } from './jobs/states.js';
import type { Job } from './store/jobs.js';
import type { Store } from './store/store.js';

/** A job that has started is evidence, and what becomes of it is for an administrator to say. */
const WAITING: readonly JobState[] = ['REGISTERED', 'PENDING', 'IDLE', 'HELD'];
const CAUSE = 'cancelled because the site has banned its owner';
/** A submission that passed the gate just before a ban may be stored just after it. */
const SWEEPS_PER_CHANGE = 3;

interface Parts {
  readonly bans: Bans;
  readonly gate: Gate;
  readonly store: Store;
  readonly lifecycle: Lifecycle;
}

/** Gives the task that rereads the ban file, and after any change cuts the banned off and cancels their waiting jobs. */
export function banWatch(parts: Parts): () => Promise<void> {
  let [sweepsLeft, known] = [0, -1];
  return async () => {
    const generation = parts.bans.refresh();
    if (generation !== known) {
      parts.gate.evictBanned();
      [sweepsLeft, known] = [SWEEPS_PER_CHANGE, generation];
    }
    if (sweepsLeft === 0 || parts.bans.size === 0) return;
    await cancelWaitingJobs(parts);
    sweepsLeft--;
  };
}

async function cancelWaitingJobs({ bans, store, lifecycle }: Parts): Promise<void> {
  // A parent that is cancelled stops all its nodes, so one that has been started ends by itself, once they have.
  const isWaiting = (job: Job) =>
    (!job.kind || job.state === 'REGISTERED') &&
    !job.cancelRequested &&
    store.attempts.openOf(job)?.startedAt === undefined;
  const banned: number[] = [];
  await throughTurns(store.jobs.cohorts.all(), ({ id, owner, dn, fqan }) => {
    if (bans.has({ owner, dn, fqans: fqan === null ? [] : [fqan] })) banned.push(id);
  });
  for (const cohort of banned) {
    for (const page of store.jobs.seqs({ cohort, states: WAITING })) {
      const jobs = page.flatMap((seq) => store.jobs.bySeq(seq) ?? []);
      await Promise.all(jobs.filter(isWaiting).map((job) => lifecycle.requestCancel(job, CAUSE)));
      await setImmediate();
    }
  }
}
