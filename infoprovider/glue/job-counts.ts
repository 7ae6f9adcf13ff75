import { sum } from '../../base/sum.js';
import type { Queue } from '../../blah/inventory.js';
import type { GridJobs } from './site.js';

/** Jobs that the batch system has. */
export type BatchJobs = Queue['jobs'];
export type JobCounts = BatchJobs & { readonly preLrms?: number };

export function countsOf(jobs: readonly GridJobs[]): JobCounts {
  const at = (stage: GridJobs['stage']) => sum(jobs, (some) => (some.stage === stage ? some.count : 0));
  return {
    running: at('running'),
    waiting: at('waiting'),
    suspended: at('suspended'),
    preLrms: at('preLrms'),
  };
}

export function addUp(counts: readonly JobCounts[]): JobCounts {
  return {
    running: sum(counts, ({ running }) => running),
    waiting: sum(counts, ({ waiting }) => waiting),
    suspended: sum(counts, ({ suspended }) => suspended),
    preLrms: counts.some(({ preLrms }) => preLrms !== undefined)
      ? sum(counts, ({ preLrms = 0 }) => preLrms)
      : undefined,
  };
}

const inBatchSystem = ({ running, waiting, suspended }: BatchJobs) => running + waiting + suspended;

/**
 * The batch system's jobs that are not the CE's. The two are read at different moments, and may differ on
 * whether a held job waits; a job that they see at different stages must still count only once.
 */
export function localJobs(all: BatchJobs, grid: BatchJobs): BatchJobs {
  let left = Math.max(inBatchSystem(all) - inBatchSystem(grid), 0);
  const take = (stage: keyof BatchJobs) => {
    const count = Math.min(Math.max(all[stage] - grid[stage], 0), left);
    left -= count;
    return count;
  };
  return { running: take('running'), suspended: take('suspended'), waiting: take('waiting') };
}

export function jobAttributes(jobs: JobCounts) {
  return {
    TotalJobs: inBatchSystem(jobs) + (jobs.preLrms ?? 0),
    RunningJobs: jobs.running,
    WaitingJobs: jobs.waiting,
    SuspendedJobs: jobs.suspended,
    PreLRMSWaitingJobs: jobs.preLrms,
  };
}
