import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { codeOf, messageOf } from '../../base/errors.js';
import type { Adapter } from '../../blah/adapter.js';
import type { SiteControl } from '../../blah/site.js';
import { callbackFile } from '../../blah/wrapper/files.js';
import type { DelegationService } from '../delegation-service.js';
import { type Attempt, tagOf } from '../store/attempts.js';
import type { Description, Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { borrowInputs } from '../workflows/inputs.js';
import { FairQueue } from './fair-queue.js';
import { Floods } from './floods.js';
import { attemptPath, type Folders, orAbsent } from './folders.js';
import { Gathering } from './gathering.js';
import type { Launches } from './launches.js';
import type { Lifecycle } from './lifecycle.js';
import { expiryFile, proxyOf, renewalOf } from './proxies.js';
import type { RestoredJobs } from './restored.js';

interface SubmitterParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly adapter: Adapter;
  readonly folders: Folders;
  readonly delegations: DelegationService;
  readonly launches: Launches;
  readonly siteControl: SiteControl;
  readonly restored: RestoredJobs;
  readonly log: Logger;
  readonly commandTimeoutMs: number;
  readonly settleMs: number;
}

/** So many of one user's jobs are under way at once. */
const GROUP = 8;
const GATHERING_MS = 100;
/** Of a flood, twenty jobs a second are handed on. */
const FLOOD_REST_MS = (1000 * GROUP) / 20;

