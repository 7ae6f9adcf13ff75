import { destination, type Logger, pino } from 'pino';
import type { Store } from './store/store.js';

const JOB_ID = /CREAM\d+/;
const TAG = /crema[_-]([\da-f]{8})[_-](\d+)[_-](\d+)/;

/**
 * JSON lines on standard error. A line about a job has its id as `job`, even if whoever wrote it knew only an
 * attempt's tag or a request's path.
 */
export function openLog(level: string): { log: Logger; knowJobsOf: (store: Store) => void } {
  let known: { store: Store; instance: string } | undefined;
  const jobIn = (text: string) => {
    const [, instance, seq] = TAG.exec(text) ?? [];
    return instance !== undefined && instance === known?.instance
      ? known.store.jobs.bySeq(Number(seq))?.id
      : JOB_ID.exec(text)?.[0];
  };
  const withJob = (fields: Record<string, unknown>) => {
    const clue = fields.attempt ?? fields.path;
    try {
      return fields.job === undefined && typeof clue === 'string' ? { job: jobIn(clue), ...fields } : fields;
    } catch {
      // The line may be about the database's own failure.
      return fields;
    }
  };
  const log = pino(
    { level, base: null, formatters: { log: withJob } },
    destination({ fd: 2, sync: true }).on('error', () => undefined),
  );
  return { log, knowJobsOf: (store) => (known = { store, instance: store.meta('instance') }) };
}
