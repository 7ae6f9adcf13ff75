import { randomInt } from 'node:crypto';
import type { Statement } from 'better-sqlite3';
import { pages } from '../../base/pages.js';
import type { Resources } from '../../blah/launch.js';
import type { Language } from '../../jdl/language.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { NodeInput, WorkflowKind } from '../../jdl/workflow/workflow.js';
import { isFinal, JOB_STATES, type JobState } from '../jobs/states.js';
import { Cohorts } from './cohorts.js';
import type { Database } from './database.js';
import { type JobFilter, newestMatching } from './job-filter.js';
import { gpusHeld } from './load.js';

export type { JobFilter };

export interface Job {
  readonly seq: number;
  readonly id: string;
  readonly owner: string;
  readonly dn: string;
  readonly vo: string | null;
  readonly account: string;
  readonly name: string | null;
  readonly queue: string;
  readonly state: JobState;
  readonly reason: string | null;
  readonly exitCode: number | null;
  readonly warnings: readonly string[];
  readonly cancelRequested: boolean;
  /** Why the CE itself cancels it: the reason that it ends with. */
  readonly cancelCause: string | null;
  /** Gone for its users; its folder and rows go as soon as they can. */
  readonly purged: boolean;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly endedAt: number | null;
  readonly idempotencyKey: string | null;
  readonly requestHash: string | null;
  /** Of the latest attempt. */
  readonly batchId: string | null;
  /** Only the parent of a workflow has one. It never reaches the batch system. */
  readonly kind: WorkflowKind | null;
  /** For a node, its parent's `seq`. */
  readonly parent: number | null;
}

/** What never changes about a job. */
export interface Description {
  /** The text as it was submitted, in `language`. A node has none of its own. */
  readonly jdl: string;
  readonly language?: Language;
  readonly spec: JobSpec;
  readonly resources: Resources;
  readonly fqan?: string;
  readonly delegationId?: string;
  readonly startsOnUpload?: boolean;
  /** Where a node's uploads come from. */
  readonly borrowed?: readonly NodeInput[];
  /** What a parent was submitted with, besides its JDL. */
  readonly origin?: {
    readonly file?: string;
    readonly nodeFiles?: Readonly<Record<string, string>>;
  };
  /** What each run of a schedule is. */
  readonly run?: Description;
}

/** A description as it is stored, with what the job's own row takes from it. */
export interface Packed {
  readonly json: string;
  readonly fqan?: string;
  readonly gpus: number;
}

export const pack = (description: Description): Packed => ({
  json: JSON.stringify(description),
  fqan: description.fqan,
  gpus: gpusHeld(description.resources),
});

export type NewJob = Pick<
  Job,
  'owner' | 'dn' | 'vo' | 'account' | 'name' | 'queue' | 'warnings' | 'idempotencyKey' | 'requestHash'
> &
  Partial<Pick<Job, 'kind' | 'parent'>>;

/** In the order of `fromRow`. */
const SELECT = `
  SELECT seq, id, owner, dn, vo, account, name, queue, state, warnings, idempotencyKey, requestHash,
    createdAt, updatedAt, endedAt, reason, exitCode,
    (SELECT batchId FROM attempts WHERE job = seq ORDER BY number DESC LIMIT 1), cancelRequested, cancelCause, purged,
    kind, parent
  FROM jobs`;

const PAGE = 200;

type Waiting = Pick<Job, 'seq' | 'owner'> & { readonly isOpen: number };

export class Jobs {
  readonly cohorts: Cohorts;
  /** By their condition, which is quicker to look up than their whole text. */
  readonly #selects = new Map<string, Statement<unknown[], unknown[]>>();

  constructor(private readonly db: Database) {
    this.cohorts = new Cohorts(db);
  }

  bySeq(seq: number): Job | undefined {
    return this.#select('seq = ?', seq)[0];
  }

  byId(id: string): Job | undefined {
    return this.#select('id = ?', id)[0];
  }

  byKey(owner: string, idempotencyKey: string): Job | undefined {
    return this.#select('owner = ? AND idempotencyKey = ?', owner, idempotencyKey)[0];
  }

  /** Newest first. */
  list(filter: JobFilter, limit: number): Job[] {
    const [newest, values] = newestMatching(filter, limit);
    return this.#select(`seq IN (${newest}) ORDER BY seq DESC`, values);
  }

