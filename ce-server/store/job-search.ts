// Questions whose work grows with the number of jobs. The server puts them to a thread.
import { JOB_STATES, type JobState } from '../jobs/states.js';
import type { Database } from './database.js';
import { type JobFilter, matching } from './job-filter.js';

export interface JobSearch extends JobFilter {
  /** Each must be in the job's id, name, reason, DN, VO or queue, in any case, or be one of its batch ids. */
  readonly words?: readonly string[];
}

export type StateCounts = Record<JobState, number>;

const forLike = (word: string) => `%${word.replace(/[\\%_]/g, '\\$&')}%`;

const forGlob = (word: string) =>
  `*${word.replace(/[*?[\p{L}]/gu, (character) => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()];
    return `[${cases.filter((each) => /^.$/u.test(each)).join('')}]`;
  })}*`;

function searching({ words = [], ...filter }: JobSearch): [sql: string, values: object] {
  const [from, values] = matching(filter);
  // LIKE is several times quicker, and knows the cases of ASCII alone.
  const isAscii = !/[^ -~]/.test(words.join(''));
  const conditions = words.map((word, n) => {
    const holds = (...columns: string[]) =>
      columns
        .map((column) => (isAscii ? `${column} LIKE :p${n} ESCAPE '\\'` : `${column} GLOB :p${n}`))
        .join(' OR ');
    // Every batch id has a digit, so most searches need not read the attempts.
    const isBatchId = /\d/.test(word) ? `+seq IN (SELECT job FROM attempts WHERE batchId = :w${n})` : 'FALSE';
    return ` AND (+cohort IN (SELECT id FROM cohorts WHERE ${holds('dn', 'vo', 'queue')})
      OR ${holds('id', 'name', 'reason')} OR ${isBatchId})`;
  });
  const bound = words.flatMap((word, n): [string, string][] => [
    [`w${n}`, word],
    [`p${n}`, isAscii ? forLike(word) : forGlob(word)],
  ]);
  return [from + conditions.join(''), { ...values, ...Object.fromEntries(bound) }];
}

/** The `seq` of the newest that match. */
export function findJobs(db: Database, search: JobSearch, limit: number): number[] {
  const [from, values] = searching(search);
  const select = db.sql<number>(`SELECT seq ${from} ORDER BY seq DESC LIMIT :limit`);
  return select.pluck().all({ ...values, limit });
}

export function countJobs(db: Database, search: JobSearch): StateCounts {
  const [from, values] = searching(search);
  const found = db.sql<[JobState, number]>(`SELECT state, count(*) ${from} GROUP BY state`).raw().all(values);
  return Object.fromEntries([...JOB_STATES.map((state) => [state, 0]), ...found]) as StateCounts;
}
