import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { throughTurns } from '../../base/turns.js';
import { DAY_MS } from '../../base/units.js';
import type { Adapter, BatchEnd, BatchJob, BatchLive, BatchRef } from '../../blah/adapter.js';
import { isBatchId } from '../../blah/wrapper/report.js';
import { type Attempt, isInBatchSystem, type Outline, reporterOf, soughtOf } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { Ticker } from '../ticker.js';
import { FairQueue } from './fair-queue.js';
import type { Folders } from './folders.js';
import type { Lifecycle } from './lifecycle.js';
import { isAnothers, isNews, type Sighting, sightingsOf } from './listing.js';
import { expiryOf, wasRenewed } from './proxies.js';
import type { RestoredJobs } from './restored.js';
import type { Sealer } from './sealer.js';
import { isFinal } from './states.js';
import type { Submitter } from './submitter.js';
import { readWrapperLog } from './wrapper-log.js';

interface TrackerParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly adapter: Adapter;
  readonly folders: Folders;
  readonly submitter: Submitter;
  readonly restored: RestoredJobs;
  readonly sealer: Sealer;
  readonly log: Logger;
  readonly nodes: { readonly sharedFileSystem: boolean };
  readonly pollMs: number;
  readonly lostAfterMs: number;
  /** How long a history that cannot be read, or a folder that cannot, may delay the end of a job. */
  readonly patienceMs: number;
}

/** A payload can say that it has ended and run on. This long after, its batch job is cancelled. */
const OVERSTAY_MS = 60_000;
/** A cancelled job that is still listed as live after this long is cancelled again. */
const CANCEL_AGAIN_MS = 3000;
/** While jobs end, or start without reporting, polls come sooner: the fewer jobs are left to list, the sooner. */
const BUSY_POLL = { msPerJob: 10, maxMs: 1000 };
const GIVE_UP_SUBMIT_MS = DAY_MS;
/** An attempt that waits this long for its folder or a command no longer keeps the next one waiting. */
const MAKE_WAY_MS = 2000;

interface Followed {
  readonly attempt: Attempt;
  readonly job: Job;
}

/** Final records by {@link keyOf}, or `undefined` if the history cannot be read. */
type History = Promise<Map<string, BatchEnd> | undefined>;

const keyOf = ({ tag, batchId = '' }: Pick<Attempt, 'tag' | 'batchId'>): string => `${tag} ${batchId}`;

const isLive = ({ listed }: Sighting): boolean => listed.some(({ state }) => state !== 'ended');

const hasBatchId = (outline: Outline): outline is Outline & BatchRef => outline.batchId !== undefined;

/** Follows attempts through the batch system, with one poll for all of them. A failed poll changes nothing. */
export class Tracker {
  readonly ticker: Ticker;
  /** Attempts that wait for their folder or a command. The poll does not, so a hung mount cannot stop it. */
  readonly #inHand = new Set<string>();
  /** Those that are gone need their folders, and so their accounts' workers. The live ones never queue behind them. */
  readonly #liveOnes = new FairQueue(this.#takeUp.bind(this), { inAll: 128, perOwner: 32 });
  readonly #goneOnes = new FairQueue(this.#takeUp.bind(this), { inAll: 48, perOwner: 16, perTurn: 16 });
  /** By {@link keyOf}. A request and a poll share one, or the payload could get a second TERM as it checkpoints. */
  readonly #cancels = new Map<string, Promise<void>>();
  #busyPollMs = 0;

  constructor(private readonly parts: TrackerParts) {
    this.ticker = new Ticker(
      () => parts.pollMs,
      () => this.#poll(),
      (error) => parts.log.warn({ reason: messageOf(error) }, 'poll failed'),
    );
  }

  /** Stops a batch job whose cancellation is on record. If this fails, the next poll tries again. */
  cancel(job: Job, ref: BatchRef): Promise<void> {
    const key = keyOf(ref);
    const cancel = this.#cancels.get(key) ?? this.#cancel(job, ref).finally(() => this.#cancels.delete(key));
    this.#cancels.set(key, cancel);
    return cancel;
  }

