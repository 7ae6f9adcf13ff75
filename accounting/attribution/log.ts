// The log that blah/wrapper/sampler.sh writes on one node. A job can write anything in its wrapper's, and KILL can cut a
// line short, so what cannot be read is passed over.
import { MiB } from '../../base/units.js';

/** The sampler stops at 4 MiB, after the sample that takes it there. */
export const MAX_LOG_BYTES = 5 * MiB;
const MAX_LINE_LENGTH = 4096;

export interface Heading {
  readonly kind: 'job';
  /** Unix seconds by the node's clock, like every time here. */
  readonly time: number;
  readonly account: string;
  /** In a pid namespace of its own, a process is told of no finished entries, and the pids are not its own. */
  readonly isContained: boolean;
  /** Indices, or UUIDs which may be cut short. */
  readonly devices: readonly string[];
}

export interface Card {
  readonly kind: 'gpu';
  readonly gpu: string;
  readonly index: string;
  readonly model: string;
  readonly isAccounting: boolean;
  readonly watts: number | null;
}

/** The whole card at one moment. */
export interface Load {
  readonly kind: 'load';
  readonly gpu: string;
  readonly utilization: number | null;
  readonly memoryMiB: number | null;
}

interface Process {
  readonly gpu: string;
  readonly pid: number;
  readonly utilization: number | null;
  readonly memoryMiB: number | null;
}

export interface Finished extends Process {
  readonly kind: 'done';
  readonly timeMs: number | null;
}

export interface Running extends Process {
  readonly kind: 'live';
  /** `hidden`: not in /proc, where a node may show users only their own. Or it has just ended. */
  readonly owner: 'job' | 'other' | 'hidden';
}

export type Line =
  | Heading
  | Card
  | Load
  | Finished
  | Running
  /** Begins a sample. */
  | { readonly kind: 'at'; readonly time: number }
  | { readonly kind: 'end' };

const numberOf = (cell = ''): number | null => (/^\d{1,12}(\.\d{1,3})?$/.test(cell) ? Number(cell) : null);

function lineOf(text: string): Line | undefined {
  const [kind, first = '', second = '', third = '', fourth = '', fifth] = text.split(', ');
  const [time, pid] = [numberOf(first), numberOf(second)];
  if (kind === 'end') return { kind };
  if (kind === 'at' && time !== null) return { kind, time };
  if (kind === 'job' && time !== null) {
    const devices = fourth.split(' ').filter((name) => name !== '');
    return { kind, time, account: second, isContained: third !== 'host', devices };
  }
  if (kind === 'load') return { kind, gpu: first, utilization: numberOf(second), memoryMiB: numberOf(third) };
  if (fifth === undefined) return undefined;
  if (kind === 'gpu') {
    const [isAccounting, watts] = [third === 'Enabled', numberOf(fourth)];
    return { kind, index: first, gpu: second, isAccounting, watts, model: fifth.slice(0, 100) };
  }
  if (pid === null) return undefined;
  const process = { gpu: first, pid, utilization: numberOf(third), memoryMiB: numberOf(fourth) };
  if (kind === 'done') return { kind, ...process, timeMs: numberOf(fifth) };
  if (kind === 'live')
    return { kind, ...process, owner: fifth === 'job' || fifth === 'other' ? fifth : 'hidden' };
  return undefined;
}

/** Gives `undefined` for a line that says nothing, so that a caller can pause after any. */
export function* linesOf(log: string): Generator<Line | undefined> {
  for (let start = 0, end; (end = log.indexOf('\n', start)) >= 0; start = end + 1)
    yield end - start > MAX_LINE_LENGTH ? undefined : lineOf(log.slice(start, end));
}
