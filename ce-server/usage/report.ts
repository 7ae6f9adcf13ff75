import { DEFAULT_GROUPINGS, DEFAULT_IDLE_JOBS, type ReportQuery } from '../../accounting/report-terms.js';
import { type Report, reportOf } from '../../accounting/report.js';
import { DAY_SECONDS, toSeconds } from '../../base/units.js';
import { Database } from '../store/database.js';
import { Usage } from '../store/usage.js';

/** Of one owner's sealed records or everybody's, read through a connection of its own. */
export function reportStoredUsage(stateDir: string, query: ReportQuery, owner?: string): Report {
  const { by = DEFAULT_GROUPINGS, from, to, idle = DEFAULT_IDLE_JOBS } = query;
  const start = from === undefined ? 0 : toSeconds(Date.parse(from));
  const end = to === undefined ? Number.MAX_SAFE_INTEGER : toSeconds(Date.parse(to)) + DAY_SECONDS;
  const db = Database.openToRead(stateDir);
  try {
    const usage = new Usage(db);
    const idlest = usage.idlest(start, end, idle, owner);
    return reportOf(usage.totals.between(start, end, owner), [...new Set(by)], idlest);
  } finally {
    db.close();
  }
}
