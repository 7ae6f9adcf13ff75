// Searches and counts jobs, one question at a time, until it is sent `null`.
import { parentPort, workerData } from 'node:worker_threads';
import { Database } from '../store/database.js';
import { countJobs, findJobs, type JobSearch } from '../store/job-search.js';

export interface Question {
  readonly search: JobSearch;
  /** With none, the jobs are counted. */
  readonly limit?: number;
}

const db = Database.openToRead(workerData as string);
parentPort?.on('message', (question: Question | null) => {
  if (question === null) {
    db.close();
    parentPort?.close();
    return;
  }
  const { search, limit } = question;
  parentPort?.postMessage(limit === undefined ? countJobs(db, search) : findJobs(db, search, limit));
});
