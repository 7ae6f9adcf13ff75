import { createHash } from 'node:crypto';
import { hexEscaped } from '../../base/text.js';

/** Takes note of a value that had to be changed or made up for APEL. */
export type Note = (flaw: string) => void;

/** One key of an APEL record: its value for a row, within APEL's limits, or undefined to leave it out. */
type Field<Row> = (row: Row, note: Note, key: string) => string | number | undefined;

/** A record's keys, in APEL's order. */
export type Fields<Row> = Readonly<Record<string, Field<Row>>>;

/** APEL's stored procedures take most numbers as a signed 32-bit INT. */
const MAX_INT = 2 ** 31 - 1;
/** Its fractions are DECIMAL(10,3). */
const MAX_DECIMAL = 9_999_999.999;
const DIGEST_LENGTH = 16;

/**
 * All but printable ASCII, which stops SSM or breaks the line; `%%`, which ends a record anywhere;
 * spaces at the ends, which APEL strips; and the words that it reads as "absent".
 */
const UNSAFE = /[^ -~]+|%(?=%)|^ | $|^n(?=(?:one|ull)$)/gi;

/** APEL has no escapes of its own. This is OpenSSL's for DNs, so both spellings of `Zoé` are one user. */
function escape(value: string): string {
  // Much quicker than a replacement that finds nothing.
  if (value.search(UNSAFE) < 0) return value;
  return value.replace(UNSAFE, (unsafe) => hexEscaped(unsafe, '\\x'));
}

/** Text for a column of `width` characters. A longer one ends in a digest, so that it stays distinct. */
export function text<Row>(valueOf: (row: Row) => string | undefined, width = 255): Field<Row> {
  return (row, note, key) => {
    const value = escape(valueOf(row) ?? '');
    if (value.length <= width) return value || undefined;
    note(`${key} was shortened to APEL's limit of ${width} characters`);
    const digest = createHash('sha256').update(value).digest('hex').slice(0, DIGEST_LENGTH);
    return `${value.slice(0, width - DIGEST_LENGTH - 1)}~${digest}`;
  };
}

export function whole<Row>(valueOf: (row: Row, note: Note) => number | undefined, max = MAX_INT): Field<Row> {
  return numeric(valueOf, 0, max);
}

export function decimal<Row>(valueOf: (row: Row, note: Note) => number | undefined): Field<Row> {
  return numeric(valueOf, 3, MAX_DECIMAL);
}

function numeric<Row>(
  valueOf: (row: Row, note: Note) => number | undefined,
  places: number,
  max: number,
): Field<Row> {
  const scale = 10 ** places;
  return (row, note, key) => {
    const value = valueOf(row, note);
    if (value === undefined) return undefined;
    const rounded = Math.round(value * scale) / scale;
    if (rounded >= 0 && rounded <= max) return rounded;
    note(`${key} was outside APEL's range of 0 to ${max}, and is given as the nearest end of it`);
    return rounded > max ? max : 0;
  };
}

/** The keys that a row has, with their values. */
export function entriesOf<Row>(fields: Fields<Row>, row: Row, note: Note): [string, string | number][] {
  const entries: [string, string | number][] = [];
  for (const key in fields) {
    const value = fields[key]?.(row, note, key);
    if (value !== undefined) entries.push([key, value]);
  }
  return entries;
}

/** The row as `Key: value` lines. */
export function linesOf<Row>(fields: Fields<Row>, row: Row, note: Note): string {
  let lines = '';
  for (const key in fields) {
    const value = fields[key]?.(row, note, key);
    if (value !== undefined) lines += `${key}: ${value}\n`;
  }
  return lines;
}
