// The records of the accounting file, as accounting(5) and sge_status(5) describe them.
import { sum } from '../../base/sum.js';
import type { BatchEnd, BatchRef, BatchUsage, EndCause } from '../adapter.js';
import { parseSeconds } from '../values.js';
import { countersOf } from './cell.js';
import type { SgeOptions } from './options.js';
import { parseAmount, parseTime } from './values.js';

/** One run of a job, or of a task of a parallel job, or one failure to start either. */
export interface Run extends BatchRef {
  readonly queue: string;
  readonly host: string;
  readonly startTime?: number;
  readonly endTime?: number;
  readonly failed: number;
  readonly exitStatus: number;
  readonly maxRssKiB: number;
  readonly environment?: string;
  readonly slots: number;
  readonly cpuSeconds: number;
  readonly requests: ReadonlyMap<string, string>;
  readonly isTask: boolean;
}

/** No field can hold a colon or a line break. Later releases add fields at the end. */
const RECORD = /^(?:[^:]*:){5}(\d+)(?::[^:]*){2}(?::\d+){4}(?::[^:]*){33}/;

/** The job id of a line, if that is a whole record. */
export const batchIdIn = (line: string): string | undefined => RECORD.exec(line)?.[1];

export function parseRun(line: string): Run {
  const fields = line.split(':');
  /** Counted from 1, as in the manual. */
  const field = (number: number) => fields[number - 1] ?? '';
  const hard = /(?:^| )-l (\S+)/.exec(field(40).split('-soft')[0] ?? '')?.[1] ?? '';
  return {
    queue: field(1),
    host: field(2),
    account: field(4),
    tag: field(5),
    batchId: field(6),
    submitTime: parseTime(field(9)),
    startTime: parseTime(field(10)),
    endTime: parseTime(field(11)),
    failed: Number(field(12)),
    exitStatus: Number(field(13)),
    maxRssKiB: Number(field(17)) || 0,
    environment: field(34) === 'NONE' ? undefined : field(34),
    slots: Number(field(35)) || 1,
    cpuSeconds: Number(field(37)) || 0,
    requests: new Map(
      [...hard.matchAll(/(?<![^,=])([^,=]+)=([^,]*)/g)].map(([, name = '', value = '']) => [name, value]),
    ),
    isTask: field(42) !== 'NONE',
  };
}

/** By the code in `failed`. After any other failure to start, Grid Engine tries again. */
const FAILURES: readonly (readonly [readonly number[], EndCause, string?])[] = [
  [[0, 30], 'exited'],
  [[12, 13, 14, 15, 16], 'exited', "the site's epilog or parallel environment failed after it"],
  [[17, 100], 'signalled'],
  [[18, 19, 20, 21], 'node-failure', 'its shepherd died'],
  [[24, 25], 'preempted', 'rescheduled'],
  [[26, 28], 'not-started', "its log cannot be opened; worker nodes must see the job's folder"],
  [[27], 'not-started', 'the node has no /bin/sh'],
  [[37], 'wall-time', 'it passed h_rt, h_cpu or h_vmem'],
];

/** Whether the job was taken from its node. The master books that itself, with no times; a prolog's 99 has one. */
export const wasTaken = ({ failed, submitTime, startTime, isTask }: Run): boolean =>
  !isTask && [24, 25].includes(failed) && (submitTime === undefined || startTime !== undefined);

/** What the records of a job do not say. */
export interface Surroundings {
  readonly names: SgeOptions['complexes'];
  readonly isPerSlot: (complex: string) => boolean;
  /** Records name only the hosts on which Grid Engine started something. */
  readonly nodesOf: (run: Run, named: readonly string[]) => { nodes: readonly string[]; isGuess: boolean };
}

function usageOf(run: Run, tasks: readonly Run[], surroundings: Surroundings): BatchUsage | undefined {
  const { startTime, endTime, slots, requests } = run;
  if (startTime === undefined || endTime === undefined) return undefined;
  const all = [run, ...tasks];
  const { nodes, isGuess } = surroundings.nodesOf(run, [...new Set(all.map(({ host }) => host))]);
  const devices = countersOf(surroundings.names).flatMap(({ complex, type, batchName }) => {
    const count =
      (parseAmount(requests.get(complex)) ?? 0) * (surroundings.isPerSlot(complex) ? slots : nodes.length);
    const named = batchName ?? (type === 'GPU' ? requests.get(surroundings.names.gpuModel) : undefined);
    return count > 0 ? [{ type, batchName: named, count: Math.round(count) }] : [];
  });
  return {
    startTime,
    endTime,
    wallSeconds: Math.max(endTime - startTime, 0),
    cpus: slots,
    nodes,
    // A job that has its nodes to itself holds more than it asked for.
    devices: requests.has(surroundings.names.exclusive) ? undefined : devices,
    cpuSeconds: sum(all, ({ cpuSeconds }) => cpuSeconds),
    maxRssKiB: Math.round(all.reduce((most, { maxRssKiB }) => Math.max(most, maxRssKiB), 0)) || undefined,
    isEstimated: isGuess || undefined,
  };
}

/** The end of a job, from all of its records in their order; `undefined` if none of them is final. */
export function endOf(runs: readonly Run[], surroundings: Surroundings): BatchEnd | undefined {
  // A rerun finds the attempt claimed and does nothing.
  const run = runs.find(wasTaken) ?? runs.findLast(({ isTask, failed }) => !isTask && failed !== 25);
  const [, cause, reason] = FAILURES.find(([codes]) => codes.includes(run?.failed ?? NaN)) ?? [];
  if (!run || cause === undefined) return undefined;
  const tasks = runs.filter(({ isTask }) => isTask);
  const usage = usageOf(run, tasks, surroundings);
  const ended = { state: 'ended', cause, reason, usage } as const;
  if (cause === 'preempted') return { ...ended, isEarly: !usage };
  if (cause === 'signalled' && run.exitStatus > 128)
    return { ...ended, reason: `signal ${run.exitStatus - 128}` };
  const hadTimeLeft = (usage?.wallSeconds ?? Infinity) < (parseSeconds(run.requests.get('h_rt')) ?? 0);
  if (cause === 'wall-time' && hadTimeLeft && run.requests.has('h_vmem'))
    return { ...ended, cause: 'out-of-memory' };
  return ended;
}
