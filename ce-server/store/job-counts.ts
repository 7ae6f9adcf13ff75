import type { JobState } from '../jobs/states.js';
import type { Database } from './database.js';

interface JobCount {
  /** Empty for the parents of workflows. */
  readonly queue: string;
  readonly state: JobState;
  /** Those that are in the state now, and not purged. */
  readonly jobs: number;
  /** All that ever came into it. Each job comes into REGISTERED. */
  readonly entered: number;
}

/** Triggers keep these, so they commit and roll back with the jobs. */
export const jobCounts = (db: Database): JobCount[] => db.sql<JobCount>('SELECT * FROM job_counts').all();
