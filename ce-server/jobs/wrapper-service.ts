import { createHash, timingSafeEqual } from 'node:crypto';
import { join } from 'node:path';
import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import { formatBytes } from '../../base/units.js';
import { isBatchId, parseReport } from '../../blah/wrapper/report.js';
import { MAX_PEM_BYTES } from '../../security/credential.js';
import type { DiskSpace } from '../disk-space.js';
import { type Attempt, isInBatchSystem } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { attemptPath, checkSandboxName, type Folders, INPUTS, type OpenFile } from './folders.js';
import type { Launches } from './launches.js';
import type { Lifecycle } from './lifecycle.js';
import { expiryOf, newestProxy } from './proxies.js';
import type { Tracker } from './tracker.js';
import { readWrapperLog } from './wrapper-log.js';

interface WrapperServiceParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly launches: Launches;
  readonly folders: Folders;
  readonly tracker: Tracker;
  readonly space: DiskSpace;
  readonly quotaBytes: number;
}

/** Who holds the secret of an attempt that has not ended. */
export interface Wrapper {
  readonly job: Job;
  readonly attempt: Attempt;
}

const MAX_PROXY_PAUSE_SECONDS = 300;
const MAX_OUTPUT_FILES = 10_000;
/** A tally that has not been used for this long is dropped, and read from the folder if it is needed again. */
const TALLY_MS = 60_000;

/** The sizes of an attempt's output files, those that are still arriving included. */
interface Tally {
  readonly sizes: Map<string, number>;
  bytes: number;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** What a job's wrapper may ask of the CE. With no shared file system, this is its way to the attempt's folder. */
export class WrapperService {
  readonly #tallies = new Map<string, { readonly tally: Promise<Tally>; readonly expiry: NodeJS.Timeout }>();

  constructor(private readonly parts: WrapperServiceParts) {}

  admit(tag: string, secret: string): Wrapper {
    const { store, launches } = this.parts;
    const isRight = timingSafeEqual(digest(secret), digest(launches.secretOf(tag)));
    const attempt = isRight ? store.attempts.byTag(tag) : undefined;
    const job = attempt && isInBatchSystem(attempt) && !attempt.result && store.jobs.bySeq(attempt.job);
    if (job) return { job, attempt };
    throw new CremaError('unauthenticated', 'this is not the secret of a live job');
  }

  async report({ job, attempt }: Wrapper, text: string): Promise<void> {
    const report = parseReport(text);
    if (!report) throw new CremaError('invalid-input', "this is not a wrapper's report");
    const sampled = report.outcome === 'started' ? undefined : await readWrapperLog(this.parts, job, attempt);
    await this.parts.lifecycle.reported(attempt.tag, report, sampled);
    if (report.outcome !== 'started')
      this.parts.tracker.expectEnd(this.parts.store.jobs.bySeq(job.seq) ?? job);
  }

  /** The winner may ask again, since it may have lost the answer; but not once its payload has started. */
  async claim({ job, attempt }: Wrapper, batchId: string): Promise<void> {
    if (!isBatchId(batchId)) throw new CremaError('invalid-input', 'this is not a batch id');
    const isFree = !attempt.payloadStarted && !job.cancelRequested;
    if (isFree && (await this.parts.folders.claim(job, attempt, batchId)) === batchId) return;
    throw new CremaError('conflict', 'this attempt is not for this batch job to run');
  }

  /** The newest proxy, if the job has one, and when to ask again: ever sooner as its expiry nears. */
  async proxy({ job, attempt }: Wrapper): Promise<{ text: string; againSeconds: number } | undefined> {
    const { store, folders } = this.parts;
    if (!attempt.proxy) return undefined;
    const reason = attempt.payloadStarted ? undefined : expiryOf(store, job, attempt);
    if (reason !== undefined) throw new CremaError('conflict', reason);
    const newest = newestProxy(store, job, attempt);
    // A job keeps its proxy when the delegation is deleted.
    const text = newest?.proxy ?? (await folders.head(job, attemptPath(attempt, 'proxy'), MAX_PEM_BYTES));
    const seconds = Math.abs((newest ?? attempt.proxy).expiresAt - Date.now()) / 1000;
    return { text: text ?? '', againSeconds: Math.min(Math.ceil(seconds / 4) || 1, MAX_PROXY_PAUSE_SECONDS) };
  }

