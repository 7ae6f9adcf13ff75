import { DAY_SECONDS, toSeconds } from '../base/units.js';
import { type ExportFormat, isMonthly } from './formats.js';
import type { UsageRecord } from './record.js';

export interface Month {
  readonly year: number;
  /** 1 to 12. */
  readonly month: number;
}

/** The UTC month of a time in Unix seconds. */
export function monthOf(time: number): Month {
  const date = new Date(time * 1000);
  return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1 };
}

/** As `2026-01`. */
export const monthNameOf = (time: number): string => new Date(time * 1000).toISOString().slice(0, 7);

/** In Unix seconds. The second is outside. */
export type Span = readonly [from: number, until: number];

export function monthAround(time: number): Span {
  const { year, month } = monthOf(time);
  return [toSeconds(Date.UTC(year, month - 1)), toSeconds(Date.UTC(year, month))];
}

/** UTC days, widened to whole months for a format that needs them. */
export function spanOf({ from, to }: { from?: Date; to?: Date }, format: ExportFormat): Span {
  const around = (day: Date): Span => {
    const start = toSeconds(day.getTime());
    return isMonthly(format) ? monthAround(start) : [start, start + DAY_SECONDS];
  };
  return [from ? around(from)[0] : 0, to ? around(to)[1] : Number.MAX_SAFE_INTEGER];
}

/**
 * Shares a job's wall time among the months that it ran in. The shares are proportional, because
 * wall time is less than end minus start for a job that was suspended, and they add up exactly.
 */
export function wallSecondsByMonth(record: UsageRecord): (Month & { readonly seconds: number })[] {
  const { startTime, endTime, wallSeconds } = record;
  if (endTime <= startTime) return [{ ...monthOf(endTime), seconds: Math.round(wallSeconds) }];

  const usedBy = (time: number) => Math.round((wallSeconds * (time - startTime)) / (endTime - startTime));
  const shares = [];
  for (let from = startTime; from < endTime;) {
    const { year, month } = monthOf(from);
    const to = Math.min(toSeconds(Date.UTC(year, month)), endTime);
    shares.push({ year, month, seconds: usedBy(to) - usedBy(from) });
    from = to;
  }
  return shares;
}
