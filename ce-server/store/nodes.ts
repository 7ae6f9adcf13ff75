import { sum } from '../../base/sum.js';
import type { Database } from './database.js';
import type { Job } from './jobs.js';

/**
 * `waiting`: for other nodes. `ready`: only for a limit. `doomed`: one before it has not succeeded, and its job is
 * about to be told. `again`: it has been resubmitted, and is about to get a new job. `active`: its job was started.
 */
export const LIVE_STAGES = ['again', 'active', 'ready', 'waiting', 'doomed'] as const;
type Stage = (typeof LIVE_STAGES)[number] | Outcome;
type Outcome = 'succeeded' | 'failed' | 'cancelled' | 'notRun';

/** A place in a workflow. */
export interface Node {
  /** The `seq` of its parent. */
  readonly parent: number;
  /** Greater than that of any node that it comes after. */
  readonly place: number;
  readonly name: string;
  /** The `seq` of its latest job. */
  readonly job: number;
  readonly gpus: number;
  readonly stage: Stage;
  /** The node whose failure keeps this one from running. */
  readonly cause: string | null;
}

type Parent = Pick<Job, 'seq'>;
type Placed = Pick<Node, 'place' | 'name' | 'job' | 'gpus'> & { readonly after: readonly number[] };

const SELECT = 'SELECT parent, place, name, job, gpus, stage, cause FROM nodes';
const UNSUCCESSFUL = "stage IN ('failed', 'cancelled', 'notRun')";
const DEPENDANTS = `parent = :parent AND +stage = 'waiting'
  AND place IN (SELECT later FROM dependencies INDEXED BY dependencies_by_earlier WHERE parent = :parent AND earlier = :place)`;

export class Nodes {
  constructor(private readonly db: Database) {}

  /** In one statement: a trigger makes SQLite copy every page that a statement changes, in case it must undo it. */
  insert({ seq }: Parent, nodes: readonly Placed[]): void {
    const rows = nodes.map(({ place, name, job, gpus, after }) => [place, name, job, gpus, after.length]);
    const insert = `INSERT INTO nodes (parent, place, name, job, gpus, stage, awaited)
      SELECT ?, value ->> 0, value ->> 1, value ->> 2, value ->> 3, iif(value ->> 4, 'waiting', 'ready'), value ->> 4
      FROM json_each(?)`;
    this.db.sql(insert).run(seq, JSON.stringify(rows));
    for (const { place, after } of nodes)
      for (const earlier of after)
        this.db.sql('INSERT INTO dependencies VALUES (?, ?, ?)').run(seq, place, earlier);
  }

  counts({ seq }: Parent): Record<Stage, number> {
    const rows = this.db
      .sql<[Stage, number]>('SELECT stage, count FROM node_counts WHERE parent = ?')
      .raw()
      .all(seq);
    // prettier-ignore
    const none = { again: 0, active: 0, ready: 0, waiting: 0, doomed: 0, succeeded: 0, failed: 0, cancelled: 0, notRun: 0 };
    return { ...none, ...Object.fromEntries(rows) };
  }

  /** The purged runs of a schedule count too. */
  total(parent: Parent): number {
    return sum(Object.values(this.counts(parent)));
  }

  byName({ seq }: Parent, name: string): Node | undefined {
    return this.db.sql<Node>(`${SELECT} WHERE parent = ? AND name = ?`).get(seq, name);
  }

  page({ seq }: Parent, from: number, limit: number): Node[] {
    return this.db
      .sql<Node>(`${SELECT} WHERE parent = ? AND place >= ? ORDER BY place LIMIT ?`)
      .all(seq, from, limit);
  }

  inStage({ seq }: Parent, stage: Stage, limit: number, mostGpus = Infinity): Node[] {
    const select = `${SELECT} INDEXED BY nodes_by_stage WHERE parent = ? AND stage = ? AND gpus <= ? ORDER BY place LIMIT ?`;
    return this.db.sql<Node>(select).all(seq, stage, mostGpus, limit);
  }

  /** The `seq` of jobs in this stage that nobody has asked to cancel. */
  uncancelled({ seq }: Parent, stage: Stage, limit: number): number[] {
    const select = `SELECT job FROM nodes INDEXED BY nodes_by_stage CROSS JOIN jobs ON seq = job
      WHERE nodes.parent = ? AND stage = ? AND NOT cancelRequested LIMIT ?`;
    return this.db.sql<number>(select).pluck().all(seq, stage, limit);
  }

  /** Those that have ended, and whose dependants have not heard of it. */
  withNews({ seq }: Parent, limit: number): Node[] {
    return this.db
      .sql<Node>(`${SELECT} INDEXED BY nodes_with_news WHERE parent = ? AND isNews LIMIT ?`)
      .all(seq, limit);
  }

  /** The names of the nodes that it comes after. */
  before({ parent, place }: Node): string[] {
    const select = `SELECT name FROM dependencies AS edge CROSS JOIN nodes ON nodes.parent = edge.parent AND place = earlier
      WHERE edge.parent = ? AND later = ? ORDER BY earlier`;
    return this.db.sql<string>(select).pluck().all(parent, place);
  }

  /** From now on its job counts against its owner's limit on GPUs. */
  activate({ seq }: Job): void {
    const gpus = this.db
      .sql<number>("UPDATE nodes SET stage = 'active' WHERE job = ? RETURNING gpus")
      .pluck()
      .get(seq);
    if (gpus) this.db.sql('UPDATE jobs SET gpus = ? WHERE seq = ?').run(gpus, seq);
  }

  end({ seq }: Job, outcome: Outcome): void {
    this.db.sql('UPDATE nodes SET stage = ?, isNews = 1 WHERE job = ?').run(outcome, seq);
  }

  /** Tells its dependants of its end, and gives their number. */
  passOn({ parent, place, stage, name, cause }: Node): number {
    this.db.sql('UPDATE nodes SET isNews = 0 WHERE parent = ? AND place = ?').run(parent, place);
    const change =
      stage === 'succeeded'
        ? "awaited = awaited - 1, stage = iif(awaited = 1, 'ready', 'waiting')"
        : "stage = 'doomed', cause = :cause";
    return this.db
      .sql(`UPDATE nodes SET ${change} WHERE ${DEPENDANTS}`)
      .run({ parent, place, cause: cause ?? name }).changes;
  }

  /** Marks all that have not succeeded to run again. */
  resubmit({ seq }: Parent): void {
    this.db.sql(`UPDATE nodes SET stage = 'again' WHERE parent = ? AND ${UNSUCCESSFUL}`).run(seq);
  }

  /** Gives a resubmitted node its new job. */
  renew({ parent, place }: Node, job: Job): void {
    const select = `SELECT count(*) FROM dependencies AS edge CROSS JOIN nodes ON nodes.parent = edge.parent AND place = earlier
      WHERE edge.parent = ? AND later = ? AND stage != 'succeeded'`;
    const awaited = this.db.sql<number>(select).pluck().get(parent, place) ?? 0;
    this.db
      .sql('UPDATE nodes SET job = ?, stage = ?, awaited = ?, cause = NULL WHERE parent = ? AND place = ?')
      .run(job.seq, awaited > 0 ? 'waiting' : 'ready', awaited, parent, place);
  }

  forgetResubmissions(): void {
    this.db.sql("UPDATE nodes SET stage = 'failed' WHERE stage = 'again'").run();
  }
}