  /** The same jobs by `seq` alone, and all of them, in pages between which the caller may pause. */
  *seqs(filter: JobFilter): Generator<number[]> {
    for (let { beforeSeq } = filter; ;) {
      const [newest, values] = newestMatching({ ...filter, beforeSeq }, PAGE);
      const page = this.db.sql<number>(newest).pluck().all(values);
      if (page.length > 0) yield page;
      if (page.length < PAGE) return;
      beforeSeq = page.at(-1);
    }
  }

  /** Started, and with no attempt that the batch system may have. Oldest first, and a page is true only until a pause. */
  *awaitingSubmit(): Generator<Pick<Job, 'seq' | 'owner'>[]> {
    const select = this.db.sql<Waiting>(
      `SELECT seq, owner,
         EXISTS (SELECT 1 FROM attempts WHERE job = seq AND +phase IN ('submitting', 'submitted')) AS isOpen
       FROM jobs WHERE state = 'PENDING' AND purged = 0 AND seq > ? ORDER BY seq LIMIT ${PAGE}`,
    );
    for (const page of pages<Waiting>((last) => select.all(last?.seq ?? 0)))
      yield page.filter(({ isOpen }) => !isOpen);
  }

  /** A node is kept as long as its parent, which may need its output again. The run of a schedule is not. */
  expired(endedBefore: number, registeredBefore: number, limit: number): Job[] {
    const isFree = `parent IS NULL OR (SELECT kind FROM jobs AS up WHERE up.seq = jobs.parent) = 'schedule'`;
    return [
      ...this.#select(`endedAt < ? AND purged = 0 AND (${isFree}) LIMIT ?`, endedBefore, limit),
      ...this.list({ states: ['REGISTERED'], until: registeredBefore, withoutNodes: true }, limit),
    ];
  }

