// What the wrapper tells the CE, over HTTPS or in its result file: `key=value` lines, and the output of
// `times`. The payload runs as the same user and can write any of it, so every value is checked and bounded.
import { KiB } from '../../base/units.js';

export const MAX_REPORT_BYTES = 64 * KiB;
/** More than the wrapper lists, even of its shortest. */
const MAX_WARNINGS = 250;

const OUTCOMES = ['ran', 'failed', 'timed-out', 'interrupted'] as const;

export interface WrapperResult {
  /**
   * `ran`: the payload ran to its end. `failed`: staging, prologue or epilogue did not. `timed-out`: the wrapper
   * ended it for its wall time. `interrupted`: a signal came from outside.
   */
  readonly outcome: (typeof OUTCOMES)[number];
  readonly batchId: string;
  readonly exitCode?: number;
  readonly reason?: string;
  readonly warnings: readonly string[];
  /** Unix seconds, by the worker node's clock. */
  readonly startTime: number;
  readonly endTime: number;
  /** Of the processes that the wrapper waited for, on the first node; or of an MPI job's ranks, if that is more. */
  readonly cpuSeconds: number;
}

export type WrapperReport = WrapperResult | { readonly outcome: 'started'; readonly batchId: string };

/** A number and what follows it, or the name of a Job in Kubernetes. */
export function isBatchId(text: string): boolean {
  return /^(\d|crema-)[\w.-]{0,99}$/.test(text);
}

/** Gives `undefined` for anything but a whole report. */
export function parseReport(text: string): WrapperReport | undefined {
  const fields = new Map<string, string>();
  const warnings: string[] = [];
  let cpuSeconds = 0;
  for (const line of text.split('\n')) {
    const [, key, rest = ''] = /^([a-z]+)=(.*)$/s.exec(line) ?? [];
    const value = rest.slice(0, 1000).replace(/\p{Cc}/gu, '?');
    if (key === undefined) cpuSeconds += secondsIn(line);
    else if (key !== 'warning') fields.set(key, value);
    else if (warnings.length < MAX_WARNINGS) warnings.push(value);
  }

  const whole = (key: string, digits: RegExp) =>
    digits.test(fields.get(key) ?? '') ? Number(fields.get(key)) : undefined;
  const batchId = fields.get('batch') ?? '';
  if (!isBatchId(batchId)) return undefined;
  if (fields.get('outcome') === 'started') return { outcome: 'started', batchId };
  const outcome = OUTCOMES.find((known) => known === fields.get('outcome'));
  if (outcome === undefined) return undefined;

  const [startTime, endTime] = [whole('start', /^\d{1,10}$/), whole('end', /^\d{1,10}$/)];
  const exitCode = whole('exit', /^\d{1,3}$/);
  if (startTime === undefined || endTime === undefined) return undefined;
  if (outcome === 'ran' && exitCode === undefined) return undefined;
  return {
    outcome,
    batchId,
    exitCode,
    reason: fields.get('reason') || undefined,
    warnings,
    startTime,
    endTime,
    cpuSeconds: Math.max(cpuSeconds, whole('ranks', /^\d{1,12}\.\d\d$/) ?? 0),
  };
}

/** A line of `times` is user and system time: `1m2.500000s 0m0.250000s`. */
function secondsIn(line: string): number {
  const parts = /^(\d{1,9})m(\d{1,2}(?:\.\d{1,9})?)s (\d{1,9})m(\d{1,2}(?:\.\d{1,9})?)s$/.exec(line) ?? [];
  const [, userMinutes = 0, userSeconds = 0, systemMinutes = 0, systemSeconds = 0] = parts.map(Number);
  return (userMinutes + systemMinutes) * 60 + userSeconds + systemSeconds;
}
