// A filter as SQL whose work does not grow with the number of jobs, however few of them match.
import { JOB_STATES, type JobState } from '../jobs/states.js';

export interface JobFilter {
  readonly owner?: string;
  readonly dn?: string;
  readonly vo?: string;
  readonly queue?: string;
  readonly cohort?: number;
  readonly states?: readonly JobState[];
  readonly since?: number;
  readonly until?: number;
  readonly beforeSeq?: number;
  /** Leaves out the nodes of workflows. It alone reads each job that it passes over, so it is for a thread to ask. */
  readonly withoutNodes?: true;
}

type Conditions = Readonly<Partial<Record<keyof JobFilter, string>>>;

const OF_COHORT: Conditions = {
  owner: 'owner = :owner',
  dn: 'dn = :dn',
  vo: 'vo = :vo',
  queue: 'queue = :queue',
  cohort: 'id = :cohort',
};

const OF_JOB: Conditions = {
  since: 'createdAt >= :since',
  until: 'createdAt < :until',
  withoutNodes: 'parent IS NULL',
};

const SPANNED = '(SELECT coalesce(max(lastSeq), 0) FROM spans)';

/** No job up to this `seq` was registered at `:since` or later. */
const BEFORE_SINCE = `coalesce((SELECT min(afterSeq) FROM spans WHERE latest >= :since), ${SPANNED})`;

/** No job past this `seq` was registered before `:until`. */
const LAST_BEFORE_UNTIL = `coalesce(
  (SELECT max(seq) FROM jobs WHERE seq > ${SPANNED} AND createdAt < :until),
  (SELECT max(lastSeq) FROM spans WHERE earliest < :until), 0)`;

/**
 * Selects the `seq` of the newest jobs that match. Either index holds a sorted run for each state, or for each cohort
 * and state, and SQLite leaves a run at its first job that is too old for the page.
 */
export function newestMatching(filter: JobFilter, limit: number): [sql: string, values: object] {
  const [from, values] = matching(filter);
  return [`SELECT seq ${from} ORDER BY seq DESC LIMIT :limit`, { ...values, limit }];
}

/** The FROM and WHERE of that. */
export function matching(filter: JobFilter): [sql: string, values: object] {
  const given = (conditions: Conditions) =>
    Object.entries(conditions).flatMap(([key, sql]) =>
      filter[key as keyof JobFilter] === undefined ? [] : sql,
    );
  const ofCohort = given(OF_COHORT).join(' AND ');
  const conditions = [
    ...(ofCohort ? [`cohort IN (SELECT id FROM cohorts WHERE ${ofCohort})`] : []),
    'state IN (SELECT value FROM json_each(:states)) AND purged = 0',
    filter.until === undefined ? 'seq < :beforeSeq' : `seq < min(:beforeSeq, ${LAST_BEFORE_UNTIL} + 1)`,
    ...given({ since: `seq > ${BEFORE_SINCE}` }),
    ...given(OF_JOB),
  ];
  const { states = JOB_STATES, beforeSeq = Number.MAX_SAFE_INTEGER } = filter;
  return [
    `FROM jobs INDEXED BY ${ofCohort ? 'jobs_by_cohort' : 'jobs_by_state'}
     WHERE ${conditions.join(' AND ')}`,
    { ...filter, states: JSON.stringify(states), beforeSeq },
  ];
}
