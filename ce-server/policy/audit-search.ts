import { createReadStream, existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isoTime } from '../../base/iso-time.js';
import { MiB } from '../../base/units.js';
import { AUDIT_FILE } from './audit-log.js';

type Entry = Record<string, string | number | boolean>;

const MAX_ENTRIES = 1000;
const PATIENCE_MS = 60_000;

/**
 * What the audit log has of a job, oldest first. It reads back from today, to the day of the job's submission.
 *
 * @param since When that was, if it is known.
 */
export async function auditOfJob(
  folder: string,
  job: string,
  since = 0,
): Promise<{ entries: Entry[]; notes: string[] }> {
  const names = existsSync(folder) ? await readdir(folder) : [];
  const days = names.filter((name) => AUDIT_FILE.test(name) && name >= isoTime(since).slice(0, 10));
  const deadline = Date.now() + PATIENCE_MS;
  const notes: string[] = [];
  let [entries, found]: [Entry[], number] = [[], 0];
  for (const name of days.sort().reverse()) {
    if (Date.now() > deadline) {
      notes.push(`the audit log was searched for a minute, which did not reach ${name}`);
      break;
    }
    const own: Entry[] = [];
    for await (const entry of entriesWith(join(folder, name), `"job":${JSON.stringify(job)}`)) {
      found++;
      if (own.length < MAX_ENTRIES) own.push(entry);
    }
    entries = [...own, ...entries].slice(0, MAX_ENTRIES);
    if (own.some(({ action }) => action === 'jobs.submit')) break;
  }
  if (found > MAX_ENTRIES)
    notes.push(`these are the first ${MAX_ENTRIES} of ${found} lines in the audit log`);
  return { entries, notes };
}

/** A day may have millions of lines, so they are searched by the megabyte. */
async function* entriesWith(file: string, text: string): AsyncGenerator<Entry> {
  let rest = '';
  for await (const chunk of createReadStream(file, { encoding: 'utf8', highWaterMark: MiB })) {
    const read = rest + (chunk as string);
    const whole = read.slice(0, read.lastIndexOf('\n') + 1);
    rest = read.slice(whole.length);
    if (!whole.includes(text)) continue;
    for (const line of whole.split('\n').filter((each) => each.includes(text))) {
      try {
        yield JSON.parse(line) as Entry;
      } catch {
        // A full disk has cut the line, and `audit.lose` follows it.
      }
    }
  }
}
