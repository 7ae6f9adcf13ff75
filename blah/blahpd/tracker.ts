// Clients ask after each job by itself. They are all answered from one poll, made only when the last is too old.
import { messageOf } from '../../base/errors.js';
import type { BatchEnd, BatchJob, BatchLive, BatchRef, Sought } from '../adapter.js';
import { isSubmittedBy } from '../ownership.js';
import { ATTEMPT_FILES } from '../wrapper/files.js';
import { parseReport } from '../wrapper/report.js';
import { PAYLOAD_FILES } from './payload.js';
import { type JobRecord, type Records, TAG } from './records.js';
import type { BatchSystem, Site } from './site.js';
import { finalStatus, IDLE, liveStatus, RUNNING, type Status } from './status.js';

/** A submit that was cut off, and that no client has repeated by now, is followed like any other job. */
const ORPHAN_SECONDS = 3600;
/** How long a history that cannot be read may delay the end of a job that has left no result. */
const PATIENCE_MS = 600_000;

interface Followed {
  readonly record: JobRecord;
  /** Its batch jobs in the last poll: two, if a submit was repeated. */
  listed: readonly BatchJob[];
  status?: Status;
  isSuspended?: boolean;
  goneSince?: number;
}

export class Tracker {
  readonly #followed = new Map<string, Followed>();
  #poll?: Promise<void>;
  /** By `performance.now`, and infinite during a poll. */
  #freshUntil = 0;

  constructor(
    private readonly site: Site,
    private readonly system: BatchSystem,
    private readonly records: Records,
  ) {}

  /** A failed poll changes nothing. It is no failure of this request either, or HTCondor would hold the job. */
  async status(tag: string): Promise<Status> {
    await this.#refresh();
    const known = (await this.records.get(tag))?.final ?? this.#followed.get(tag)?.status;
    return known ?? { JobStatus: (await this.records.claim(tag)) === undefined ? IDLE : RUNNING };
  }

  /** The job's live batch jobs, or else the one that its record names. */
  async refsOf(record: JobRecord & { readonly batchId: string }): Promise<BatchRef[]> {
    await this.#refresh();
    const live = this.#followed.get(record.tag)?.listed.filter(({ state }) => state !== 'ended') ?? [];
    return live.length > 0 ? live : [{ ...this.#soughtOf(record), batchId: record.batchId }];
  }

  /** The next request waits for a poll that begins after this. */
  async outdate(): Promise<void> {
    await this.#poll;
    if (this.#freshUntil !== Infinity) this.#freshUntil = 0;
  }

  #refresh(): Promise<void> | undefined {
    if (performance.now() < this.#freshUntil) return this.#poll;
    this.#freshUntil = Infinity;
    this.#poll = this.#pollAll()
      .catch((error: unknown) => this.site.warn(`the poll failed: ${messageOf(error)}`))
      .finally(() => (this.#freshUntil = performance.now() + this.system.options.pollSeconds * 1000));
    return this.#poll;
  }

  #soughtOf({ tag, batchId, submitTime }: JobRecord): Sought {
    return { tag, batchId, submitTime, account: this.site.account };
  }

  /** The records may be another process's, or those of an earlier one. */
  async #load(): Promise<void> {
    const tags = new Set(await this.records.openTags());
    for (const tag of this.#followed.keys()) if (!tags.has(tag)) this.#followed.delete(tag);
    for (const tag of tags) {
      const known = this.#followed.get(tag);
      if (known?.record.batchId !== undefined) continue;
      const record = await this.records.get(tag).catch(this.#warner(tag));
      if (!record || record.final) continue;
      if (record.batchId !== undefined || Date.now() / 1000 - record.submitTime > ORPHAN_SECONDS)
        this.#followed.set(tag, { listed: [], ...known, record });
    }
  }

  async #pollAll(): Promise<void> {
    await this.#load();
    const all = [...this.#followed.values()];
    if (all.length === 0) return;
    const polled = await this.system.adapter.poll(all.map(({ record }) => this.#soughtOf(record)));
    const found = await this.#withoutOthers(polled);
    for (const job of all) job.listed = [];
    for (const each of found) {
      const job = this.#followed.get(each.tag);
      if (job) job.listed = [...job.listed, each];
    }

    const history = await this.#historyOf(all.filter(({ listed }) => listed.length === 0));
    for (const job of all) {
      const live = job.listed.filter((each) => each.state !== 'ended');
      const foremost = live.find(({ state }) => state !== 'queued') ?? live[0];
      await (foremost ? this.#live(job, foremost) : this.#over(job, history)).catch(
        this.#warner(job.record.tag),
      );
    }
  }

  /** After a crash, a batch system may give a job's id to the account's next, which then looks like the first renamed. */
  async #withoutOthers<Job extends BatchRef>(jobs: readonly Job[]): Promise<Job[]> {
    const kept: Job[] = [];
    for (const job of jobs) {
      const { renamedTo = '' } = job;
      const named = TAG.test(renamedTo)
        ? await this.records.get(renamedTo).catch(this.#warner(renamedTo))
        : undefined;
      if (!named || !isSubmittedBy(this.#soughtOf(named), job)) kept.push(job);
    }
    return kept;
  }

  async #live(job: Followed, found: BatchRef & BatchLive): Promise<void> {
    job.status = liveStatus(found) ?? job.status;
    job.goneSince = undefined;
    if (job.isSuspended && found.state === 'running') await this.system.adapter.wake?.(found);
    if (found.state !== 'unknown') job.isSuspended = found.state === 'suspended';
  }

  /** By tag, or nothing if the history cannot be read. */
  async #historyOf(missing: readonly Followed[]): Promise<Map<string, BatchEnd> | undefined> {
    const refs = missing.flatMap(({ record }) =>
      record.batchId === undefined ? [] : { ...this.#soughtOf(record), batchId: record.batchId },
    );
    try {
      const ends = refs.length === 0 ? [] : await this.system.adapter.history(refs);
      return new Map((await this.#withoutOthers(ends ?? [])).map((end) => [end.tag, end]));
    } catch (error) {
      this.site.warn(`the history could not be read: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** The batch system shows the job as ended, or not at all. */
  async #over(job: Followed, history: ReadonlyMap<string, BatchEnd> | undefined): Promise<void> {
    const { tag } = job.record;
    const report = parseReport((await this.records.readFile(tag, ATTEMPT_FILES.result)) ?? '');
    const result = report?.outcome === 'started' ? undefined : report;
    const ends = job.listed.filter((each) => each.state === 'ended');
    const winner = await this.records.claim(tag);
    const end = ends.find(({ batchId }) => batchId === winner) ?? ends[0] ?? history?.get(tag);

    // A wrapper that ended by itself has written a result, which NFS may show late.
    const graceMs = Math.max(this.system.options.lostAfterSeconds * 1000, (end ?? history) ? 0 : PATIENCE_MS);
    const mayFollow = !result && (end?.cause ?? 'exited') === 'exited';
    if (mayFollow && Date.now() - (job.goneSince ??= Date.now()) < graceMs) return;

    // It may have been cancelled during this poll.
    if ((await this.records.get(tag))?.final) return;
    await this.records.claim(tag, 'nobody');
    const problem = (await this.records.readFile(tag, PAYLOAD_FILES.problem))?.trim();
    await this.records.save({ ...job.record, final: finalStatus(end, result, problem) });
  }

  #warner(tag: string): (error: unknown) => void {
    return (error) => this.site.warn(`job ${tag} could not be followed: ${messageOf(error)}`);
  }
}