  /** In pages, with the purged ones and those that a resubmission has replaced. */
  childrenOf({ seq }: Job, pageSize: number): Generator<Job[]> {
    const next = 'parent = ? AND seq > ? ORDER BY seq LIMIT ?';
    return pages<Job>((last) => this.#select(next, seq, last?.seq ?? 0, pageSize));
  }

  parentOf({ parent }: Job): Job | undefined {
    return parent === null ? undefined : this.bySeq(parent);
  }

  /** The parent that a node is kept, purged and resubmitted with. The run of a schedule stands alone. */
  compoundOf(job: Job): Job | undefined {
    const parent = this.parentOf(job);
    return parent?.kind === 'schedule' ? undefined : parent;
  }

  /** The purged jobs of a cohort, in pages. */
  *purged(cohort: number, pageSize: number): Generator<Job[]> {
    const next = 'cohort = ? AND purged = 1 AND state = ? AND seq > ? ORDER BY seq LIMIT ?';
    for (const state of JOB_STATES.filter(isFinal))
      yield* pages<Job>((last) => this.#select(next, cohort, state, last?.seq ?? 0, pageSize));
  }

  description(job: Job): Description {
    const row = this.db
      .sql<{ description: string }>('SELECT description FROM descriptions WHERE job = ?')
      .get(job.seq);
    return JSON.parse(row?.description ?? '') as Description;
  }

  /** Likewise, for showing: a node gets its parent's text. */
  wholeDescription(job: Job): Description {
    const [description, parent] = [this.description(job), this.parentOf(job)];
    return parent ? { ...description, jdl: this.description(parent).jdl } : description;
  }

  insert(job: NewJob, description: Description, state: 'REGISTERED' | 'PENDING' = 'REGISTERED'): Job {
    return this.insertPacked(job, pack(description), state);
  }

  /** The hot path of a bulk submission: named parameters, or reading the row back, would each double its time. */
  insertPacked(job: NewJob, description: Packed, state: 'REGISTERED' | 'PENDING' = 'REGISTERED'): Job {
    const insert = this.db.sql(`
      INSERT INTO jobs (id, cohort, owner, dn, vo, account, name, queue, gpus, state, warnings, createdAt, updatedAt, idempotencyKey, requestHash, kind, parent)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`);
    const { owner, dn, vo, account, name, queue, warnings, idempotencyKey, requestHash } = job;
    const { kind = null, parent = null } = job;
    // A parent is in no queue, and a node holds its GPUs only from its start.
    const cohort = this.cohorts.idOf(kind ? { ...job, queue: '' } : job, description.fqan);
    const [gpus, now] = [parent === null ? description.gpus : 0, Date.now()];
    const fixed = [cohort, owner, dn, vo, account, name, queue, gpus];
    const rest = [state, JSON.stringify(warnings), now, now, idempotencyKey, requestHash, kind, parent];
    let id, inserted;
    do {
      // CREAM's form of id, which scripts parse. It is short enough to collide now and then.
      id = `CREAM${String(randomInt(1e9)).padStart(9, '0')}`;
      inserted = insert.run(id, ...fixed, ...rest);
    } while (inserted.changes === 0);
    const seq = Number(inserted.lastInsertRowid);
    this.db.sql('INSERT INTO descriptions VALUES (?, ?)').run(seq, description.json);
    // prettier-ignore
    return {
      seq, id, owner, dn, vo, account, name, queue, state, warnings, idempotencyKey, requestHash,
      createdAt: now, updatedAt: now, endedAt: null, reason: null, exitCode: null, batchId: null,
      cancelRequested: false, cancelCause: null, purged: false, kind, parent,
    };
  }

  update(before: Job, changes: Partial<Job>): Job {
    const job = { ...before, ...changes, updatedAt: Date.now() };
    this.db
      .sql(
        `UPDATE jobs SET state = :state, reason = :reason, exitCode = :exitCode, warnings = :warnings,
           cancelRequested = :cancelRequested, purged = :purged, updatedAt = :updatedAt, endedAt = :endedAt,
           idempotencyKey = :idempotencyKey, cancelCause = :cancelCause
         WHERE seq = :seq`,
      )
      .run({
        ...job,
        warnings: JSON.stringify(job.warnings),
        cancelRequested: Number(job.cancelRequested),
        purged: Number(job.purged),
      });
    return job;
  }

  /** A parent stays until its nodes have gone. */
  remove({ seq }: Job): void {
    this.db
      .sql('DELETE FROM jobs WHERE seq = ? AND NOT EXISTS (SELECT 1 FROM jobs WHERE parent = ?)')
      .run(seq, seq);
  }

  /** Drops what only removed jobs needed. */
  tidy(): void {
    this.cohorts.removeUnused();
    this.db.sql('DELETE FROM spans WHERE lastSeq < (SELECT min(seq) FROM jobs)').run();
  }

  /** Sizes by name. */
  uploads(job: Job): Map<string, number> {
    const rows = this.db
      .sql<{ name: string; size: number }>('SELECT name, size FROM uploads WHERE job = ?')
      .all(job.seq);
    return new Map(rows.map(({ name, size }) => [name, size]));
  }

  /** Likewise, of those whose names begin so. */
  uploadsUnder(job: Pick<Job, 'seq'>, prefix: string): Map<string, number> {
    const select = 'SELECT name, size FROM uploads WHERE job = ? AND name >= ? AND name < ?';
    return new Map(this.db.sql<[string, number]>(select).raw().all(job.seq, prefix, `${prefix}\u{10ffff}`));
  }

  /** Of all but these, without reading their names. */
  uploadTotals(job: Job, except: readonly string[]): { files: number; bytes: number } {
    const select = `SELECT count(*) AS files, total(size) AS bytes FROM uploads
      WHERE job = ? AND name NOT IN (SELECT value FROM json_each(?))`;
    return (
      this.db.sql<{ files: number; bytes: number }>(select).get(job.seq, JSON.stringify(except)) ?? {
        files: 0,
        bytes: 0,
      }
    );
  }

  addUpload(job: Job, name: string, size: number): void {
    this.db.sql('REPLACE INTO uploads VALUES (?, ?, ?)').run(job.seq, name, size);
  }

  #select(condition: string, ...values: unknown[]): Job[] {
    const select =
      this.#selects.get(condition) ?? this.db.sql<unknown[]>(`${SELECT} WHERE ${condition}`).raw();
    this.#selects.set(condition, select);
    return select.all(...values).map(fromRow);
  }
}

/** From an array, since the driver takes longer to make an object than SQLite does to find the row. */
function fromRow(row: readonly unknown[]): Job {
  // prettier-ignore
  const [
    seq, id, owner, dn, vo, account, name, queue, state, warnings, idempotencyKey, requestHash,
    createdAt, updatedAt, endedAt, reason, exitCode, batchId, cancelRequested, cancelCause, purged, kind, parent,
  ] = row;
  // prettier-ignore
  return {
    seq, id, owner, dn, vo, account, name, queue, state, warnings: JSON.parse(String(warnings)) as unknown,
    idempotencyKey, requestHash, createdAt, updatedAt, endedAt, reason, exitCode, batchId,
    cancelRequested: cancelRequested === 1, cancelCause, purged: purged === 1, kind, parent,
  } as Job;
}
