import type { Database } from './database.js';

/**
 * What the jobs of one user in one queue have in common. There are few cohorts and many jobs, so a question about any
 * of these fields is put to the cohorts, and one small index leads from them to the jobs.
 */
interface Cohort {
  readonly id: number;
  readonly owner: string;
  readonly dn: string;
  readonly vo: string | null;
  readonly fqan: string | null;
  readonly account: string;
  readonly queue: string;
}

const USED = 'EXISTS (SELECT 1 FROM jobs WHERE cohort = cohorts.id)';

export class Cohorts {
  constructor(private readonly db: Database) {}

  /** Makes the cohort, if it is new. */
  idOf({ owner, dn, vo, account, queue }: Omit<Cohort, 'id' | 'fqan'>, fqan: string | null = null): number {
    const values = [owner, queue, dn, vo, fqan, account];
    const found = this.db
      .sql<number>(
        'SELECT id FROM cohorts WHERE owner = ? AND queue = ? AND dn = ? AND vo IS ? AND fqan IS ? AND account = ?',
      )
      .pluck()
      .get(values);
    const insert = 'INSERT INTO cohorts (owner, queue, dn, vo, fqan, account) VALUES (?, ?, ?, ?, ?, ?)';
    return found ?? Number(this.db.sql(insert).run(values).lastInsertRowid);
  }

  all(): Cohort[] {
    return this.db.sql<Cohort>('SELECT * FROM cohorts').all();
  }

  /** The ids of those that have purged jobs. Those of one account follow each other. */
  withPurgedJobs(): number[] {
    const purged = 'SELECT 1 FROM jobs WHERE cohort = cohorts.id AND purged = 1';
    return this.db
      .sql<number>(`SELECT id FROM cohorts WHERE EXISTS (${purged}) ORDER BY account`)
      .pluck()
      .all();
  }

  /** Whether any job of the account is stored, purged or not. */
  hasJobs(account: string): boolean {
    return (
      this.db.sql<object>(`SELECT 1 FROM cohorts WHERE account = ? AND ${USED}`).get(account) !== undefined
    );
  }

  removeUnused(): void {
    this.db.sql(`DELETE FROM cohorts WHERE NOT ${USED}`).run();
  }
}