  /** A file of the input sandbox, or of an earlier attempt's output. */
  async open({ job, attempt }: Wrapper, kind: 'input' | 'earlier', name: string): Promise<OpenFile> {
    checkSandboxName(name);
    const folder = kind === 'input' ? INPUTS : attemptPath({ number: attempt.earlier ?? 0 }, 'output');
    const file = await this.parts.folders.open(job, join(folder, name));
    if (file) return file;
    throw new CremaError('not-found', `the CE has no such file for job ${job.id}`);
  }

  /** Replaces a file of the same name, so that an upload can be repeated. */
  async storeOutput(wrapper: Wrapper, name: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    const { job, attempt } = wrapper;
    checkSandboxName(name);
    const tally = await this.#tallyOf(wrapper);
    if (!tally.sizes.has(name) && tally.sizes.size >= MAX_OUTPUT_FILES)
      throw new CremaError(
        'too-large',
        `an output sandbox may have ${MAX_OUTPUT_FILES} files; pack them with tar`,
      );

    let received = 0;
    const metered = this.#metered(source, (bytes) => {
      this.#tallies.get(attempt.tag)?.expiry.refresh();
      received += bytes;
      tally.bytes += bytes;
      return tally.bytes - (tally.sizes.get(name) ?? 0);
    });
    try {
      await this.parts.folders.store(job, join(attemptPath(attempt, 'output'), name), metered);
      tally.bytes -= tally.sizes.get(name) ?? 0;
      tally.sizes.set(name, received);
    } catch (error) {
      tally.bytes -= received;
      throw error;
    }
  }

  /** Writes a part of a stream, which may overlap what is there but leave no gap. */
  async storeLog(
    { job, attempt }: Wrapper,
    stream: 'stdout' | 'stderr' | 'batch' | 'gpu',
    offset: number,
    source: AsyncIterable<Uint8Array>,
  ): Promise<void> {
    const { folders } = this.parts;
    const path = attemptPath(attempt, stream);
    const size = (await folders.open(job, path))?.size ?? 0;
    if (offset > size) throw new CremaError('conflict', `the CE has only ${size} bytes of ${stream}`);
    let end = offset;
    await folders.writeAt(
      job,
      path,
      offset,
      this.#metered(source, (bytes) => (end += bytes)),
    );
  }

  /** @param add Counts a chunk, and gives the bytes that are then charged to the quota. */
  async *#metered(source: AsyncIterable<Uint8Array>, add: (bytes: number) => number) {
    const { space, quotaBytes } = this.parts;
    for await (const chunk of source) {
      space.require();
      if (add(chunk.length) > quotaBytes)
        throw new CremaError('too-large', `it is over this site's quota of ${formatBytes(quotaBytes)}`);
      yield chunk;
    }
  }

  #tallyOf({ job, attempt }: Wrapper): Promise<Tally> {
    const known = this.#tallies.get(attempt.tag);
    if (known) {
      known.expiry.refresh();
      return known.tally;
    }
    const forget = () => this.#tallies.delete(attempt.tag);
    const tally = this.parts.folders.list(job, attemptPath(attempt, 'output')).then((files) => ({
      sizes: new Map(files.map(({ name, size }) => [name, size])),
      bytes: sum(files, ({ size }) => size),
    }));
    tally.catch(forget);
    this.#tallies.set(attempt.tag, { tally, expiry: setTimeout(forget, TALLY_MS).unref() });
    return tally;
  }
}
