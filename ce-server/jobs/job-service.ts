import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { CremaError, messageOf } from '../../base/errors.js';
import type { Caller } from '../gate.js';
import { refOf } from '../store/attempts.js';
import type { Description, Job, JobFilter } from '../store/jobs.js';
import { ownJob, requireRight, visibleJob } from './access.js';
import type { Folders } from './folders.js';
import { register, type RegistrarParts } from './registrar.js';
import type { Retention } from './retention.js';
import type { SandboxService } from './sandbox-service.js';
import { isFinal } from './states.js';
import type { Submission } from './submission.js';
import type { Submitter } from './submitter.js';
import type { Tracker } from './tracker.js';

interface JobServiceParts extends RegistrarParts {
  readonly submitter: Submitter;
  readonly tracker: Tracker;
  readonly sandboxes: SandboxService;
  readonly retention: Retention;
  readonly folders: Folders;
  readonly log: Logger;
}

/** How long a command waits for the batch system before it answers with the job as it is. */
const PATIENCE_MS = 10_000;
const MAX_NAMED = 1000;

/** What can be done with jobs, and by whom. A protocol face only translates to and from these calls. */
export class JobService {
  constructor(private readonly parts: JobServiceParts) {}

  async submit(caller: Caller, submission: Submission, idempotencyKey?: string): Promise<Job> {
    requireRight(caller, 'create');
    const job = await register(this.parts, caller, submission, idempotencyKey);
    if (job.kind) return job;
    if (job.state === 'REGISTERED') await this.parts.sandboxes.openToGridftp(job);
    // Only a key can bring back a job that has an attempt already.
    else if (idempotencyKey === undefined) this.parts.submitter.enqueue(job);
    else this.#launch(job);
    return job;
  }

  /** What must be uploaded before the job can start. */
  missingInputs(job: Job): string[] {
    const { store, sandboxes } = this.parts;
    if (job.state !== 'REGISTERED' || job.parent !== null) return [];
    return sandboxes.missingInputs(job, store.jobs.description(job).spec);
  }

  /** Starting a job twice is harmless, so that a client can repeat a request whose answer it lost. */
  async start(caller: Caller, id: string): Promise<Job> {
    const { store, sandboxes, lifecycle } = this.parts;
    await sandboxes.adoptFromGridftp(ownJob(store, caller, id));
    const job = ownJob(store, caller, id);
    const parent = job.state === 'REGISTERED' && store.jobs.parentOf(job);
    if (parent)
      throw new CremaError('conflict', `job ${id} is a node of ${parent.id}, which starts it in its turn`);
    const missing = this.missingInputs(job);
    if (missing.length > 0)
      throw new CremaError(
        'conflict',
        `job ${id} cannot start before these are uploaded: ${missing.slice(0, MAX_NAMED).join(', ')}`,
      );
    if (sandboxes.isUploading(job))
      throw new CremaError('conflict', `job ${id} cannot start while a file is being uploaded`);
    if (job.state === 'CANCELLED')
      throw new CremaError('conflict', `job ${id} was cancelled; submit it again`);
    return this.#launch(await lifecycle.start(job));
  }

  get(caller: Caller, id: string): Job {
    return visibleJob(this.parts.store, caller, id);
  }

  /** What its row does not hold. The node is known once the batch system has told of the job's end. */
  details(
    caller: Caller,
    id: string,
  ): { job: Job; description: Description; node?: string; folder?: string } {
    const { store, folders } = this.parts;
    const job = this.get(caller, id);
    return {
      job,
      description: store.jobs.wholeDescription(job),
      node: store.attempts.latestOf(job)?.end?.usage?.nodes[0],
      folder: caller.isAdmin ? folders.of(job) : undefined,
    };
  }

  list(caller: Caller, filter: Omit<JobFilter, 'owner'>, limit: number): Job[] {
    requireRight(caller, 'read');
    const { identity, isAdmin } = caller;
    return this.parts.store.jobs.list({ ...filter, owner: isAdmin ? undefined : identity.owner }, limit);
  }

  /** The request is durable: if the batch system is away, the job is cancelled when it is back. */
  async cancel(caller: Caller, id: string): Promise<Job> {
    const { store, lifecycle, tracker, log } = this.parts;
    const job = await lifecycle.requestCancel(visibleJob(store, caller, id, 'cancel'));
    if (job.state === 'CANCELLED') return job;
    if (isFinal(job.state)) throw new CremaError('conflict', `job ${id} has ended already, as ${job.state}`);

    const stopping = job.kind
      ? store.db.waitWhile(() => store.jobs.bySeq(job.seq)?.endedAt === null, PATIENCE_MS)
      : this.#inBatchSystem(job).then((ref) => ref && tracker.cancel(job, ref));
    const logged = stopping.catch((error: unknown) =>
      log.warn({ job: id, reason: messageOf(error) }, 'cancel failed'),
    );
    await Promise.race([logged, sleep(PATIENCE_MS, undefined, { ref: false })]);
    return visibleJob(store, caller, id, 'cancel');
  }

  suspend(caller: Caller, id: string): Promise<Job> {
    return this.#control(caller, id, 'suspend');
  }

  resume(caller: Caller, id: string): Promise<Job> {
    return this.#control(caller, id, 'resume');
  }

  async purge(caller: Caller, id: string): Promise<void> {
    const { store, lifecycle, retention } = this.parts;
    const asked = visibleJob(store, caller, id, 'cancel');
    const parent = store.jobs.compoundOf(asked);
    if (parent)
      throw new CremaError(
        'conflict',
        `job ${id} is a node of ${parent.id}, which may need its output; purge that instead`,
      );
    const job = await lifecycle.markPurged(asked);
    if (!job.purged)
      throw new CremaError(
        'conflict',
        `job ${id} is ${job.state}; cancel it, or wait for its end, before purging it`,
      );
    await store.db.waitWhile(() => store.attempts.isRunningOn(job), PATIENCE_MS);
    await Promise.race([retention.remove(job), sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  #launch(job: Job): Job {
    const { store, submitter } = this.parts;
    if (job.state === 'PENDING' && !store.attempts.openOf(job)) submitter.enqueue(job);
    return job;
  }

  async #control(caller: Caller, id: string, action: 'suspend' | 'resume'): Promise<Job> {
    const { store, adapter, lifecycle } = this.parts;
    const current = () => visibleJob(store, caller, id, 'modify');
    if (current().kind)
      throw new CremaError(
        'conflict',
        `job ${id} is a workflow; ${action} its nodes, which crema status lists`,
      );
    const ref = await this.#inBatchSystem(current());
    const { state, cancelRequested } = current();
    if (!ref || isFinal(state) || cancelRequested || (action === 'resume' && state !== 'HELD')) {
      const rule =
        action === 'resume'
          ? 'only a HELD job can be resumed'
          : 'only a job in the batch system can be suspended';
      throw new CremaError('conflict', `job ${id} is ${cancelRequested ? 'cancelled' : state}; ${rule}`);
    }
    await adapter[action](ref);
    // Whether the job has started, the attempt knows better than we do.
    await lifecycle.observed(ref.tag, { state: action === 'suspend' ? 'held' : 'queued' });
    return current();
  }

  /** The job's batch job, after a short wait if it is being submitted. */
  async #inBatchSystem(job: Job) {
    const { store } = this.parts;
    await store.db.waitWhile(() => store.jobs.bySeq(job.seq)?.state === 'PENDING', PATIENCE_MS);
    const attempt = store.attempts.openOf(job);
    return attempt && refOf(attempt);
  }
}
