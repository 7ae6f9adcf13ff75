import type { Load } from './log.js';

/** An idle card shows up to this much as used, and a process's context alone takes more. */
const IDLE_MEMORY_MIB = 100;

/** A whole card's utilisation over a job: all that a container is told of it. */
export class LoadHistory {
  #last?: { readonly time: number; readonly percent: number };
  #samples = 0;
  #wasInUse = false;
  #busySeconds = 0;
  #peakMemoryMiB = 0;

  sampled({ utilization, memoryMiB }: Load, time: number): void {
    if (utilization === null) return;
    const percent = Math.min(utilization, 100);
    const last = this.#last ?? { time, percent };
    if (this.#samples++ === 0) this.#wasInUse = (memoryMiB ?? 0) > IDLE_MEMORY_MIB;
    this.#busySeconds += ((last.percent + percent) / 200) * Math.max(0, time - last.time);
    this.#peakMemoryMiB = Math.max(this.#peakMemoryMiB, memoryMiB ?? 0);
    this.#last = { time, percent };
  }

  /** Nothing is known of a card that somebody was using when the job began. */
  get figures(): { readonly busySeconds: number; readonly peakMemoryMiB?: number } | undefined {
    if (this.#samples < 2 || this.#wasInUse) return undefined;
    const peakMemoryMiB = this.#peakMemoryMiB > IDLE_MEMORY_MIB ? this.#peakMemoryMiB : undefined;
    return { busySeconds: this.#busySeconds, peakMemoryMiB };
  }
}
