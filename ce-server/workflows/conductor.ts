import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import type { WorkflowSettings } from '../config/workflows.js';
import type { Lifecycle } from '../jobs/lifecycle.js';
import type { Retention } from '../jobs/retention.js';
import type { Submitter } from '../jobs/submitter.js';
import type { Tracker } from '../jobs/tracker.js';
import { Ticker } from '../ticker.js';
import { discard } from './registration.js';
import { scheduleRules, type ScheduleRuleParts } from './schedule-rules.js';
import type { Progress, Rules } from './step.js';

interface ConductorParts extends ScheduleRuleParts {
  readonly lifecycle: Lifecycle;
  readonly submitter: Submitter;
  readonly tracker: Tracker;
  readonly retention: Retention;
  readonly log: Logger;
}

const TICK_MS = 500;

/** Keeps workflows moving: whenever a parent or a node has changed, or a run is due, it has a step taken. */
export class Conductor {
  readonly #rules: Rules;
  readonly #ticker: Ticker;
  /** Parents, by `seq`. Those in `#later` wait for the next tick. */
  readonly #now = new Set<number>();
  readonly #later = new Set<number>();
  /** What an earlier server had left, before this one took any request. */
  readonly #inherited: number[];
  #state: 'stopped' | 'resting' | 'working' = 'stopped';

  constructor(
    private readonly parts: ConductorParts,
    settings: WorkflowSettings,
  ) {
    const { store, lifecycle, limits, log } = parts;
    this.#rules = { limits, ...scheduleRules(parts, settings) };
    this.#inherited = store.workflows.unfinished();
    this.#ticker = new Ticker(
      TICK_MS,
      () => this.#tick(),
      (error) => log.warn({ reason: messageOf(error) }, 'schedules could not be read'),
    );
    lifecycle.workflows.events.on('workflow', (seq) => this.#wake(seq));
  }

  start(): void {
    this.#state = 'resting';
    const { store, log } = this.parts;
    const parents = this.#inherited.splice(0).flatMap((seq) => store.jobs.bySeq(seq) ?? []);
    for (const { seq } of parents) this.#later.add(seq);
    void this.#ticker.start();
    // One that is not whole was never acknowledged.
    const discardIfDue = async (parent: (typeof parents)[number]) => {
      if (parent.purged || !store.workflows.isWhole(parent.seq)) await discard(this.parts, parent);
    };
    const discardAll = async () => {
      for (const parent of parents)
        await discardIfDue(parent).catch((error: unknown) =>
          log.warn({ job: parent.id, reason: messageOf(error) }, 'workflow could not be removed'),
        );
    };
    void discardAll();
  }

  stop(): void {
    this.#state = 'stopped';
    this.#ticker.stop();
  }

  #tick(): void {
    const due = [...this.#later, ...this.parts.store.workflows.due(Date.now())];
    this.#later.clear();
    for (const seq of due) this.#wake(seq);
  }

  #wake(seq: number): void {
    (this.#state === 'stopped' ? this.#later : this.#now).add(seq);
    if (this.#state !== 'resting') return;
    this.#state = 'working';
    // The change that woke it may be in a transaction that is still open.
    setImmediate(() => void this.#work());
  }

  async #work(): Promise<void> {
    while (this.#state === 'working' && this.#now.size > 0) {
      const due = [...this.#now];
      this.#now.clear();
      await Promise.all(due.map((seq) => this.#advance(seq)));
    }
    if (this.#state === 'working') this.#state = 'resting';
  }

  async #advance(seq: number): Promise<void> {
    const { lifecycle, log } = this.parts;
    try {
      const progress = await lifecycle.workflows.advance(seq, this.#rules);
      if (progress && this.#state !== 'stopped') this.#follow(seq, progress);
    } catch (error) {
      log.warn(
        { job: this.parts.store.jobs.bySeq(seq)?.id, reason: messageOf(error) },
        'workflow could not go on',
      );
      this.#later.add(seq);
    }
  }

  #follow(parent: number, { started, isCancelling, again }: Progress): void {
    const { submitter, tracker } = this.parts;
    for (const job of started) submitter.enqueue(job);
    if (isCancelling) tracker.ticker.hurry();
    if (again) (again === 'now' ? this.#now : this.#later).add(parent);
  }
}
