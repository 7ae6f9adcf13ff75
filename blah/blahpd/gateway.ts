// What a client can ask. A job's id is `TYPE/TAG/BATCH-ID`, which is all that a later process needs to find it.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import { DAY_MS } from '../../base/units.js';
import type { BatchType } from '../types.js';
import { ATTEMPT_FILES } from '../wrapper/files.js';
import { refuse } from './ad.js';
import { Records, TAG } from './records.js';
import type { BatchSystem, Site } from './site.js';
import { REMOVED, type Status } from './status.js';
import { readSubmission } from './submission.js';
import { Submitter } from './submitter.js';
import { Tracker } from './tracker.js';

const JOB_ID = /^([a-z]+)\/(\w+)\/(.{1,100})$/;
const PURGE_MS = DAY_MS;

interface BackEnd extends BatchSystem {
  readonly records: Records;
  readonly submitter: Submitter;
  readonly tracker: Tracker;
}

export class Gateway {
  readonly #backEnds = new Map<BatchType, Promise<BackEnd>>();

  constructor(private readonly site: Site) {}

  async ping(gridType: string): Promise<void> {
    await (await this.#backEnd(gridType)).offers();
  }

  async submit(ad: string): Promise<string> {
    const submission = readSubmission(ad, this.site.home);
    const { submitter, options } = await this.#backEnd(submission.gridType);
    const { tag, batchId } = await submitter.submit(submission);
    const id = `${options.type}/${tag}/${batchId}`;
    if (submission.ignored.length > 0)
      this.site.warn(`job ${id}: ignored ${submission.ignored.join(', ').slice(0, 1000)}`);
    return id;
  }

  async status(id: string): Promise<Status> {
    const { record, tracker } = await this.#job(id);
    return { BatchJobId: record.batchId, ...(record.final ?? (await tracker.status(record.tag))) };
  }

  /** HTCondor forgets a removed job even if this fails, so it waits for a batch system that is away. */
  async cancel(id: string): Promise<void> {
    const { record, records, tracker, adapter, options } = await this.#job(id);
    const deadline = Date.now() + options.lostAfterSeconds * 1000;
    await records.claim(record.tag, 'nobody');
    while (true) {
      const refs = record.final ? [] : await tracker.refsOf(record);
      if ((await records.get(record.tag))?.final) return;
      try {
        for (const ref of refs) await adapter.cancel(ref);
        await records.save({ ...record, final: { JobStatus: REMOVED } });
        return;
      } catch (error) {
        if (codeOf(error) !== 'unavailable' || Date.now() > deadline) throw error;
        await sleep(options.pollSeconds * 1000);
      }
    }
  }

  async control(id: string, action: 'suspend' | 'resume'): Promise<void> {
    const { record, tracker, adapter } = await this.#job(id);
    if (record.final) throw new CremaError('conflict', `job ${id} has ended`);
    for (const ref of await tracker.refsOf(record)) await adapter[action](ref);
    await tracker.outdate();
  }

  /** A job that has just ended needs no proxy, and HTCondor would hold it for a failure. */
  async refreshProxy(id: string, file: string): Promise<void> {
    const { record, records } = await this.#job(id);
    if (record.final) return;
    if (record.dn === undefined) refuse(`job ${id} was submitted with no proxy`);
    const { text, dn } = this.site.readProxy(file);
    if (dn !== record.dn) refuse(`${file} is a proxy of ${dn}, and the job's is of ${record.dn}`);
    await records.writeFile(record.tag, ATTEMPT_FILES.proxy, text);
    if ((await records.get(record.tag))?.final) await records.removeFile(record.tag, ATTEMPT_FILES.proxy);
  }

  async #job(id: string) {
    const [, type, tag = '', batchId] = JOB_ID.exec(id) ?? [];
    if (type === undefined || !TAG.test(tag) || batchId === undefined)
      refuse(`${JSON.stringify(id.slice(0, 200))} is not a job id of crema-blahpd`);
    const backEnd = await this.#backEnd(type);
    const record = await backEnd.records.get(tag);
    if (record?.batchId !== batchId)
      throw new CremaError('not-found', `job ${id} is not in ${backEnd.records.root}; has it been purged?`);
    await backEnd.records.heard(tag);
    return { ...backEnd, record: { ...record, batchId } };
  }

  #backEnd(gridType: string): Promise<BackEnd> {
    const type = this.site.typeOf(gridType);
    const backEnd = this.#backEnds.get(type) ?? this.#open(type);
    this.#backEnds.set(type, backEnd);
    backEnd.catch(() => this.#backEnds.delete(type));
    return backEnd;
  }

  async #open(type: BatchType): Promise<BackEnd> {
    const { site } = this;
    const records = await Records.open(join(site.folder, type));
    const system = await site.open(type, records.root);
    const purge = () =>
      void records.purge().catch((error: unknown) => site.warn(`the purge failed: ${messageOf(error)}`));
    purge();
    setInterval(purge, PURGE_MS).unref();
    const parts = [site, system, records] as const;
    return { ...system, records, submitter: new Submitter(...parts), tracker: new Tracker(...parts) };
  }
}
