import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ScheduledTask } from 'node-cron';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { DAY_MS, toSeconds } from '../../base/units.js';
import { onSchedule } from '../cron.js';
import type { Job } from '../store/jobs.js';
import type { StoredOutbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import { type Folders, orAbsent } from './folders.js';
import type { Lifecycle } from './lifecycle.js';

interface RetentionPolicy {
  readonly schedule: string;
  readonly jobDays: number;
  readonly unstartedDays: number;
  readonly usageDays: number;
}

/** Rows for one transaction, so that requests are answered in between. */
const CHUNK = 100;
const FOLDERS_AT_ONCE = 16;

/** Removes what was purged, and purges what has been kept for long enough. */
export class Retention {
  #task?: ScheduledTask;

  constructor(
    private readonly parts: { store: Store; lifecycle: Lifecycle; folders: Folders; log: Logger },
    private readonly policy: RetentionPolicy,
    /** Where usage is published. What it still owes is kept, however old. */
    private readonly outbox?: Pick<StoredOutbox, 'lastSettledSeq'>,
  ) {}

  start(): void {
    this.#task = onSchedule(this.policy.schedule, 'retention', () => this.#sweep(), this.parts.log);
  }

  async stop(): Promise<void> {
    await this.#task?.destroy();
  }

  /** When a job and its files will go, in Unix milliseconds; `null` while it is under way. */
  purgeTimeOf(job: Job): number | null {
    const { state, createdAt, endedAt } = this.parts.store.jobs.compoundOf(job) ?? job;
    if (state === 'REGISTERED') return createdAt + this.policy.unstartedDays * DAY_MS;
    return endedAt === null ? null : endedAt + this.policy.jobDays * DAY_MS;
  }

  /** Removes a purged job's folder, and its rows once its usage is sealed. What is left waits for a sweep. */
  async remove(job: Job): Promise<void> {
    const { store, folders, log } = this.parts;
    if (store.attempts.isRunningOn(job)) return;
    try {
      if (job.kind) await this.#removeNodes(job);
      await folders.remove(job);
      await store.db.write(() => store.attempts.areClosed(job) && store.jobs.remove(job));
    } catch (error) {
      log.warn({ job: job.id, reason: messageOf(error) }, 'job folder could not be removed');
    }
  }

  /** All are hidden first, which is quick. */
  async #removeNodes(parent: Job): Promise<void> {
    const { store, lifecycle } = this.parts;
    for (const jobs of store.jobs.childrenOf(parent, CHUNK))
      await Promise.all(
        jobs.filter(({ purged }) => !purged).map((job) => lifecycle.markPurged(job).catch(orAbsent)),
      );
    for (const jobs of store.jobs.childrenOf(parent, FOLDERS_AT_ONCE))
      await Promise.all(jobs.filter(({ purged }) => purged).map((job) => this.remove(job)));
  }

  async #sweep(): Promise<void> {
    const { store, lifecycle } = this.parts;
    const { jobDays, unstartedDays, usageDays } = this.policy;
    const now = Date.now();
    const ago = (days: number) => now - days * DAY_MS;

    for (let jobs; (jobs = store.jobs.expired(ago(jobDays), ago(unstartedDays), CHUNK)).length > 0;) {
      await Promise.all(jobs.map((job) => lifecycle.markPurged(job)));
    }
    // Account by account, so that one worker serves many jobs.
    for (const cohort of store.jobs.cohorts.withPurgedJobs()) {
      for (const jobs of store.jobs.purged(cohort, FOLDERS_AT_ONCE)) {
        await Promise.all(jobs.map((job) => this.remove(job)));
        await nextTurn();
      }
    }
    await store.db.write(() => store.jobs.tidy());
    // For a day, a user who comes late is told that it has expired, and can renew it.
    for (const owner of store.delegations.owners(ago(1))) await this.#removeDelegations(owner, ago(1));
    const removeUsage = () =>
      store.usage.removeEndedBefore(toSeconds(ago(usageDays)), CHUNK, this.outbox?.lastSettledSeq());
    while ((await store.db.write(removeUsage)) > 0);
  }

  /** One that a job in the batch system has can still be renewed, and stays. */
  async #removeDelegations(owner: string, expiredBefore: number): Promise<void> {
    const { store } = this.parts;
    const inUse = new Set<string>();
    for (const attempts of store.liveAttemptsOf(owner)) {
      for (const { proxy } of attempts) if (proxy) inUse.add(proxy.delegationId);
      await nextTurn();
    }
    await store.db.write(() => store.delegations.removeExpired(owner, expiredBefore, [...inUse]));
  }
}