/** Hands started jobs to the batch system: prepare the folder, record the intent, submit, record the id. */
export class Submitter {
  readonly #floods = new Floods();
  readonly #queue = new FairQueue<number>((seq) => this.#run(seq), {
    inAll: 2 * GROUP,
    perOwner: GROUP,
    perTurn: GROUP,
  });
  /** The jobs of a burst keep in step, and so share their commits and their messages to the worker. */
  readonly #inStep = new Gathering(GROUP, GATHERING_MS);
  readonly #underWay = new Set<Promise<void>>();
  readonly #instance: string;
  #isStopped = false;

  constructor(private readonly parts: SubmitterParts) {
    this.#instance = parts.store.meta('instance');
  }

  /** Takes up the jobs that an earlier server had not got to. Those that it was submitting are the tracker's. */
  start(): void {
    const takeUp = async () => {
      for (const jobs of this.parts.store.jobs.awaitingSubmit()) {
        for (const job of jobs) this.enqueue(job);
        await nextTurn();
        if (this.#isStopped) return;
      }
    };
    void takeUp();
  }

  /** Begins no more submits, and resolves when those under way are on record. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all(this.#underWay);
  }

  /** For a job that has an open attempt, this repeats the submit: only the tracker knows when that is safe. */
  enqueue(job: Pick<Job, 'owner' | 'seq'>): void {
    this.#floods.add(job.owner);
    this.#queue.add(job.owner, job.seq);
  }

  has(seq: number): boolean {
    return this.#queue.has(seq);
  }

  #run(seq: number): Promise<void> {
    const submit = this.#submit(seq).finally(() => this.#underWay.delete(submit));
    this.#underWay.add(submit);
    return submit;
  }

  async #submit(seq: number): Promise<void> {
    const { store, lifecycle, log, settleMs } = this.parts;
    if (this.#floods.has(store.jobs.bySeq(seq)?.owner ?? '')) await sleep(FLOOD_REST_MS);
    const job = this.#isStopped ? undefined : store.jobs.bySeq(seq);
    if (job?.state !== 'PENDING') return;
    const hasFollowers = this.#queue.isAnyWaiting(job.owner);
    try {
      const search = this.parts.restored.lookFor(job);
      if (search) {
        await search;
        return;
      }
      const description = store.jobs.description(job);
      const open = store.attempts.openOf(job);
      const attempt = open ? { ...open, repeatedAt: Date.now() } : await this.#prepare(job, description);
      // The first of a burst begin before the others have been queued.
      await this.#send(job, description, attempt, hasFollowers || this.#queue.isAnyWaiting(job.owner));
    } catch (error) {
      if (this.#isStopped) return;
      log.warn({ job: job.id, err: error }, 'job could not be prepared');
      const isPassing = ['unavailable', 'no-space'].includes(codeOf(error) ?? '');
      // With an intent on record, the tracker finds out what became of it.
      if (store.attempts.openOf(job)) return;
      await lifecycle
        .notSubmitted(job, isPassing ? 'PENDING' : 'ABORTED', messageOf(error))
        .catch(() => undefined);
      setTimeout(() => this.enqueue(job), settleMs).unref();
    }
  }

  async #prepare(job: Job, { spec, resources, fqan, delegationId, borrowed }: Description): Promise<Attempt> {
    const { store, folders, delegations, launches, siteControl } = this.parts;
    const last = store.attempts.latestOf(job);
    const number = (last?.number ?? 0) + 1;
    const tag = tagOf(this.#instance, job.seq, number);
    const { id, queue, account, dn } = job;
    const site = await siteControl.additionsFor({
      id,
      name: spec.name,
      attempt: number,
      queue,
      account,
      dn,
      vo: job.vo ?? undefined,
      fqan,
      resources,
      ceRequirements: spec.ceRequirements,
    });
    const leftOutput = last && (await folders.list(job, attemptPath(last, 'output'))).length > 0;
    const earlier = leftOutput ? last.number : last?.earlier;
    const delegation = delegationId === undefined ? undefined : delegations.get(job.owner, delegationId);
    if (borrowed?.length) await borrowInputs(this.parts, job, borrowed);
    const callback = callbackFile(launches.secretOf(tag));
    const proxyFiles = delegation && { proxy: delegation.proxy, expiry: expiryFile(delegation) };
    await folders.prepareAttempt(job, { number }, { callback, ...proxyFiles });
    const now = Date.now();
    return {
      job: job.seq,
      number,
      tag,
      account,
      phase: 'submitting',
      site,
      proxy: delegation && proxyOf(delegation),
      earlier,
      intendedAt: now,
      settledAt: now,
    };
  }

  async #send(job: Job, description: Description, attempt: Attempt, isInBurst: boolean): Promise<void> {
    const { store, lifecycle, adapter, launches, folders, log, commandTimeoutMs, settleMs } = this.parts;
    const launch = await launches.of(job, description, attempt, isInBurst);
    if (isInBurst) await this.#inStep.join();
    // Should this server die now, its worker kills the command when the time-out is over.
    const intent = { ...attempt, settledAt: Date.now() + commandTimeoutMs + settleMs };
    if (!(await lifecycle.intend(job, intent).catch(orAbsent))) {
      // The job has been cancelled meanwhile, and perhaps purged.
      if (store.jobs.bySeq(job.seq)?.purged ?? true) await folders.remove(job);
      else if (attempt.repeatedAt === undefined) await folders.removeSecrets(job, attempt);
      return;
    }
    // The renewer could not see this attempt while it was being prepared.
    if (renewalOf(store, job, attempt)) this.parts.delegations.events.emit('renewed', job.owner);

    let batchId;
    try {
      batchId = await adapter.submit(launch, job.account);
    } catch (error) {
      if (this.#isStopped && codeOf(error) !== 'unsatisfiable') return;
      log.warn({ job: job.id, reason: messageOf(error) }, 'submit failed');
      // Taking the claim makes sure that nothing can run after the job is said to have failed.
      const isRefused =
        codeOf(error) === 'unsatisfiable' && (await folders.claim(job, attempt, 'nobody')) === 'nobody';
      if (!isRefused)
        return lifecycle.uncertain(
          attempt.tag,
          `the submit will be repeated: ${messageOf(error)}`,
          Date.now() + settleMs,
        );
      await folders.removeSecrets(job, attempt);
      return lifecycle.abandon(attempt.tag, `the batch system refused the job: ${messageOf(error)}`);
    }
    if (isInBurst) await this.#inStep.join();
    await lifecycle.submitted(attempt.tag, batchId);
  }
}
