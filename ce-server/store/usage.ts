import { idleSecondsOf } from '../../accounting/gpu-use.js';
import type { UsageRecord } from '../../accounting/record.js';
import type { Database } from './database.js';
import type { Job } from './jobs.js';
import { UsageTotals } from './usage-totals.js';

interface SealedRecord {
  /** From 1, in the order of sealing. None is used twice, and only retention leaves gaps. */
  readonly seq: number;
  readonly record: UsageRecord;
}

interface Row {
  readonly seq: number;
  readonly record: string;
}

const recordOf = ({ record }: Pick<Row, 'record'>) => JSON.parse(record) as UsageRecord;

export class Usage {
  readonly totals: UsageTotals;

  constructor(private readonly db: Database) {
    this.totals = new UsageTotals(db);
  }

  /** Replaces a pending record, but never a sealed one. `owner` is the job's owner key. */
  save(record: UsageRecord, state: 'pending' | 'sealed', owner = record.dn): void {
    const { id, endTime, accelerators } = record;
    if (this.db.sql<object>('SELECT 1 FROM usage WHERE id = ?').get(id)) return;
    if (state === 'pending') {
      this.db.sql('REPLACE INTO pending_usage VALUES (?, ?)').run(id, JSON.stringify(record));
      return;
    }
    this.db.sql('DELETE FROM pending_usage WHERE id = ?').run(id);
    this.db
      .sql('INSERT INTO usage (id, owner, endTime, idleSeconds, record) VALUES (?, ?, ?, ?, ?)')
      .run(id, owner, endTime, idleSecondsOf(accelerators), JSON.stringify(record));
    this.totals.add(record, owner);
  }

  /** The record of a job's last attempt, sealed or pending. */
  latestOf(job: Job): UsageRecord | undefined {
    const row = this.db
      .sql<Row>(
        `WITH latest AS (SELECT tag FROM attempts WHERE job = ? ORDER BY number DESC LIMIT 1)
         SELECT record FROM usage WHERE id IN latest UNION ALL SELECT record FROM pending_usage WHERE id IN latest`,
      )
      .get(job.seq);
    return row && recordOf(row);
  }

  /** They outlast the job. */
  sealedOf(jobId: string): SealedRecord[] {
    return this.db
      .sql<Row>("SELECT seq, record FROM usage WHERE record ->> '$.jobId' = ? ORDER BY seq")
      .all(jobId)
      .map((row) => ({ seq: row.seq, record: recordOf(row) }));
  }

  pending(id: string): UsageRecord | undefined {
    const row = this.db.sql<Row>('SELECT record FROM pending_usage WHERE id = ?').get(id);
    return row && recordOf(row);
  }

  /** By end time, in Unix seconds; `until` itself is outside. */
  *sealed(from: number, until: number): Iterable<UsageRecord> {
    const select = this.db.sql<Row>(
      'SELECT record FROM usage WHERE endTime >= ? AND endTime < ? ORDER BY endTime, seq',
    );
    for (const row of select.iterate(from, until)) yield recordOf(row);
  }

  /** The next records sealed after number `seq`. One that is sealed later always has a higher number. */
  after(seq: number, limit: number): SealedRecord[] {
    return this.jsonAfter(seq, limit).map((row) => ({ seq: row.seq, record: recordOf(row) }));
  }

  /** The same, unparsed. */
  jsonAfter(seq: number, limit: number): Row[] {
    return this.db
      .sql<Row>('SELECT seq, record FROM usage WHERE seq > ? ORDER BY seq LIMIT ?')
      .all(seq, limit);
  }

  /** The number of the last record sealed, even if it has been removed since; 0 before the first. */
  lastSeq(): number {
    return this.db.sql<Row>("SELECT seq FROM sqlite_sequence WHERE name = 'usage'").get()?.seq ?? 0;
  }

  /** The jobs that left their GPUs idle, those that wasted most first. */
  idlest(from: number, until: number, limit: number, owner?: string): UsageRecord[] {
    const worst = `SELECT seq FROM usage INDEXED BY usage_idle
      WHERE idleSeconds IS NOT NULL AND endTime >= :from AND endTime < :until AND (:owner IS NULL OR owner = :owner)
      ORDER BY idleSeconds DESC, seq LIMIT :limit`;
    return this.db
      .sql<Row>(`SELECT record FROM usage WHERE seq IN (${worst}) ORDER BY idleSeconds DESC, seq`)
      .all({ from, until, limit, owner })
      .map(recordOf);
  }

  countPending(): number {
    return this.db.sql<{ n: number }>('SELECT count(*) AS n FROM pending_usage').get()?.n ?? 0;
  }

  /** Spares the records after number `lastSeq`. Gives how many rows went: call it until none does. */
  removeEndedBefore(time: number, limit: number, lastSeq = Number.MAX_SAFE_INTEGER): number {
    const old = 'SELECT seq FROM usage INDEXED BY usage_by_end WHERE endTime < ? AND seq <= ? LIMIT ?';
    const { changes } = this.db.sql(`DELETE FROM usage WHERE seq IN (${old})`).run(time, lastSeq, limit);
    return changes || this.totals.removeEmptyMonths(limit);
  }
}
