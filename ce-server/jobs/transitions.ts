import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { CremaError } from '../../base/errors.js';
import { type Attempt, isInBatchSystem } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { canMove, isFinal, type JobState } from './states.js';
import type { UsageLedger } from './usage-ledger.js';
import { CANCELLED, hasSucceeded, type Verdict, verdictOf } from './verdict.js';

/** The steps that the life cycle's transactions are made of. Each change of state is checked, and leaves an event. */
export class Transitions {
  /** Emits `workflow`, still within the transaction, when a parent may have something to do. */
  readonly events = new EventEmitter<{ workflow: [parent: number] }>();

  constructor(
    private readonly store: Store,
    private readonly ledger: UsageLedger,
    private readonly log: Logger,
  ) {}

  /** For a job that has just been stored. */
  begin(job: Job, parent?: Job): void {
    const { id, dn, vo, account, queue, state } = job;
    this.store.events.append(job, 'REGISTERED');
    if (state !== 'REGISTERED') this.store.events.append(job);
    this.log.info(
      { job: id, state, dn, vo: vo ?? undefined, account, queue, parent: parent?.id },
      'job accepted',
    );
  }

  adopt(attempt: Attempt, job: Job, batchId: string): [Attempt, Job] {
    const adopted = this.store.attempts.save({
      ...attempt,
      phase: 'submitted',
      batchId: attempt.batchId ?? batchId,
    });
    if (attempt.phase === 'submitting')
      this.log.info({ job: job.id, attempt: attempt.tag, batchId: adopted.batchId }, 'job submitted');
    const known = { ...job, batchId: adopted.batchId ?? null };
    return [adopted, job.state === 'PENDING' ? this.move(known, { state: 'IDLE' }) : job];
  }

  cancel(job: Job, cancelCause: string | null): Job {
    if (isFinal(job.state) || job.cancelRequested) return job;
    const marked = { ...job, cancelRequested: true, cancelCause };
    if (!job.kind && !this.store.attempts.openOf(job)) return this.move(marked, CANCELLED);
    return this.record(marked, { reason: 'cancellation requested' });
  }

  /** A job that was held in the queue can start before the CE has heard of its release. */
  released(job: Job, { startedAt }: Attempt): Job {
    return job.state === 'HELD' && startedAt === undefined ? this.move(job, { state: 'IDLE' }) : job;
  }

  /** Takes the job through the states that the attempt shows it to have passed, and to its end if that is known. */
  conclude(before: Job, attempt: Attempt): void {
    this.store.attempts.save(attempt);
    let job = before;
    if (job.state === 'IDLE' && attempt.startedAt !== undefined) job = this.move(job, { state: 'RUNNING' });
    if (job.state === 'RUNNING' && attempt.payloadStarted) job = this.move(job, { state: 'REALLY-RUNNING' });
    const verdict = verdictOf(attempt, job.cancelRequested);
    if (!verdict) return;
    const warned = { ...job, warnings: [...new Set([...job.warnings, ...(attempt.result?.warnings ?? [])])] };
    const retry = isFinal(job.state) ? undefined : this.#retryOf(job, attempt, verdict);
    // The next attempt waits until the batch system has let go of this one.
    if (!isFinal(job.state) && !(retry && isInBatchSystem(attempt))) this.move(warned, retry ?? verdict);
    this.ledger.draft(job, attempt);
  }

  #retryOf(job: Job, { number }: Attempt, verdict: Verdict): Verdict | undefined {
    const { isMishap, state, exitCode, reason = `the job exited with code ${exitCode ?? ''}` } = verdict;
    const isFailedNode =
      job.parent !== null && !hasSucceeded(verdict) && state !== 'CANCELLED' && !job.cancelRequested;
    const retries = isMishap || isFailedNode ? (this.store.jobs.description(job).spec.retries ?? 0) : 0;
    if (number > retries) return undefined;
    return {
      state: 'PENDING',
      reason: `${reason}; it runs again, as attempt ${number + 1} of at most ${retries + 1}`,
    };
  }

  move(job: Job, { state, reason, exitCode }: Verdict): Job {
    if (state === job.state)
      return (reason ?? null) === job.reason ? job : this.store.jobs.update(job, { reason: reason ?? null });
    if (!canMove(job.state, state))
      throw new CremaError('internal', `job ${job.id} cannot go from ${job.state} to ${state}`);
    return this.record(job, {
      state,
      reason: (state === 'CANCELLED' ? job.cancelCause : null) ?? reason ?? null,
      exitCode: exitCode ?? null,
      endedAt: isFinal(state) ? Date.now() : null,
    });
  }

  record(before: Job, changes: Partial<Job>): Job {
    const job = this.store.jobs.update(before, changes);
    this.store.events.append(job);
    const { id, state, reason, exitCode, batchId } = job;
    const news = {
      batchId: batchId ?? undefined,
      reason: reason ?? undefined,
      exitCode: exitCode ?? undefined,
    };
    this.log.info({ job: id, state, ...news }, 'job changed');
    if (job.kind) this.events.emit('workflow', job.seq);
    else if (job.parent !== null && state !== before.state) this.#nodeMoved(job, job.parent, before.state);
    return job;
  }

  #nodeMoved(job: Job, parentSeq: number, from: JobState): void {
    const { nodes, jobs } = this.store;
    if (isFinal(job.state)) {
      nodes.end(job, hasSucceeded(job) ? 'succeeded' : job.state === 'CANCELLED' ? 'cancelled' : 'failed');
      this.events.emit('workflow', parentSeq);
    } else if (from === 'REGISTERED') {
      nodes.activate(job);
    } else if (job.state === 'RUNNING') {
      const parent = jobs.bySeq(parentSeq);
      if (parent?.state === 'IDLE')
        this.move(parent, { state: 'RUNNING', reason: parent.reason ?? undefined });
    }
  }
}
