// The forms in which LSF's commands print tables and single values. What cannot be read is `undefined`.
import { DAY_MS } from '../../base/units.js';
import { unreadable } from '../replies.js';
import { parseKiB } from '../values.js';

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

/**
 * LSF prints local times with no zone, and by default with no year and no seconds. Without LSB_NTRIES, a command waits
 * for a controller that is away, or for room in a full queue, until it is killed.
 */
export const QUERY_ENV = { TZ: 'UTC', LSB_DISPLAY_YEAR: 'Y', LSB_NTRIES: '1' };

/** `2`, `2.0`, or `*2.0` for a load index that is over its threshold. */
export function parseNumber(text: string | undefined): number | undefined {
  const digits = /^\*?(\d+(?:\.\d+)?)$/.exec(text ?? '')?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** `Apr 12 18:10:55 2026` or `Feb  2 14:56 L`, as Unix seconds. A time with no year is the latest that has passed. */
export function parseTime(text: string, now = Date.now()): number | undefined {
  const [, name = '?', day, hours, minutes, seconds = 0, year] =
    /([A-Z][a-z]{2}) +(\d+) (\d\d):(\d\d)(?::(\d\d))?(?: (\d{4}))?/.exec(text) ?? [];
  const month = MONTHS.indexOf(name) / 3;
  if (month < 0) return undefined;
  const within = (some: number) =>
    Date.UTC(some, month, Number(day), Number(hours), Number(minutes), Number(seconds));
  if (year !== undefined) return within(Number(year)) / 1000;
  const latest = new Date(now + DAY_MS).getUTCFullYear();
  return within(within(latest) > now + DAY_MS ? latest - 1 : latest) / 1000;
}

/** A figure with no unit is in the site's, and not in bytes. */
export const parseSizeKiB = (text = ''): number | undefined =>
  /\d$/.test(text) ? undefined : parseKiB(text);

/** Hosts are listed once for each task, or as `4*host`. */
export function countTasks(hosts: readonly string[]): { nodes: string[]; tasks: number } {
  const nodes = new Set<string>();
  let tasks = 0;
  for (const host of hosts) {
    const star = host.indexOf('*');
    tasks += star < 0 ? 1 : (parseNumber(host.slice(0, star)) ?? 1);
    nodes.add(host.slice(star + 1));
  }
  return { nodes: [...nodes], tasks };
}

export type Row = Partial<Record<string, string>>;

/**
 * Cells that blanks keep apart, under a line of headings that must have the `needed` ones. The last cell takes the rest
 * of its line. A row that starts with blanks has the first cell of the row above.
 */
export function* parseTable(program: string, output: string, needed: readonly string[]): Generator<Row> {
  const [first = '', ...lines] = output.split('\n');
  const headings = first.trim().split(/\s+/);
  if (!needed.every((name) => headings.includes(name)) || lines.pop() !== '')
    throw unreadable(program, output);
  let key = '';
  for (const line of lines) {
    if (line.trim() === '') continue;
    const cells = line.trimEnd().split(/\s+/);
    key = cells[0] ||= key;
    cells.push(cells.splice(headings.length - 1).join(' '));
    const row: Row = {};
    cells.forEach((cell, i) => (row[headings[i] ?? ''] = cell));
    yield row;
  }
}
