import { hostname } from 'node:os';
import { codeOf, messageOf } from '../../base/errors.js';
import { toSeconds } from '../../base/units.js';
import type { BatchEnd, EndCause } from '../adapter.js';
import { holdsResources, type Machine, plan } from './plan.js';
import type { LocalJob, LocalQueue } from './queue.js';
import { GRACE_SECONDS, leaderState, type Sessions } from './sessions.js';

const TICK_MS = 100;
/** How often a job's being alive is put on disk. */
const NOTE_ALIVE_MS = 10_000;
const GRACE_MS = GRACE_SECONDS * 1000;

const deadlineOf = ({ startedAt, wallSeconds }: LocalJob): number =>
  startedAt === undefined || wallSeconds === undefined ? Infinity : startedAt + wallSeconds * 1000;

/** Starts the jobs that fit, and ends those that are over. It sleeps while there is no job. */
export class Scheduler {
  readonly #inHand = new Set<number>();
  readonly #seenAt = new Map<number, number>();
  #timer?: NodeJS.Timeout;
  #isStopped = false;

  constructor(
    private readonly queue: LocalQueue,
    private readonly sessions: Sessions,
    private machine: Machine,
    private readonly onProblem: (message: string, tag?: string) => void,
  ) {}

  /** The machine may have shrunk since the waiting jobs were submitted, and they would block the queue for ever. */
  settleOn(machine: Machine): void {
    this.machine = machine;
    for (const job of this.queue.live().filter((waiting) => !holdsResources(waiting))) {
      if (plan([{ ...job, state: 'queued' }], machine).length > 0) continue;
      this.#neverStarted(job, 'the machine no longer has the slots, memory or GPUs that the job asks for');
    }
  }

  tick(): void {
    clearTimeout(this.#timer);
    if (this.#isStopped) return;
    try {
      for (const { job, devices } of plan(this.queue.live(), this.machine)) {
        this.queue.update(job.id, { state: 'running', devices, startedAt: Date.now() });
      }
    } catch (error) {
      this.onProblem(`local jobs cannot be started: ${messageOf(error)}`);
    }
    const jobs = this.queue.live();
    for (const job of jobs.filter((live) => holdsResources(live) && !this.#inHand.has(live.id))) {
      this.#inHand.add(job.id);
      this.#tend(job)
        .catch(
          (error: unknown) =>
            this.#isStopped || this.onProblem(`local job ${job.id}: ${messageOf(error)}`, job.tag),
        )
        .finally(() => this.#inHand.delete(job.id));
    }
    if (jobs.length > 0) this.#timer = setTimeout(() => this.tick(), TICK_MS);
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  async #tend(job: LocalJob): Promise<void> {
    if (job.session === undefined) return this.#start(job);
    if (leaderState(job.session) !== 'alive') return this.#finish(job);
    this.#seenAt.set(job.id, Date.now());
    if (Date.now() - (job.seenAt ?? job.startedAt ?? 0) >= NOTE_ALIVE_MS)
      this.queue.update(job.id, { seenAt: Date.now() });
    // The supervisor enforces wall time, but not while it is stopped, nor if the job has killed its timer.
    const killAt = Math.min(deadlineOf(job) + 2 * GRACE_MS, (job.cancelledAt ?? Infinity) + GRACE_MS);
    if (Date.now() >= killAt) return this.sessions.signal(job, 'KILL');
    if (job.state === 'suspended' && Date.now() >= deadlineOf(job)) {
      await this.sessions.signal(job, 'CONT');
      this.queue.update(job.id, { state: 'running' });
    }
  }

  async #start(job: LocalJob): Promise<void> {
    try {
      const started = this.queue.update(job.id, { session: await this.sessions.start(job) });
      // What was asked while the job had no processes yet.
      if (started?.cancelledAt !== undefined) await this.sessions.signal(started, 'TERM');
      else if (started?.state === 'suspended') await this.sessions.signal(started, 'STOP');
    } catch (error) {
      if (codeOf(error) === 'unavailable') throw error;
      this.#neverStarted(job, messageOf(error));
    }
  }

  async #finish(job: LocalJob): Promise<void> {
    const exit = await this.sessions.readExit(job);
    if (exit === undefined) await this.sessions.signal(job, 'KILL').catch(() => undefined);
    const [startTime, now] = [toSeconds(job.startedAt ?? 0), toSeconds(Date.now())];
    const latest = Math.min(now, toSeconds(deadlineOf(job) + 2 * GRACE_MS));
    const wasWatched = this.#seenAt.has(job.id);
    const seen = toSeconds(this.#seenAt.get(job.id) ?? job.seenAt ?? job.startedAt ?? 0);
    this.#seenAt.delete(job.id);
    const endTime = Math.max(seen, Math.min(exit?.endTime ?? seen, latest));
    const devices = job.devices.map(({ batchName }) => ({ type: 'GPU' as const, batchName, count: 1 }));
    const usage = {
      startTime,
      endTime,
      wallSeconds: endTime - startTime,
      cpus: job.slots,
      nodes: [hostname()],
      devices,
      isEstimated: exit === undefined && !wasWatched,
    };
    this.#end(job, { state: 'ended', cause: causeOf(job, endTime, exit?.status), usage });
  }

  #neverStarted(job: LocalJob, reason: string): void {
    this.#end(job, { state: 'ended', cause: 'not-started', reason });
  }

  #end(job: LocalJob, end: BatchEnd): void {
    this.queue.update(job.id, { state: 'ended', end });
  }
}

function causeOf(job: LocalJob, endTime: number, status: number | undefined): EndCause {
  if (job.cancelledAt !== undefined) return 'cancelled';
  if (status !== 0 && endTime >= toSeconds(deadlineOf(job))) return 'wall-time';
  return status === undefined || status > 128 ? 'signalled' : 'exited';
}
