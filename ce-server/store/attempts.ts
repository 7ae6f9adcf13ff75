import type { NodeReadings } from '../../accounting/attribution/node.js';
import { pages } from '../../base/pages.js';
import { toSeconds } from '../../base/units.js';
import type { BatchEnd, BatchRef, Sought } from '../../blah/adapter.js';
import type { SiteAdditions } from '../../blah/launch.js';
import type { WrapperResult } from '../../blah/wrapper/report.js';
import type { Database } from './database.js';
import type { Job } from './jobs.js';

/**
 * An attempt is followed until the batch system has let go of it, which can be after its job has ended.
 * `submitting`: the intent is recorded, but no batch id. `submitted`: it has one. `ended`: it is over, and
 * its usage record waits for figures. `closed`: nothing is left to do.
 */
type Phase = 'submitting' | 'submitted' | 'ended' | 'closed';

/** The proxy that is in an attempt's folder. */
export interface AttemptProxy {
  readonly delegationId: string;
  /** Tells one proxy of a delegation from the next. */
  readonly digest: string;
  readonly expiresAt: number;
  /** It is not the one that the attempt began with. */
  readonly isRenewed?: boolean;
}

/** One try at running a job. Times are Unix milliseconds by the CE's clock. */
export interface Attempt {
  /** The job's `seq`. */
  readonly job: number;
  readonly number: number;
  readonly tag: string;
  readonly account: string;
  readonly phase: Phase;
  readonly batchId?: string;
  readonly site?: SiteAdditions;
  readonly proxy?: AttemptProxy;
  /** The latest attempt before this one that left output. */
  readonly earlier?: number;
  readonly intendedAt: number;
  /** When the submit was last repeated. Only then can the batch job have a twin. */
  readonly repeatedAt?: number;
  /** Until then, a submit that was begun may still land. */
  readonly settledAt: number;
  readonly startedAt?: number;
  readonly payloadStarted?: boolean;
  /** Since when the batch system has not shown it as live, while its outcome is still unknown. */
  readonly goneSince?: number;
  readonly result?: WrapperResult;
  /** What the wrapper measured on the first node's GPUs. */
  readonly sampled?: NodeReadings;
  readonly end?: BatchEnd;
  readonly endedAt?: number;
}

/** An attempt's name in the batch system, and the id of its usage record. */
export const tagOf = (instance: string, job: number, number: number): string =>
  `crema_${instance}_${job}_${number}`;

/** As much of an attempt and its job as tells whether a poll has brought news of it. */
export interface Outline extends Sought, Pick<Job, 'owner' | 'state' | 'reason'> {
  readonly job: number;
  readonly hasStarted: boolean;
  /** It has reported its end, has vanished once, or its job is cancelled or over. */
  readonly isEnding: boolean;
  readonly proxyExpiresAt?: number;
}

export const isInBatchSystem = ({ phase }: Attempt): boolean =>
  phase === 'submitting' || phase === 'submitted';

/** The batch job on record, if it has reported its result. That outlasts its claim, which a purge removes. */
export const reporterOf = ({ batchId, result }: Attempt): string | undefined =>
  result?.batchId === batchId ? batchId : undefined;

export const soughtOf = ({ tag, account, batchId, intendedAt, repeatedAt }: Attempt): Sought => ({
  tag,
  account,
  batchId,
  submitTime: toSeconds(repeatedAt ?? intendedAt),
});

export const refOf = (attempt: Attempt): BatchRef | undefined =>
  attempt.batchId === undefined ? undefined : { ...soughtOf(attempt), batchId: attempt.batchId };

const OUTLINES = `
  SELECT job, tag, batchId, owner, account, state, reason,
    coalesce(attempt ->> '$.repeatedAt', attempt ->> '$.intendedAt'),
    attempt ->> '$.startedAt' NOT NULL,
    cancelRequested OR endedAt NOT NULL OR attempt ->> '$.goneSince' NOT NULL OR attempt ->> '$.result' NOT NULL,
    attempt ->> '$.proxy.expiresAt'
  FROM attempts JOIN jobs ON seq = job WHERE phase = ? AND job > ? ORDER BY job LIMIT 500`;

// prettier-ignore
type OutlineRow = [
  job: number, tag: string, batchId: string | null, owner: string, account: string, state: Job['state'], reason: string | null,
  submittedAt: number, hasStarted: number, isEnding: number, proxyExpiresAt: number | null,
];

/** Gives one copy of each text, however many rows hold it. */
function interner(): <Text extends string | null>(text: Text) => Text {
  const known = new Map<unknown, unknown>();
  return (text) => (known.get(text) ?? known.set(text, text).get(text)) as typeof text;
}

export class Attempts {
  constructor(private readonly db: Database) {}

  byTag(tag: string): Attempt | undefined {
    return this.#select('tag = ?', tag)[0];
  }

  latestOf(job: Pick<Job, 'seq'>): Attempt | undefined {
    return this.#select('job = ? ORDER BY number DESC LIMIT 1', job.seq)[0];
  }

  allOf(job: Pick<Job, 'seq'>): Attempt[] {
    return this.#select('job = ? ORDER BY number', job.seq);
  }

  /** The job's attempt that the batch system has, or may have. */
  openOf(job: Pick<Job, 'seq'>): Attempt | undefined {
    const attempt = this.latestOf(job);
    return attempt && isInBatchSystem(attempt) ? attempt : undefined;
  }

  /** Whether the job's processes may still be using its folder, as a cancelled job's do while they return its output. */
  isRunningOn(job: Pick<Job, 'seq'>): boolean {
    const attempt = this.openOf(job);
    return attempt !== undefined && !attempt.result;
  }

  /** Of all that are in the batch system. Read a page at a time, so that the caller may pause between any two. */
  *outlines(): Generator<Outline> {
    const select = this.db.sql<OutlineRow>(OUTLINES).raw();
    const once = interner();
    for (const phase of ['submitted', 'submitting']) {
      for (const page of pages<OutlineRow>((last) => select.all(phase, last?.[0] ?? 0))) {
        for (const row of page) {
          const [job, tag, batchId, owner, account, state, reason, at, started, ending, expiresAt] = row;
          yield {
            job,
            tag,
            batchId: batchId ?? undefined,
            owner: once(owner),
            account: once(account),
            state: once(state),
            reason: once(reason),
            submitTime: toSeconds(at),
            hasStarted: started === 1,
            isEnding: ending === 1,
            proxyExpiresAt: expiresAt ?? undefined,
          };
        }
      }
    }
  }

  /** Whether all is done for every attempt of the job. */
  areClosed(job: Job): boolean {
    return this.#select(`job = ? AND phase != 'closed'`, job.seq).length === 0;
  }

  /** In pages likewise. */
  *awaitingSeal(): Generator<Attempt> {
    const next = `phase = 'ended' AND (job, number) > (?, ?) ORDER BY job, number LIMIT 200`;
    for (const page of pages<Attempt>((last) => this.#select(next, last?.job ?? 0, last?.number ?? 0)))
      yield* page;
  }

  save(attempt: Attempt): Attempt {
    const { job, number, tag, phase, batchId = null } = attempt;
    this.db
      .sql('REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?)')
      .run(job, number, tag, phase, batchId, JSON.stringify(attempt));
    return attempt;
  }

  #select(condition: string, ...values: unknown[]): Attempt[] {
    const rows = this.db
      .sql<{ attempt: string }>(`SELECT attempt FROM attempts WHERE ${condition}`)
      .all(...values);
    return rows.map(({ attempt }) => JSON.parse(attempt) as Attempt);
  }
}
