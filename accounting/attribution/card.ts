import { busyTimeByGpu } from '../../accelerators/nvidia-smi/totals.js';
import { LoadHistory } from './load.js';
import type { Card, Finished, Running } from './log.js';

/** What a job did with one card. With no `busySeconds`, it could not be measured. */
export interface Reading {
  readonly model: string;
  readonly busySeconds?: number;
  readonly peakMemoryMiB?: number;
  readonly energyJoules?: number;
  readonly isPartial?: boolean;
}

/** The driver keeps this many finished processes for each card, and drops the oldest. */
const FINISHED_KEPT = 128;

type Entry = Pick<Finished, 'pid' | 'utilization' | 'memoryMiB' | 'timeMs'>;

/** A process that was seen while it ran. A pid is one process's only until that has finished. */
interface Sighting extends Running {
  readonly since: number;
  readonly until: number;
}

/** All that the samples tell of one card, sorted by whose it was. */
export class CardHistory {
  readonly load = new LoadHistory();
  readonly #running = new Map<number, Sighting>();
  /** The time of each pid's latest finished entry. A sample that KILL cut short is logged again. */
  readonly #finished = new Map<number, number | null>();
  readonly #own: Entry[] = [];
  /** Came and went between two samples. */
  readonly #unseen: Entry[] = [];
  #isShared = false;
  #hasGaps = false;
  #isAccounting = true;
  #newInSample = 0;
  #power?: { readonly time: number; readonly watts: number | null };
  #joules = 0;

  constructor(readonly card: Card) {}

  get hasOwnProcesses(): boolean {
    return this.#own.length > 0;
  }

  get showsFinished(): boolean {
    return this.#finished.size > 0;
  }

  sampled({ isAccounting, watts }: Card, time: number): void {
    this.#isAccounting &&= isAccounting;
    const last = this.#power ?? { time, watts };
    this.#joules += (((last.watts ?? NaN) + (watts ?? NaN)) / 2) * Math.max(0, time - last.time);
    this.#power = { time, watts };
  }

  /** @param isFirst In the sample from before the job. */
  running(process: Running, time: number, isFirst: boolean): void {
    const before = this.#running.get(process.pid);
    // A process of the job's would have been found on the first occasion, unless it was ending.
    const wasNotFound = before?.owner === 'hidden' || before?.owner === 'other';
    const isOwn = !isFirst && (before?.owner === 'job' || process.owner === 'job');
    const owner = isOwn ? 'job' : isFirst || wasNotFound ? 'other' : process.owner;
    this.#isShared ||= owner === 'other';
    this.#running.set(process.pid, { ...process, owner, since: before?.since ?? time, until: time });
  }

  finished(entry: Finished, isFirst: boolean): void {
    if (this.#finished.get(entry.pid) === entry.timeMs) return;
    this.#finished.set(entry.pid, entry.timeMs);
    if (isFirst) return;
    this.#hasGaps ||= ++this.#newInSample >= FINISHED_KEPT;
    const seen = this.#running.get(entry.pid);
    this.#running.delete(entry.pid);
    // Some drivers forget a process's memory when it ends.
    const known = { ...entry, memoryMiB: entry.memoryMiB || (seen?.memoryMiB ?? null) };
    if (seen?.owner !== 'other') (seen?.owner === 'job' ? this.#own : this.#unseen).push(known);
  }

  /** @param listed The pids that still run, if the sample has all of them. The others have left no entry. */
  endSample(listed?: ReadonlySet<number>): void {
    this.#newInSample = 0;
    if (!listed) return;
    for (const { pid, owner, since, until, utilization, memoryMiB } of this.#running.values()) {
      if (listed.has(pid)) continue;
      this.#running.delete(pid);
      this.#hasGaps ||= owner !== 'other';
      if (owner === 'job') this.#own.push({ pid, utilization, memoryMiB, timeMs: (until - since) * 1000 });
    }
  }

  /** For a card that is the job's alone, where its processes cannot be followed. */
  readingOfLoad(isComplete: boolean): Reading | undefined {
    const { figures } = this.load;
    const energyJoules = this.#joules || undefined;
    return figures && { model: this.card.model, ...figures, energyJoules, isPartial: !isComplete };
  }

  /** @param isWhole Whether the log runs to the job's end, and finished processes could be seen. */
  reading(isWhole: boolean): Reading {
    const { gpu, model } = this.card;
    if (!this.#isAccounting) return { model };
    const entries = this.#isShared ? this.#own : [...this.#own, ...this.#unseen];
    // Two processes that had one pid are still two.
    const busy = busyTimeByGpu(entries.map((entry, pid) => ({ ...entry, pid, gpu, model }))).get(gpu);
    const isUnattributed = this.#isShared && this.#unseen.length > 0;
    const isPartial =
      !isWhole || this.#hasGaps || isUnattributed || (busy?.isLowerBound ?? entries.length > 0);
    // A job can also work through a process that is not its own: an MPS server, or a container daemon's.
    if (!busy?.busyMs && (isPartial || this.#isShared)) return { model };
    return {
      model,
      busySeconds: (busy?.busyMs ?? 0) / 1000,
      peakMemoryMiB: entries.reduce((most, { memoryMiB }) => Math.max(most, memoryMiB ?? 0), 0) || undefined,
      // The power is the whole board's.
      energyJoules: (!this.#isShared && this.#joules) || undefined,
      isPartial,
    };
  }
}
