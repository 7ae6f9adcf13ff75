import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { throughTurns } from '../../base/turns.js';
import type { DelegationService } from '../delegation-service.js';
import { type Attempt, type AttemptProxy, isInBatchSystem } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { Ticker } from '../ticker.js';
import { FairQueue } from './fair-queue.js';
import { attemptPath, type Folders } from './folders.js';
import type { Lifecycle } from './lifecycle.js';
import { proxyOf, renewalOf, storeExpiry } from './proxies.js';

interface RenewerParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly folders: Folders;
  readonly delegations: Pick<DelegationService, 'events'>;
  readonly log: Logger;
}

/** A renewal is acted on at once. This is for writes that failed. */
const RETRY_MS = 30_000;
/** For a delegation that was deleted under its jobs, and made again. */
const LOOK_AGAIN_MS = 300_000;

/**
 * Brings renewed proxies to the jobs that the batch system has. What is left to do follows from the database alone, so
 * a server that starts after a crash carries on.
 */
export class Renewer {
  readonly #ticker: Ticker;
  readonly #queue = new FairQueue<string>((tag) => this.#deliver(tag), {
    inAll: 16,
    perOwner: 8,
    perTurn: 64,
  });
  /** Those whose jobs are to be looked at. */
  readonly #owners = new Set<string>();
  #lookAtAllAt = 0;
  #isStopped = false;

  constructor(private readonly parts: RenewerParts) {
    this.#ticker = new Ticker(
      RETRY_MS,
      () => throughTurns(this.#look()),
      (error) => parts.log.warn({ reason: messageOf(error) }, 'renewed proxies could not be looked for'),
    );
    parts.delegations.events.on('renewed', (owner) => {
      this.#owners.add(owner);
      this.#ticker.hurry();
    });
  }

  start(): void {
    void this.#ticker.start();
  }

  stop(): void {
    this.#isStopped = true;
    this.#ticker.stop();
  }

  *#look(): Generator<undefined> {
    const { store } = this.parts;
    if (Date.now() >= this.#lookAtAllAt) {
      this.#lookAtAllAt = Date.now() + LOOK_AGAIN_MS;
      for (const owner of store.delegations.owners()) this.#owners.add(owner);
    }
    for (const owner of [...this.#owners]) {
      this.#owners.delete(owner);
      const digests = new Map<string, string | undefined>();
      const isStale = ({ delegationId: id, digest }: AttemptProxy) => {
        if (!digests.has(id)) {
          const newest = store.delegations.get(owner, id);
          digests.set(id, newest && proxyOf(newest).digest);
        }
        return (digests.get(id) ?? digest) !== digest;
      };
      for (const attempts of store.liveAttemptsOf(owner)) {
        for (const { tag, proxy } of attempts) if (proxy && isStale(proxy)) this.#queue.add(owner, tag);
        yield;
      }
      yield;
    }
  }

  #dueFor(attempt: Attempt | undefined) {
    const { store } = this.parts;
    const job =
      attempt?.proxy && isInBatchSystem(attempt) && !attempt.result && store.jobs.bySeq(attempt.job);
    const delegation = job && job.endedAt === null && renewalOf(store, job, attempt);
    return delegation ? { job, attempt, delegation } : undefined;
  }

  async #deliver(tag: string): Promise<void> {
    const { store, folders, lifecycle, log } = this.parts;
    try {
      // It may be renewed again meanwhile.
      for (let due; !this.#isStopped && (due = this.#dueFor(store.attempts.byTag(tag)));) {
        const { job, attempt, delegation } = due;
        await folders.store(job, attemptPath(attempt, 'proxy'), [Buffer.from(delegation.proxy)]);
        await storeExpiry(folders, job, attempt, delegation);
        await lifecycle.proxyRenewed(tag, { ...proxyOf(delegation), isRenewed: true });
        await this.#tidy(job, tag);
      }
    } catch (error) {
      this.#lookAtAllAt = 0;
      log.warn({ attempt: tag, reason: messageOf(error) }, 'renewed proxy could not be stored');
    }
  }

  /** An attempt that has ended meanwhile must not be left with a key. */
  async #tidy(job: Job, tag: string): Promise<void> {
    const attempt = this.parts.store.attempts.byTag(tag);
    if (attempt && !isInBatchSystem(attempt)) await this.parts.folders.removeSecrets(job, attempt);
  }
}
