import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import type { AccountedProcess } from './accounted-columns.js';

type Entry = Pick<AccountedProcess, 'pid' | 'gpu' | 'model' | 'utilization' | 'timeMs'>;

/** Time with a kernel running. It is an estimate: the driver samples, and keeps whole percents. */
interface BusyTime {
  readonly busyMs: number;
  /** Some entry has no figure yet, or may overlap another and so was not added. */
  readonly isLowerBound: boolean;
}

interface Totals {
  /** Distinct pids. Like `gpus`, it counts only what the rows identify. */
  readonly processes: number;
  readonly gpus: number;
  /** Summed over processes and GPUs, so overlaps count twice: this is not busy time. Null if no row has one. */
  readonly processTimeMs: number | null;
  /** Summed over the GPUs. Null if none has a figure. */
  readonly busy: BusyTime | null;
}

/** These cards give each process the utilisation of the whole card. Later ones give each its own share. */
const KEPLER = /\b(K\d{1,4}[a-z]{0,2}|GTX? [67]\d\dM?|GTX TITAN(?! X))\b/i;

export function totalsOf(rows: readonly Entry[]): Totals {
  const times = distinctEntries(rows).flatMap((row) => row.timeMs ?? []);
  const busyByGpu = busyTimeByGpu(rows);
  const busy = [...busyByGpu.values()];
  return {
    processes: new Set(rows.flatMap((row) => row.pid ?? [])).size,
    gpus: new Set(rows.flatMap((row) => row.gpu ?? [])).size,
    processTimeMs: times.length > 0 ? sum(times) : null,
    busy:
      busy.length > 0
        ? {
            busyMs: sum(busy.map(({ busyMs }) => busyMs)),
            isLowerBound: busy.some((gpu) => gpu.isLowerBound) || rows.some(({ gpu }) => !busyByGpu.has(gpu)),
          }
        : null,
  };
}

/**
 * The busy time of each GPU, at most `wallMs`, with no moment counted twice. A GPU with no finished entry that has
 * a utilisation is absent. Entries may repeat, as in successive queries. Give them their `model`: without it the card
 * may be a Kepler, where only the busiest process can be counted, as no entry says when it started.
 */
export function busyTimeByGpu(rows: readonly Entry[], wallMs = Infinity): Map<string | null, BusyTime> {
  const entriesByGpu = new Map<string | null, Entry[]>();
  for (const entry of distinctEntries(rows)) addTo(entriesByGpu, entry.gpu, entry);

  const busyByGpu = new Map<string | null, BusyTime>();
  for (const [gpu, entries] of entriesByGpu) {
    const shares = entries.flatMap(({ timeMs, utilization }) =>
      timeMs && utilization !== null ? (timeMs * utilization) / 100 : [],
    );
    if (shares.length === 0) continue;
    const mayOverlap = entries.some(({ model }) => model === null || KEPLER.test(model));
    const busyMs = mayOverlap ? shares.reduce((most, share) => Math.max(most, share)) : sum(shares);
    busyByGpu.set(gpu, {
      busyMs: Math.round(Math.min(busyMs, wallMs)),
      isLowerBound: busyMs < wallMs && (shares.length < entries.length || busyMs < sum(shares)),
    });
  }
  return busyByGpu;
}

/** Every query lists all finished processes again, and one that was running (0 ms) comes back with its time. */
function distinctEntries(rows: readonly Entry[]): Entry[] {
  const entries = new Map<string | Entry, Entry>();
  for (const row of rows) {
    const keyOf = (timeMs: number | null) =>
      row.gpu === null || row.pid === null ? row : `${row.gpu} ${row.pid} ${String(timeMs)}`;
    if (!entries.has(keyOf(row.timeMs))) entries.delete(keyOf(0));
    entries.set(keyOf(row.timeMs), row);
  }
  return [...entries.values()];
}
