import { hasWildcard } from '../../jdl/wildcard.js';
import type { Database } from './database.js';
import type { Job } from './jobs.js';

/** Times are Unix milliseconds. */
export interface Schedule {
  readonly cron: string;
  /** `null` once there will be no more runs. */
  readonly nextAt: number | null;
  readonly missed: number;
  readonly delegationId?: string;
  /** When the submitter's credential expires. With a delegation, that decides instead. */
  readonly expiresAt: number;
  /** Why there will be no more runs. */
  readonly end?: string;
  /** No run that was due by then is made: the store comes from a backup, and it may have been. */
  readonly restoredAt?: number;
}

/** What a parent has besides its job. */
export interface Workflow {
  readonly maxRunning?: number;
  readonly schedule?: Schedule;
  /** The latest resubmission, whose delegation the nodes get that run again. */
  readonly again?: { readonly key?: string; readonly delegationId?: string };
}

type Parent = Pick<Job, 'seq'>;

export class Workflows {
  constructor(private readonly db: Database) {}

  /** It is not whole before `complete`. */
  insert({ seq }: Parent, workflow: Workflow): void {
    this.db.sql('INSERT INTO workflows VALUES (?, 0, NULL, ?)').run(seq, JSON.stringify(workflow));
  }

  /** All its nodes are stored. */
  complete({ seq }: Parent): void {
    this.db.sql('UPDATE workflows SET isWhole = 1 WHERE job = ?').run(seq);
  }

  isWhole(seq: number): boolean {
    return this.db.sql<number>('SELECT isWhole FROM workflows WHERE job = ?').pluck().get(seq) === 1;
  }

  of({ seq }: Parent): Workflow {
    const text = this.db.sql<string>('SELECT workflow FROM workflows WHERE job = ?').pluck().get(seq);
    return JSON.parse(text ?? '{}') as Workflow;
  }

  /** @param dueAt When its schedule is next to be looked at. */
  save({ seq }: Parent, workflow: Workflow, dueAt: number | null = null): void {
    this.db
      .sql('UPDATE workflows SET workflow = ?, dueAt = ? WHERE job = ?')
      .run(JSON.stringify(workflow), dueAt, seq);
  }

  due(now: number): number[] {
    return this.db.sql<number>('SELECT job FROM workflows WHERE dueAt <= ?').pluck().all(now);
  }

  /** Those that a server which starts must look at: the live, the purged, and those that were never whole. */
  unfinished(): number[] {
    const select =
      'SELECT job FROM workflows CROSS JOIN jobs ON seq = job WHERE endedAt IS NULL OR purged OR NOT isWhole';
    return this.db.sql<number>(select).pluck().all();
  }

  missDueRuns(restoredAt: number): void {
    const update = `UPDATE workflows SET workflow = json_set(workflow, '$.schedule.restoredAt', ?) WHERE workflow ->> '$.schedule' NOT NULL`;
    this.db.sql(update).run(restoredAt);
  }

  want({ seq }: Parent, name: string): void {
    const isPattern = hasWildcard(name.slice(name.lastIndexOf('/') + 1));
    this.db.sql('INSERT OR IGNORE INTO wanted_uploads VALUES (?, ?, ?)').run(seq, Number(isPattern), name);
  }

  wants({ seq }: Parent, name: string): boolean {
    const select = 'SELECT 1 FROM wanted_uploads WHERE job = ? AND isPattern = 0 AND name = ?';
    return this.db.sql<object>(select).get(seq, name) !== undefined;
  }

  /** Those that begin so. */
  wantedPatterns({ seq }: Parent, prefix = ''): string[] {
    const select =
      'SELECT name FROM wanted_uploads WHERE job = ? AND isPattern = 1 AND name >= ? AND name < ?';
    return this.db.sql<string>(select).pluck().all(seq, prefix, `${prefix}\u{10ffff}`);
  }

  /** Of the plain names. */
  notUploaded({ seq }: Parent): string[] {
    const select = `SELECT name FROM wanted_uploads AS wanted WHERE job = ? AND isPattern = 0
      AND NOT EXISTS (SELECT 1 FROM uploads WHERE job = wanted.job AND name = wanted.name)`;
    return this.db.sql<string>(select).pluck().all(seq);
  }
}
