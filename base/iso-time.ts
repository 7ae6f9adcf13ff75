import { DAY_MS } from './units.js';

let [lastDay, lastDate] = [NaN, ''];

const digits = (value: number, count = 2) => String(Math.floor(value)).padStart(count, '0');

/** As `toISOString`, which is slow enough to show in the cost of a request. Most times are of one day. */
export function isoTime(time: number): string {
  const day = Math.floor(time / DAY_MS);
  if (day !== lastDay) [lastDay, lastDate] = [day, new Date(time).toISOString().slice(0, -13)];
  const ms = time - day * DAY_MS;
  return `${lastDate}${digits(ms / 3_600_000)}:${digits((ms / 60_000) % 60)}:${digits((ms / 1000) % 60)}.${digits(ms % 1000, 3)}Z`;
}

/** With no fraction: `2025-03-01T12:00:00Z`. */
export const isoSeconds = (ms: number): string => `${new Date(ms).toISOString().slice(0, -5)}Z`;

export const isoOrNull = (ms: number | null | undefined): string | null =>
  typeof ms === 'number' ? isoTime(ms) : null;
