import { messageOf } from '../base/errors.js';

/** Repeats a task, never two runs at once. */
export class Ticker {
  /** Why the latest run failed, if it did. */
  problem?: string;
  #timer?: NodeJS.Timeout;
  #dueAt = Infinity;
  #restUntil = 0;
  /** The earliest time that was asked for since the last run began. */
  #wantedAt = Infinity;
  #state: 'stopped' | 'waiting' | 'running' = 'stopped';

  constructor(
    /** In milliseconds. A function is asked after each run. */
    private readonly interval: number | (() => number),
    private readonly task: () => Promise<void> | void,
    /** `isRepeat` if the run before failed in the same words. */
    private readonly onError: (error: unknown, isRepeat: boolean) => void,
  ) {}

  /** Resolves when the first run is over. */
  start(): Promise<void> {
    return this.#run();
  }

  /** Brings the next run forward. However often this is asked, the task rests four times as long as it ran. */
  hurry(withinMs = 0): void {
    this.#wantedAt = Math.min(this.#wantedAt, Date.now() + withinMs);
    if (this.#state === 'waiting') this.#schedule(Math.max(this.#restUntil, this.#wantedAt));
  }

  stop(): void {
    this.#state = 'stopped';
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    const startedAt = Date.now();
    this.#state = 'running';
    this.#wantedAt = Infinity;
    try {
      await this.task();
      this.problem = undefined;
    } catch (error) {
      const before = this.problem;
      this.problem = messageOf(error);
      if (!this.#isStopped()) this.onError(error, this.problem === before);
    }
    if (this.#isStopped()) return;
    const now = Date.now();
    const intervalMs = typeof this.interval === 'number' ? this.interval : this.interval();
    this.#restUntil = now + Math.min(Math.max(250, 4 * (now - startedAt)), intervalMs);
    this.#dueAt = Infinity;
    this.#schedule(Math.max(this.#restUntil, Math.min(this.#wantedAt, now + intervalMs)));
    this.#state = 'waiting';
  }

  /** A call, because the compiler cannot see that the state changes during an `await`. */
  #isStopped(): boolean {
    return this.#state === 'stopped';
  }

  #schedule(at: number): void {
    if (at >= this.#dueAt) return;
    this.#dueAt = at;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#run(), at - Date.now());
  }
}
