import { exportRecords } from '../../accounting/export.js';
import type { ExportFormat } from '../../accounting/formats.js';
import { spanOf } from '../../accounting/months.js';
import type { Benchmark } from '../../accounting/record.js';
import { Database } from '../store/database.js';
import { Usage } from '../store/usage.js';

/** The sealed records that ended on these UTC days, read through a connection of its own. */
export function* exportStoredUsage(
  stateDir: string,
  format: ExportFormat,
  days: { from?: Date; to?: Date },
  warn: (message: string) => void,
  pastBenchmark?: Benchmark,
): Iterable<string> {
  const db = Database.openToRead(stateDir);
  try {
    const usage = new Usage(db);
    const pending = usage.countPending();
    const span = spanOf(days, format);
    const totals = usage.totals.between(...span);
    yield* exportRecords(usage.sealed(...span), format, { warn, totals, pastBenchmark });
    if (pending > 0) warn(`records still waiting for the batch system's figures are left out: ${pending}`);
  } finally {
    db.close();
  }
}
