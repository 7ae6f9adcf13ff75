import type { UsageRecord } from '../../accounting/record.js';
import { FIGURES, type Kind, type Totals, totalsOf } from '../../accounting/totals.js';
import { DAY_SECONDS } from '../../base/units.js';
import type { Database } from './database.js';

/** The first second of the UTC month of a time, in SQL. */
const monthOf = (time: string): string => `unixepoch(${time}, 'unixepoch', 'start of month')`;

const ADD = `
  INSERT INTO usage_totals (month, owner, kind, day, jobId, earliestEnd, latestEnd, ${FIGURES.join(', ')})
  VALUES (${monthOf('?')}, ?, ?, ?, ?, ?, ?, ${FIGURES.map(() => '?').join(', ')})
  ON CONFLICT DO UPDATE SET
    earliestEnd = min(earliestEnd, excluded.earliestEnd), latestEnd = max(latestEnd, excluded.latestEnd),
    ${FIGURES.map((name) => `${name} = coalesce(${name} + excluded.${name}, ${name}, excluded.${name})`).join(', ')}`;

// Grouped in the order of the primary key, so that nothing is sorted or held.
const BETWEEN = `
  SELECT kind, min(jobId) AS jobId, min(earliestEnd) AS earliestEnd, max(latestEnd) AS latestEnd,
    ${FIGURES.map((name) => `sum(${name}) AS ${name}`).join(', ')}
  FROM usage_totals
  WHERE month >= ${monthOf(':from')} AND month < :until AND day >= :from AND day < :until
    AND (:owner IS NULL OR owner = :owner)
  GROUP BY month, owner, kind`;

/** Sealed records added up by day as they are sealed, so that no summary or report has to read them. */
export class UsageTotals {
  constructor(private readonly db: Database) {}

  add(record: UsageRecord, owner: string): void {
    const { endTime, jobId } = record;
    const day = Math.floor(endTime / DAY_SECONDS) * DAY_SECONDS;
    for (const totals of totalsOf(record)) {
      const figures = FIGURES.map((name) => totals[name]);
      this.db.sql(ADD).run(day, owner, JSON.stringify(totals.kind), day, jobId, endTime, endTime, figures);
    }
  }

  /** By month. The times are UTC midnights in Unix seconds; `until` itself is outside. */
  *between(from: number, until: number, owner?: string): Iterable<Totals> {
    const select = this.db.sql<Record<string, unknown> & { kind: string }>(BETWEEN);
    for (const row of select.iterate({ from, until, owner })) {
      for (const name of FIGURES) row[name] ??= undefined;
      yield { ...row, kind: JSON.parse(row.kind) as Kind } as Totals;
    }
  }

  /** A month stays whole until its last record has gone: APEL would take a smaller summary for a correction. */
  removeEmptyMonths(limit: number): number {
    const oldest = `SELECT ${monthOf('coalesce(min(endTime), unixepoch())')} FROM usage`;
    return this.db.sql(`DELETE FROM usage_totals WHERE month < (${oldest}) LIMIT ?`).run(limit).changes;
  }
}
