import { existsSync, writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { DAY_MS } from '../../base/units.js';
import type { BatchEnd } from '../adapter.js';

export interface LocalDevice {
  /** As `CUDA_VISIBLE_DEVICES` takes it: a real card's UUID, or a declared one's index. */
  readonly id: string;
  readonly batchName: string;
}

/** The leader of a job's processes. */
export interface Session {
  readonly pid: number;
  /** Tells the leader from a later process with its pid. Absent where /proc hides other accounts. */
  readonly birth?: string;
}

export interface LocalJob {
  readonly id: number;
  readonly tag: string;
  readonly account: string;
  readonly folder: string;
  readonly slots: number;
  /** Reserved for the job, but not enforced. */
  readonly memoryMiB: number;
  /** Absent for a job that takes the whole machine, with all of its GPUs. */
  readonly gpus?: { readonly count: number; readonly batchName?: string };
  readonly wallSeconds?: number;
  readonly state: 'queued' | 'held' | 'running' | 'suspended' | 'ended';
  /** Empty until the job starts. */
  readonly devices: readonly LocalDevice[];
  /** Unix milliseconds, like the other times. */
  readonly startedAt?: number;
  readonly session?: Session;
  /** When the server last saw it alive. Unlike its exit file, the job cannot alter this. */
  readonly seenAt?: number;
  readonly cancelledAt?: number;
  readonly end?: BatchEnd;
}

const KEEP_ENDED_MS = 7 * DAY_MS;

/** The local back end's jobs. Every change is on disk before it is acted on; live jobs are also in memory. */
export class LocalQueue {
  readonly #db: Database.Database;
  readonly #live = new Map<number, LocalJob>();

  /** A reader sees the jobs as they are at this moment, and creates nothing. */
  constructor(file: string, access: 'read' | 'write') {
    if (access === 'write') writeFileSync(file, '', { flag: 'a', mode: 0o600 });
    const exists = existsSync(file);
    this.#db = new Database(exists ? file : ':memory:', { readonly: exists && access === 'read' });
    if (!this.#db.readonly) {
      this.#db.exec(`
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        CREATE TABLE IF NOT EXISTS jobs (
          id INTEGER PRIMARY KEY AUTOINCREMENT, tag TEXT NOT NULL UNIQUE, ended_at INTEGER, job TEXT NOT NULL);
        CREATE INDEX IF NOT EXISTS jobs_by_end ON jobs (ended_at);`);
    }
    for (const job of this.#select('ended_at IS NULL')) this.#live.set(job.id, job);
  }

  /** Oldest first. */
  live(): LocalJob[] {
    return [...this.#live.values()];
  }

  withTags(tags: readonly string[]): LocalJob[] {
    return this.#select('tag IN (SELECT value FROM json_each(?))', JSON.stringify(tags));
  }

  add(job: Omit<LocalJob, 'id'>): LocalJob {
    const insert = this.#db.prepare('INSERT INTO jobs (tag, job) VALUES (?, ?)');
    const added = { ...job, id: Number(insert.run(job.tag, JSON.stringify(job)).lastInsertRowid) };
    this.#live.set(added.id, added);
    return added;
  }

  /** Gives the job as changed, or `undefined` if it had ended. */
  update(id: number, changes: Partial<LocalJob>): LocalJob | undefined {
    const before = this.#live.get(id);
    if (!before) return undefined;
    const job = { ...before, ...changes };
    const endedAt = job.state === 'ended' ? Date.now() : null;
    this.#db
      .prepare('UPDATE jobs SET job = ?, ended_at = ? WHERE id = ?')
      .run(JSON.stringify(job), endedAt, id);
    if (endedAt === null) this.#live.set(id, job);
    else {
      this.#live.delete(id);
      this.#db.prepare('DELETE FROM jobs WHERE ended_at < ?').run(endedAt - KEEP_ENDED_MS);
    }
    return job;
  }

  close(): void {
    this.#db.close();
  }

  #select(condition: string, ...values: string[]): LocalJob[] {
    const select = this.#db.prepare<string[], { id: number; job: string }>(
      `SELECT id, job FROM jobs WHERE ${condition} ORDER BY id`,
    );
    return select.all(...values).map(({ id, job }) => ({ ...(JSON.parse(job) as LocalJob), id }));
  }
}
