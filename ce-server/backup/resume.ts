// Makes a backup's store fit to serve from, given that the CE may have gone on after it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { UsageRecord } from '../../accounting/record.js';
import { messageOf } from '../../base/errors.js';
import { toSeconds } from '../../base/units.js';
import { Journal } from '../apel/journal.js';
import { journalSettingsOf } from '../apel/settings.js';
import type { Config } from '../config/schema.js';
import type { Restoration } from '../jobs/restored.js';
import { freeze, frozenMonths, monthsAtRisk } from '../store/frozen-months.js';
import type { Store } from '../store/store.js';

export interface Resumed {
  /** Jobs that the batch system had. */
  readonly submitted: number;
  /** Jobs that it did not have yet. */
  readonly waiting: number;
  /** A job that was accepted after the backup has a tag with this prefix, and then a number in this range. */
  readonly laterJobs: { readonly prefix: string; readonly from: number; readonly to: number };
  /** Usage records that were sealed after the backup, and have been found. */
  readonly records: { readonly fromJournal: number; readonly fromReplaced: number };
  /** Why the database that is replaced could not be read to its end. */
  readonly damage?: string;
  /** Their first seconds. */
  readonly frozenMonths: readonly number[];
  readonly cloudMessagesDropped: number;
  readonly isSubmissionDisabled: boolean;
}

export async function resume(store: Store, config: Config, takenAt: number): Promise<Resumed> {
  const { db } = store;
  const count = (sql: string) => db.sql<number>(sql).pluck().get() ?? 0;
  const restoredAt = Date.now();
  const lastJob = count("SELECT seq FROM sqlite_sequence WHERE name = 'jobs'");
  const [from, until] = [toSeconds(takenAt), toSeconds(restoredAt)];
  const atRisk = monthsAtRisk(store, [from, until]);

  const cloudMessagesDropped = await db.write(() => {
    db.sql("DELETE FROM meta WHERE key = 'backup'").run();
    store.setMeta('restoration', JSON.stringify({ takenAt, restoredAt, lastJob } satisfies Restoration));
    // A job's number is in its tag, its secret and its usage record's id, and clients resume after an event's. Those
    // given out since the backup, or since an earlier restore of it, are not known, but are behind the clock.
    for (const table of ['jobs', 'events']) {
      const seq = Math.max(restoredAt, count(`SELECT seq FROM sqlite_sequence WHERE name = '${table}'`));
      db.sql('DELETE FROM sqlite_sequence WHERE name = ?').run(table);
      db.sql('INSERT INTO sqlite_sequence VALUES (?, CAST(? AS INTEGER))').run(table, seq);
    }
    // One that was renewed since must not expire at once, and cancel its jobs.
    db.sql('UPDATE leases SET expiresAt = expiresAt + ?').run(Math.max(0, restoredAt - takenAt));
    // What a workflow was about to add may have been added since, and have run.
    store.nodes.forgetResubmissions();
    store.workflows.missDueRuns(restoredAt);
    if (!config.accounting.publish && store.meta('journal') !== '') freeze(store, atRisk);
    // Their figures are running totals, and later ones may have been sent.
    return db.sql('DELETE FROM outbox_cloud').run().changes;
  });

  const fromJournal = config.accounting.publish
    ? await new Journal(journalSettingsOf(config), store).recover(from)
    : 0;
  const before = store.usage.lastSeq();
  const damage = await db.write(() => salvage(store, join(config.stateDir, 'crema.db'), atRisk[0] ?? from));
  const waiting = count(
    "SELECT count(*) FROM jobs WHERE state IN ('REGISTERED', 'PENDING') AND kind IS NULL",
  );
  return {
    submitted: count('SELECT count(*) FROM jobs WHERE endedAt IS NULL AND kind IS NULL') - waiting,
    waiting,
    laterJobs: { prefix: `crema_${store.meta('instance')}_`, from: lastJob + 1, to: restoredAt },
    records: { fromJournal, fromReplaced: store.usage.lastSeq() - before },
    damage,
    frozenMonths: frozenMonths(store),
    cloudMessagesDropped,
    isSubmissionDisabled: store.meta('intake') === 'closed',
  };
}

/** Takes the records that ended since then from the database that is being replaced. Gives what stopped it. */
function salvage({ usage }: Store, file: string, since: number): string | undefined {
  if (!existsSync(file)) return undefined;
  let old;
  try {
    old = new Sqlite(file, { readonly: true });
    const select = old.prepare<[number], { owner: string; record: string }>(
      'SELECT owner, record FROM usage WHERE endTime >= ?',
    );
    for (const { owner, record } of select.iterate(since))
      usage.save(JSON.parse(record) as UsageRecord, 'sealed', owner);
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    old?.close();
  }
}
