import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { inTurns } from '../../base/turns.js';
import type { Adapter, BatchEnd } from '../../blah/adapter.js';
import { gpusToMeasure } from '../../blah/launch.js';
import { type Attempt, refOf } from '../store/attempts.js';
import type { Store } from '../store/store.js';
import { Ticker } from '../ticker.js';
import type { EpilogLogs } from './epilog-logs.js';
import type { Lifecycle } from './lifecycle.js';

interface SealerParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly adapter: Adapter;
  readonly epilogLogs?: EpilogLogs;
  readonly log: Logger;
  readonly pollMs: number;
  readonly deadlineMs: number;
}

/** A batch system may tell of a job's end before its epilog has run, and NFS may hide a new file for a minute. */
const EPILOG_WAIT_MS = 120_000;
const PER_QUERY = 5000;
const PER_COMMIT = 50;

/** Leaves the rest of the items for next time, as a loop that is broken off would not. */
function* take<T>(items: Iterator<T>, count: number): Generator<T> {
  for (let next, left = count; left-- > 0 && !(next = items.next()).done;) yield next.value;
}

const hasRun = ({ end, startedAt }: Attempt): boolean => end?.usage !== undefined || startedAt !== undefined;

/** Seals the usage records of attempts that have ended: with the batch system's history, or at a deadline. */
export class Sealer {
  readonly ticker: Ticker;
  readonly #warn = (error: unknown) => this.parts.log.warn({ reason: messageOf(error) }, 'sealing failed');

  constructor(private readonly parts: SealerParts) {
    this.ticker = new Ticker(
      () => parts.pollMs,
      () => this.#sealAll(),
      this.#warn,
    );
  }

  async #sealAll(): Promise<void> {
    const awaiting = this.parts.store.attempts.awaitingSeal();
    for (let attempts; (attempts = await inTurns(take(awaiting, PER_QUERY))).length > 0;)
      await this.#seal(attempts);
  }

  async #seal(attempts: readonly Attempt[]): Promise<void> {
    const { lifecycle, adapter, log, deadlineMs } = this.parts;
    const history = await adapter
      .history(attempts.flatMap((attempt) => refOf(attempt) ?? []))
      .catch((error: unknown) => {
        log.warn({ reason: messageOf(error) }, 'history could not be read');
        return [];
      });
    const records = new Map(history?.map((record) => [`${record.tag} ${record.batchId}`, record]));
    const sealing = [];
    for (const attempt of attempts) {
      const figures = records.get(`${attempt.tag} ${attempt.batchId ?? ''}`);
      const isAwaited = !figures && history !== undefined && hasRun(attempt);
      const ageMs = Date.now() - (attempt.endedAt ?? 0);
      if (isAwaited && ageMs <= deadlineMs) continue;
      const { epilogs, areAll } = await this.#epilogsOf(attempt, figures);
      if (!areAll && ageMs <= Math.min(deadlineMs, EPILOG_WAIT_MS)) continue;
      const sealed = lifecycle.seal(attempt.tag, isAwaited ? 'overdue' : figures, epilogs);
      if (sealing.push(sealed.catch(this.#warn)) === PER_COMMIT) await Promise.all(sealing.splice(0));
    }
    await Promise.all(sealing);
  }

  async #epilogsOf(attempt: Attempt, figures: BatchEnd | undefined) {
    const { store, lifecycle, epilogLogs } = this.parts;
    const job = epilogLogs && store.jobs.bySeq(attempt.job);
    const gpus = job ? gpusToMeasure(store.jobs.description(job).resources) : 0;
    const record = job && lifecycle.recordOf(job, figures?.usage ? { ...attempt, end: figures } : attempt);
    if (!epilogLogs || gpus === 0 || !record?.accelerators.some(({ type }) => type === 'GPU'))
      return { areAll: true };
    const epilogs = await epilogLogs.of(attempt, gpus);
    return { epilogs, areAll: epilogs.length >= record.nodes };
  }
}
