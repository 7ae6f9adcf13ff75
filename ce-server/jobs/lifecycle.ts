import type { Logger } from 'pino';
import type { NodeReadings } from '../../accounting/attribution/node.js';
import type { UsageRecord } from '../../accounting/record.js';
import { CremaError } from '../../base/errors.js';
import type { BatchEnd, BatchLive } from '../../blah/adapter.js';
import type { WrapperReport, WrapperResult } from '../../blah/wrapper/report.js';
import { type Attempt, type AttemptProxy, isInBatchSystem, reporterOf } from '../store/attempts.js';
import type { Description, Job, NewJob } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { WorkflowLifecycle } from '../workflows/lifecycle.js';
import { canMove, isFinal, type JobState } from './states.js';
import { Transitions } from './transitions.js';
import { type Figures, UsageLedger } from './usage-ledger.js';
import type { UsageContext } from './usage-record.js';
import { CANCELLED } from './verdict.js';

/** What else an attempt has left in its folder. */
interface Traces {
  readonly sampled?: NodeReadings;
  readonly wasClaimed?: boolean;
}

/** The state of a job that is in the batch system and not held. */
function activeState({ startedAt, payloadStarted }: Attempt): JobState {
  if (payloadStarted) return 'REALLY-RUNNING';
  return startedAt === undefined ? 'IDLE' : 'RUNNING';
}

/**
 * Every change to a job or an attempt. Commands, reports and polls race, so each method is one transaction that
 * reads afresh, and does nothing if it has been overtaken.
 */
export class Lifecycle {
  readonly workflows: WorkflowLifecycle;
  readonly #ledger: UsageLedger;
  readonly #steps: Transitions;