  async #cancel(job: Job, ref: BatchRef): Promise<void> {
    const { store, adapter, lifecycle, folders } = this.parts;
    const attempt = store.attempts.byTag(ref.tag);
    // A twin that no poll has shown yet must not start instead. A hung folder must not hold the cancel up.
    if (attempt && attempt.startedAt === undefined)
      folders.claim(job, attempt, 'nobody').catch(() => undefined);
    await adapter.cancel(ref);
    await lifecycle.cancelled(ref.tag);
    this.ticker.hurry();
  }

  /** The batch system is about to let go of the job. If that has ended already, only its usage record waits. */
  expectEnd({ state }: Job): void {
    this.ticker.hurry(isFinal(state) ? this.#busyPollMs : 0);
  }

  async #poll(): Promise<void> {
    const { store, adapter, submitter } = this.parts;
    const outlines: Outline[] = [];
    await throughTurns(store.attempts.outlines(), (outline) => {
      if (!submitter.has(outline.job) && !this.#inHand.has(outline.tag)) outlines.push(outline);
    });
    if (outlines.length === 0) return;

    const sightings = await sightingsOf(store, adapter, outlines);
    const left = outlines.length - sightings.filter((sighting) => !isLive(sighting)).length;
    this.#busyPollMs = Math.min(left * BUSY_POLL.msPerJob, BUSY_POLL.maxMs);
    const history = this.#historyOf(
      sightings.flatMap(({ outline, listed }) => (listed.length === 0 && hasBatchId(outline) ? outline : [])),
    );
    await throughTurns(sightings, (sighting) => {
      const { outline } = sighting;
      this.#inHand.add(outline.tag);
      const line = isLive(sighting) ? this.#liveOnes : this.#goneOnes;
      line.add(outline.owner, { ...sighting, history });
    });
  }

  /** Resolves when the attempt has been dealt with, or has been in the way of others for long enough. */
  #takeUp(item: Sighting & { history: History }): Promise<void> {
    const { tag } = item.outline;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAKE_WAY_MS).unref();
      void this.#follow(item, item.history)
        .catch((error: unknown) =>
          this.parts.log.warn({ attempt: tag, reason: messageOf(error) }, 'job could not be followed'),
        )
        .finally(() => {
          this.#inHand.delete(tag);
          clearTimeout(timer);
          resolve();
        });
    });
  }

  async #historyOf(missing: readonly BatchRef[]): History {
    try {
      const records = missing.length === 0 ? [] : await this.parts.adapter.history(missing);
      const byKey = new Map<string, BatchEnd>();
      await throughTurns(records ?? [], (record) => {
        if (!isAnothers(this.parts.store, record)) byKey.set(keyOf(record), record);
      });
      return byKey;
    } catch (error) {
      this.parts.log.warn({ reason: messageOf(error) }, 'history could not be read');
      return undefined;
    }
  }

  async #follow({ outline, listed }: Sighting, history: History): Promise<void> {
    const { store } = this.parts;
    const [attempt, job] = [store.attempts.byTag(outline.tag), store.jobs.bySeq(outline.job)];
    // What the poll showed says nothing of a batch id that was learnt after it began.
    if (!attempt || !job || !isInBatchSystem(attempt) || attempt.batchId !== outline.batchId) return;
    const batchId = await this.#winnerOf({ attempt, job }, listed);
    if (batchId === undefined) return this.#unconfirmed({ attempt, job });
    if (batchId !== attempt.batchId) await this.parts.lifecycle.submitted(attempt.tag, batchId, true);
    // Another twin has reported meanwhile.
    if (attempt.repeatedAt !== undefined && store.attempts.byTag(attempt.tag)?.batchId !== batchId) return;

    const followed = { attempt: { ...attempt, batchId }, job };
    const found = listed.find((each) => each.batchId === batchId);
    if (found)
      return found.state === 'ended' ? this.#over(followed, found) : this.#live(followed, found, outline);
    const ref = { ...soughtOf(attempt), batchId };
    const records = await (listed.length === 0 && batchId === attempt.batchId
      ? history
      : this.#historyOf([ref]));
    return this.#over(followed, records?.get(keyOf(ref)), records === undefined);
  }

  /** A repeated submit can leave two batch jobs. The one that claims the attempt runs it; the others can go. */
  async #winnerOf({ job, attempt }: Followed, listed: readonly BatchJob[]): Promise<string | undefined> {
    const live = listed.filter(({ state }) => state !== 'ended');
    const isPlain = listed.every(({ batchId }) => batchId === (attempt.batchId ?? listed[0]?.batchId));
    // The loser ends at once, and may be all that is left to see.
    if (isPlain && (attempt.repeatedAt === undefined || live.length > 0))
      return attempt.batchId ?? listed[0]?.batchId;

    const claim = reporterOf(attempt) ?? (await this.parts.folders.claim(job, attempt));
    const winner = claim !== undefined && isBatchId(claim) ? claim : undefined;
    const likely = live.find(({ batchId }) => batchId === attempt.batchId) ?? live[0];
    const chosen = winner ?? likely?.batchId ?? attempt.batchId ?? listed[0]?.batchId;
    if (winner !== undefined || job.cancelRequested) {
      for (const twin of live.filter(({ batchId }) => batchId !== chosen))
        await this.parts.adapter.cancel(twin);
    }
    return chosen;
  }

  async #live({ job, attempt }: Followed, found: BatchRef & BatchLive, before: Outline): Promise<void> {
    // A command or a report has overtaken the poll.
    if (job.state !== before.state) return;
    if (!isFinal(job.state) && job.cancelRequested) return this.cancel(job, found);
    if (found.state === 'queued' && (await this.#withdrawExpired({ job, attempt }, found))) return;
    // A batch job that is on its way out is not listed as live for long, or not in a state that we know.
    const isMissed = (job.cancelRequested || job.state === 'ABORTED') && found.state !== 'unknown';
    if (job.endedAt !== null && Date.now() - job.endedAt > (isMissed ? CANCEL_AGAIN_MS : OVERSTAY_MS))
      return this.parts.adapter.cancel(found);
    if (job.endedAt !== null || attempt.result) this.expectEnd(job);

    if (attempt.startedAt === undefined && found.state === 'running') this.ticker.hurry(this.#busyPollMs);
    if (job.state === 'HELD' && attempt.startedAt !== undefined && found.state === 'running')
      await this.parts.adapter.wake?.(found);
    if (attempt.goneSince !== undefined || isNews(before, found))
      await this.parts.lifecycle.observed(attempt.tag, found, job.state);
  }

  /** A job that waits with an expired proxy leaves the queue. If it has started after all, its wrapper fails it. */
  async #withdrawExpired({ job, attempt }: Followed, ref: BatchRef): Promise<boolean> {
    const { store, folders, lifecycle, adapter } = this.parts;
    const isWaiting = !isFinal(job.state) && attempt.startedAt === undefined;
    const reason = isWaiting ? expiryOf(store, job, attempt) : undefined;
    if (reason === undefined || (await folders.claim(job, attempt, 'nobody')) !== 'nobody') return false;
    await lifecycle.withdraw(attempt.tag, reason);
    await adapter.cancel(ref);
    this.ticker.hurry();
    return true;
  }

  /** The batch system shows the attempt as ended, or not at all. */
  async #over({ job, attempt }: Followed, end: BatchEnd | undefined, historyFailed = false): Promise<void> {
    const { store, lifecycle, folders, sealer, submitter, lostAfterMs, patienceMs } = this.parts;
    let graceMs = historyFailed ? patienceMs : 0;
    // A wrapper that ended by itself has written a result, which NFS may show late.
    // One that was cancelled before it started leaves neither a result nor, in some batch systems, a record.
    const neverRan = (job.cancelRequested || job.state === 'ABORTED') && attempt.startedAt === undefined;
    if (!neverRan && (end === undefined || end.cause === 'exited' || end.isEarly))
      graceMs = Math.max(graceMs, lostAfterMs);
    const result =
      attempt.result ??
      (await folders.result(job, attempt).catch(() => void (graceMs = Math.max(graceMs, patienceMs))));

    if (!result && (await this.#waitsOut(graceMs, attempt))) return;
    // With its claim taken, an attempt cannot start after it has been given up, even if this server dies now.
    const claim = result ? undefined : await folders.claim(job, attempt, 'nobody').catch(() => null);
    if (claim === null && (await this.#waitsOut(patienceMs, attempt))) return;
    // A twin has just claimed it, and the next poll takes that one up.
    if (attempt.repeatedAt !== undefined && isBatchId(claim ?? '') && claim !== attempt.batchId) return;
    await lifecycle.ended(attempt.tag, end, result, {
      sampled: await readWrapperLog(this.parts, job, attempt),
      // A job can run and be lost, all while the CE is away. Then only its claim tells that it ran.
      wasClaimed: !end?.usage && isBatchId(claim ?? ''),
    });
    sealer.ticker.hurry();
    if (result && !attempt.result) this.ticker.hurry(this.#busyPollMs);
    if (store.jobs.bySeq(job.seq)?.state === 'PENDING') submitter.enqueue(job);
    if (!result) await this.#disarm({ job, attempt });
    // A renewed proxy may have arrived just after the wrapper removed the old one.
    else if (!this.parts.nodes.sharedFileSystem || wasRenewed(store, job, attempt))
      await folders.removeSecrets(job, attempt);
  }

  /** Whether the attempt has been gone for less than this long. The first time, it notes since when. */
  async #waitsOut(graceMs: number, { tag, goneSince }: Attempt): Promise<boolean> {
    if (Date.now() - (goneSince ?? Date.now()) >= graceMs) return false;
    if (goneSince === undefined) await this.parts.lifecycle.gone(tag);
    return true;
  }

  /** A submit was begun, gave no id, and is not in the queue. */
  async #unconfirmed({ job, attempt }: Followed): Promise<void> {
    const { lifecycle, adapter, folders, submitter } = this.parts;
    const giveUp = job.cancelRequested || Date.now() - attempt.intendedAt > GIVE_UP_SUBMIT_MS;
    if (Date.now() < attempt.settledAt) return;
    const search = job.cancelRequested ? undefined : this.parts.restored.lookFor(job);
    if (search) return search;

    const batchId =
      (await adapter.findByTag(soughtOf(attempt)))[0] ??
      (await folders.claim(job, attempt, giveUp ? 'nobody' : undefined));
    if (batchId !== undefined && isBatchId(batchId)) return lifecycle.submitted(attempt.tag, batchId);
    if (!giveUp && batchId === undefined) {
      submitter.enqueue(job);
      return;
    }
    await lifecycle.abandon(
      attempt.tag,
      `the batch system did not take the job (${job.reason ?? 'it was refused'})`,
    );
    await this.#disarm({ job, attempt });
  }

  /** Leaves an attempt that is over with no way to start after all, and with no secrets on disk. */
  async #disarm({ job, attempt }: Followed): Promise<void> {
    await this.parts.folders.claim(job, attempt, 'nobody');
    await this.parts.folders.removeSecrets(job, attempt);
  }
}
