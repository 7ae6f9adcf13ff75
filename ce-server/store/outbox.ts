import { monthAround, type Span } from '../../accounting/months.js';
import type { Due, Outbox } from '../../accounting/publish/outbox.js';
import type { Outcome } from '../../accounting/publish/publish.js';
import type { UsageRecord } from '../../accounting/record.js';
import type { Totals } from '../../accounting/totals.js';
import type { Database } from './database.js';
import { frozenMonths } from './frozen-months.js';
import { Store } from './store.js';
import { Usage } from './usage.js';

/** One publication, and when it ended. */
export type Run = Outcome & { readonly at: number };

/** Rows for one transaction, for which a running server waits. */
const CHUNK = 2000;

/**
 * Holds no copy of a record, so it stays small while a receiver is down. A record is due if it was sealed after the
 * cursor, or is listed as due again. Unlike the other tables' classes, this one commits its own changes.
 */
export class StoredOutbox implements Outbox {
  readonly #usage: Usage;

  constructor(private readonly db: Database) {
    this.#usage = new Usage(db);
  }

  *batches(size: number): Iterable<readonly Due[]> {
    yield* untilShort(0, size, (after) => this.dueAgain(after, size));
    yield* untilShort(this.#cursor(), size, (after) => this.#usage.after(after, size));
  }

  /** Those that a run has held back, or that are to be republished. */
  dueAgain(after: number, limit: number): Due[] {
    return this.db
      .sql<{ seq: number; record: string }>(
        'SELECT seq, record FROM outbox_again CROSS JOIN usage USING (seq) WHERE seq > ? ORDER BY seq LIMIT ?',
      )
      .all(after, limit)
      .map(({ seq, record }) => ({ seq, record: JSON.parse(record) as UsageRecord }));
  }

  isDue(seq: number): boolean {
    return (
      seq > this.#cursor() ||
      this.db.sql<object>('SELECT 1 FROM outbox_again WHERE seq = ?').get(seq) !== undefined
    );
  }

  /** What waits, without reading it: retention spares what is owed, so its numbers have no gaps. */
  backlog(): { records: number; cloudMessages: number; oldestEndTime?: number } {
    const one = (sql: string, ...values: unknown[]) =>
      this.db.sql<number | null>(sql).pluck().get(values) ?? undefined;
    const next = one('SELECT min(seq) FROM usage WHERE seq > ?', this.#cursor());
    const fresh = next === undefined ? 0 : this.#usage.lastSeq() - next + 1;
    const first = one('SELECT min(seq) FROM outbox_again') ?? next;
    return {
      records: fresh + (one('SELECT count(*) FROM outbox_again') ?? 0),
      cloudMessages: one('SELECT count(*) FROM outbox_cloud') ?? 0,
      oldestEndTime: one('SELECT endTime FROM usage WHERE seq = ?', first ?? 0),
    };
  }

  runs(): { last?: Run; lastSuccessAt?: number } {
    return JSON.parse(new Store(this.db).meta('publishRuns') || '{}') as ReturnType<StoredOutbox['runs']>;
  }

  noteRun(last: Run): Promise<void> {
    return this.db.write(() => {
      const lastSuccessAt = last.failures.length === 0 ? last.at : this.runs().lastSuccessAt;
      new Store(this.db).setMeta('publishRuns', JSON.stringify({ last, lastSuccessAt }));
    });
  }

  settle(sent: readonly Due[], held: readonly Due[]): Promise<void> {
    const { db } = this;
    return db.write(() => {
      for (const { seq } of held) db.sql('INSERT OR IGNORE INTO outbox_again VALUES (?)').run(seq);
      for (const { seq, record } of sent) {
        db.sql('DELETE FROM outbox_again WHERE seq = ?').run(seq);
        db.sql(
          'INSERT INTO outbox_months VALUES (?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq WHERE seq > excluded.seq',
        ).run(monthAround(record.endTime)[0], seq);
      }
      const last = Math.max(sent.at(-1)?.seq ?? 0, held.at(-1)?.seq ?? 0);
      db.sql('UPDATE outbox_cursor SET seq = :last WHERE seq < :last').run({ last });
    });
  }

  months(): number[] {
    return this.db.sql<number>('SELECT month FROM outbox_months ORDER BY month').pluck().all();
  }

  isFrozen(month: number): boolean {
    return frozenMonths(new Store(this.db)).includes(month);
  }

  totalsOf(month: number): Totals[] {
    return [...this.#usage.totals.between(...monthAround(month))];
  }

  async settleMonth(month: number): Promise<void> {
    await this.db.write(() => this.db.sql('DELETE FROM outbox_months WHERE month = ?').run(month));
  }

  addCloudMessages(messages: readonly string[]): Promise<void> {
    return this.db.write(() => {
      for (const text of messages) this.db.sql('INSERT INTO outbox_cloud (text) VALUES (?)').run(text);
    });
  }

  *cloudMessages(): Iterable<{ id: number; text: string }> {
    const next = this.db.sql<{ id: number; text: string }>(
      'SELECT * FROM outbox_cloud WHERE id > ? ORDER BY id',
    );
    for (let row = next.get(0); row; row = next.get(row.id)) yield row;
  }

  async settleCloudMessage(id: number): Promise<void> {
    await this.db.write(() => this.db.sql('DELETE FROM outbox_cloud WHERE id = ?').run(id));
  }

  /** Makes the records that ended in this time due again. Gives whether there are any. */
  async reopen([from, until]: Span): Promise<boolean> {
    const select = this.db.sql<{ endTime: number; seq: number }>(
      'SELECT endTime, seq FROM usage WHERE (endTime, seq) > (?, ?) AND endTime < ? ORDER BY endTime, seq LIMIT ?',
    );
    // A server's retention may have removed the record since it was selected.
    const add = this.db.sql(
      'INSERT OR IGNORE INTO outbox_again SELECT seq FROM usage WHERE seq = :seq AND seq <= (SELECT seq FROM outbox_cursor)',
    );
    for (let last = { endTime: from, seq: 0 }; ;) {
      const rows = select.all(last.endTime, last.seq, until, CHUNK);
      await this.db.write(() => {
        for (const { seq } of rows) add.run({ seq });
      });
      const next = rows.at(-1);
      if (!next) return last.seq > 0;
      last = next;
    }
  }

  /** Up to this number, APEL is owed nothing: no record, and no month that one ended in. */
  lastSettledSeq(): number {
    const firstOwed = `SELECT seq + 1 AS seq FROM outbox_cursor
      UNION ALL SELECT min(seq) FROM outbox_again UNION ALL SELECT min(seq) FROM outbox_months`;
    return this.db.sql<number>(`SELECT min(seq) - 1 FROM (${firstOwed})`).pluck().get() ?? 0;
  }

  #cursor(): number {
    return this.db.sql<number>('SELECT seq FROM outbox_cursor').pluck().get() ?? 0;
  }
}

/** Ends at the first short page, or a busy site would keep it going with a few records at a time. */
function* untilShort(start: number, size: number, read: (after: number) => Due[]): Iterable<Due[]> {
  for (let page = read(start); page.length > 0; page = read(page.at(-1)?.seq ?? Infinity)) {
    yield page;
    if (page.length < size) return;
  }
}