  constructor(
    private readonly store: Store,
    usage: UsageContext,
    private readonly log: Logger,
    /** Called once an attempt's batch id is on disk. */
    private readonly onSubmitted?: (job: Job, batchId: string) => void,
  ) {
    this.#ledger = new UsageLedger(store, usage);
    this.#steps = new Transitions(store, this.#ledger, log);
    this.workflows = new WorkflowLifecycle(store, this.#steps);
  }

  /**
   * Gives the earlier job instead, if there is one with this idempotency key.
   *
   * @param check May refuse the job. It runs in the transaction, and so sees every job that came before.
   */
  register(fields: NewJob, description: Description, start: boolean, check?: () => void): Promise<Job> {
    return this.store.db.write(() => {
      const earlier =
        fields.idempotencyKey !== null && this.store.jobs.byKey(fields.owner, fields.idempotencyKey);
      if (earlier) return earlier;
      check?.();
      const job = this.store.jobs.insert(fields, description, start ? 'PENDING' : 'REGISTERED');
      this.#steps.begin(job);
      return job;
    });
  }

  start(before: Job): Promise<Job> {
    return this.#changeJob(before, (job) => {
      if (job.state !== 'REGISTERED' || !this.workflows.mayStart(job)) return job;
      const pending = this.#steps.move(job, { state: 'PENDING' });
      return job.kind ? this.#steps.move(pending, { state: 'IDLE' }) : pending;
    });
  }

  /** Ends a job that the batch system cannot have. Any other is marked, and ends once it, or its nodes, have been stopped. */
  requestCancel(before: Job, cancelCause: string | null = null): Promise<Job> {
    return this.#changeJob(before, (job) => this.#steps.cancel(job, cancelCause));
  }

  /** Hides a job that has ended or was never started, and frees its idempotency key. Others stay as they are. */
  markPurged(before: Job): Promise<Job> {
    return this.#changeJob(before, (live) => {
      const job =
        live.state === 'REGISTERED'
          ? this.#steps.move(live, { state: 'CANCELLED', reason: 'purged before it was started' })
          : live;
      if (!isFinal(job.state)) return job;
      if (!job.purged) this.log.info({ job: job.id }, 'job purged');
      return this.store.jobs.update(job, { purged: true, idempotencyKey: null });
    });
  }

  /** For a job that cannot be submitted now (`PENDING`), or at all (`ABORTED`). */
  notSubmitted(before: Job, state: 'PENDING' | 'ABORTED', reason: string): Promise<Job> {
    return this.#changeJob(before, (job) =>
      job.state === 'PENDING' ? this.#steps.move(job, { state, reason }) : job,
    );
  }

  /** Records that a submit is about to begin. `false` means that it must not. */
  async intend(before: Job, attempt: Attempt): Promise<boolean> {
    const isWanted = (job: Job) => job.state === 'PENDING' && !job.cancelRequested;
    const job = await this.#changeJob(before, (current) => {
      // A submit that is repeated must not undo a renewal.
      const proxy = this.store.attempts.byTag(attempt.tag)?.proxy ?? attempt.proxy;
      if (isWanted(current)) this.store.attempts.save({ ...attempt, proxy });
      return current;
    });
    return isWanted(job);
  }

  /** A submit failed in a way that does not tell whether the batch system has the job. */
  uncertain(tag: string, reason: string, settledAt: number): Promise<void> {
    return this.#changeAttempt(tag, (attempt, job) => {
      if (attempt.phase !== 'submitting') return;
      this.store.attempts.save({ ...attempt, settledAt });
      if (job.state === 'PENDING' && !job.cancelRequested)
        this.#steps.move(job, { state: 'PENDING', reason });
    });
  }

  /** Closes an attempt that the batch system never got. */
  abandon(tag: string, reason: string): Promise<void> {
    return this.#changeAttempt(tag, (attempt, job) => {
      if (attempt.phase !== 'submitting') return;
      this.store.attempts.save({ ...attempt, phase: 'closed', endedAt: Date.now() });
      if (job.state === 'PENDING')
        this.#steps.move(job, job.cancelRequested ? CANCELLED : { state: 'ABORTED', reason });
    });
  }

  /** With `replace`, this id is a twin's that has won the claim. */
  submitted(tag: string, batchId: string, replace = false): Promise<void> {
    return this.#changeAttempt(tag, (attempt, job) => {
      const isReplaced = replace && reporterOf(attempt) === undefined;
      this.#steps.adopt(isReplaced ? { ...attempt, batchId, goneSince: undefined } : attempt, job, batchId);
    });
  }

  /** What a poll saw, or a suspend or resume did. It is stale if the job has left the state `from` since. */
  observed(tag: string, { state, reason }: BatchLive, from?: JobState): Promise<void> {
    return this.#changeAttempt(tag, (before, job) => {
      if (before.phase !== 'submitted' || (from !== undefined && job.state !== from)) return;
      const hasStarted = state === 'running' || state === 'suspended';
      const startedAt = before.startedAt ?? (hasStarted ? Date.now() : undefined);
      const attempt = this.store.attempts.save({ ...before, startedAt, goneSince: undefined });
      if (isFinal(job.state) || job.cancelRequested || state === 'unknown') return;
      this.#steps.move(state === 'running' ? this.#steps.released(job, before) : job, {
        state: state === 'held' || state === 'suspended' ? 'HELD' : activeState(attempt),
        reason,
      });
    });
  }

  reported(tag: string, report: WrapperReport, sampled?: NodeReadings): Promise<void> {
    return this.#changeAttempt(tag, (before, pending) => {
      if (before.result) return;
      const result = report.outcome === 'started' ? undefined : report;
      // Of the twins that a repeated submit leaves, only the one with the claim reports.
      const twin = before.repeatedAt === undefined ? {} : { batchId: report.batchId };
      const [attempt, job] = this.#steps.adopt({ ...before, ...twin }, pending, report.batchId);
      this.#steps.conclude(this.#steps.released(job, attempt), {
        ...attempt,
        ...started(attempt, result),
        result,
        sampled,
      });
    });
  }

  /** The batch system has accepted the cancellation. The attempt is followed on, for its usage. */
  cancelled(tag: string): Promise<void> {
    return this.#changeAttempt(tag, (attempt, job) => {
      if (isFinal(job.state)) return;
      this.#steps.move(job, CANCELLED);
      this.#ledger.draft(job, attempt);
    });
  }

  /** Ends a job that waits in the batch system and can no longer start. Its attempt is followed on. */
  withdraw(tag: string, reason: string): Promise<void> {
    return this.#changeAttempt(tag, (_, job) => {
      if (!job.cancelRequested && canMove(job.state, 'ABORTED'))
        this.#steps.move(job, { state: 'ABORTED', reason });
    });
  }

  proxyRenewed(tag: string, proxy: AttemptProxy): Promise<void> {
    return this.#changeAttempt(tag, (attempt) => void this.store.attempts.save({ ...attempt, proxy }));
  }

  gone(tag: string): Promise<void> {
    return this.#changeAttempt(
      tag,
      (attempt) => void this.store.attempts.save({ goneSince: Date.now(), ...attempt }),
    );
  }

  /** The batch system has let go of the attempt; `end` is what it said, if anything. */
  ended(
    tag: string,
    end: BatchEnd | undefined,
    found: WrapperResult | undefined,
    { sampled, wasClaimed }: Traces = {},
  ): Promise<void> {
    return this.#changeAttempt(tag, (attempt, job) => {
      const result = attempt.result ?? found;
      this.#steps.conclude(job, {
        ...attempt,
        ...(wasClaimed && { startedAt: attempt.startedAt ?? Date.now() }),
        ...(result && started(attempt, result)),
        sampled: sampled ?? attempt.sampled,
        phase: 'ended',
        result,
        end,
        endedAt: Date.now(),
      });
    });
  }

  seal(tag: string, figures: Figures, epilogs?: readonly NodeReadings[]): Promise<void> {
    return this.store.db.write(() => this.#ledger.seal(tag, figures, epilogs));
  }

  /** The attempt's record as it would be now. */
  recordOf(job: Job, attempt: Attempt): UsageRecord | undefined {
    return this.#ledger.recordOf(job, attempt);
  }

  #changeJob(before: Job, change: (job: Job) => Job): Promise<Job> {
    return this.store.db.write(() => {
      const job = this.store.jobs.bySeq(before.seq);
      if (!job) throw new CremaError('not-found', `job ${before.id} has been purged`);
      return change(job);
    });
  }

  /** Only while the attempt is in the batch system. */
  async #changeAttempt(tag: string, change: (attempt: Attempt, job: Job) => void): Promise<void> {
    const submitted = await this.store.db.write(() => {
      const attempt = this.store.attempts.byTag(tag);
      const job = attempt && this.store.jobs.bySeq(attempt.job);
      if (job && isInBatchSystem(attempt)) change(attempt, job);
      const batchId = this.onSubmitted && this.store.attempts.byTag(tag)?.batchId;
      return job && batchId !== undefined && batchId !== attempt.batchId ? { job, batchId } : undefined;
    });
    if (submitted) this.onSubmitted?.(submitted.job, submitted.batchId);
  }
}

/** Any word from the wrapper shows that the job has started. With no result, the word is that the payload has. */
function started(
  attempt: Attempt,
  result: WrapperResult | undefined,
): Pick<Attempt, 'startedAt' | 'payloadStarted'> {
  const payloadStarted = attempt.payloadStarted === true || !result || result.exitCode !== undefined;
  return { startedAt: attempt.startedAt ?? Date.now(), payloadStarted };
}
