import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import { formatBytes } from '../../base/units.js';
import type { JobSpec } from '../../jdl/spec.js';
import { matchesWildcard } from '../../jdl/wildcard.js';
import type { Addresses } from '../addresses.js';
import type { DiskSpace } from '../disk-space.js';
import type { Caller } from '../gate.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { checkWanted, MAX_SHARED_FILES, missingUploads } from '../workflows/inputs.js';
import { listOutputs, nodeWithOutput } from '../workflows/outputs.js';
import { ownJob, visibleJob } from './access.js';
import { uploadsOf } from './admission.js';
import {
  attemptPath,
  checkSandboxName,
  type Folders,
  INPUTS,
  MAX_INPUT_FILES,
  type OpenFile,
} from './folders.js';
import { isFinal } from './states.js';

interface SandboxParts {
  readonly store: Store;
  readonly folders: Folders;
  readonly space: DiskSpace;
  readonly quotaBytes: number;
  readonly addresses: Addresses;
  /** A GridFTP server that serves the job folders too. */
  readonly gridftp?: { readonly port: number };
}

const FOLLOW_EVERY_MS = 250;
/** How long a request for output waits for a cancelled job to return it. */
const PATIENCE_MS = 45_000;

/** The files of jobs, streamed both ways. */
export class SandboxService {
  /** The bytes received so far by each upload in progress, by job and name. */
  readonly #uploading = new Map<number, Map<string, number>>();

  constructor(private readonly parts: SandboxParts) {}

  /** The two sandboxes, as URIs to which a file's name is added. That of the output changes with a new attempt. */
  urisOf(job: Job): { input: string; output: string } {
    const { store, folders, addresses, gridftp } = this.parts;
    if (!gridftp || job.kind) {
      const base = `${addresses.url}/api/v1/jobs/${job.id}`;
      return { input: `${base}/input`, output: `${base}/output` };
    }
    const uriOf = (path: string) =>
      `gsiftp://${addresses.hostname}:${gridftp.port}${path.split('/').map(encodeURIComponent).join('/')}`;
    const attempt = store.attempts.latestOf(job);
    const hasRun = attempt?.payloadStarted ?? attempt?.result;
    const number = (hasRun ? undefined : attempt?.earlier) ?? attempt?.number ?? 1;
    return {
      input: uriOf(folders.inputsOf(job)),
      output: uriOf(join(folders.of(job), attemptPath({ number }, 'output'))),
    };
  }

  /** GridFTP clients write into the input folder without making it. */
  async openToGridftp(job: Job): Promise<void> {
    if (this.#takesGridftp(job)) await this.parts.folders.makeInputs(job);
  }

  /** Counts what has come by GridFTP as uploaded, under the rules of an upload. Links are not files. */
  async adoptFromGridftp(job: Job): Promise<void> {
    if (!this.#takesGridftp(job)) return;
    const { store, folders } = this.parts;
    const known = store.jobs.uploads(job);
    const found = new Map((await folders.list(job, INPUTS)).map(({ name, size }) => [name, size]));
    const lost = [...known.keys()].find((name) => !found.has(name));
    if (lost !== undefined)
      throw new CremaError('conflict', `${lost} is no longer a plain file of job ${job.id}; upload it again`);
    this.#checkQuota(job, found);
    for (const name of found.keys()) if (!known.has(name)) this.#checkName(job, name);
    await store.db.write(() => {
      if (store.jobs.bySeq(job.seq)?.state !== 'REGISTERED') return;
      for (const [name, size] of found) store.jobs.addUpload(job, name, size);
    });
  }

  /** The names or patterns of InputSandbox for which no file has been uploaded. */
  missingInputs(job: Job, spec: JobSpec): string[] {
    if (job.kind) return missingUploads(this.parts.store, job);
    const uploaded = this.parts.store.jobs.uploads(job);
    const isThere = (pattern: string) =>
      uploaded.has(pattern) || [...uploaded.keys()].some((name) => matchesWildcard(pattern, name));
    return uploadsOf(spec).filter((name) => !isThere(name));
  }

  isUploading(job: Job): boolean {
    return this.#uploading.has(job.seq);
  }

  /** @param announcedBytes Lets a file that is too large be refused before it is sent. */
  async upload(
    caller: Caller,
    id: string,
    name: string,
    source: AsyncIterable<Uint8Array>,
    announcedBytes = 0,
  ): Promise<number> {
    const { store, folders, space } = this.parts;
    const job = ownJob(store, caller, id);
    const uploading = this.#uploading.get(job.seq) ?? new Map<string, number>();
    this.#checkName(job, name);
    if (uploading.has(name)) throw new CremaError('conflict', `${name} is being uploaded already`);
    this.#checkQuota(job, new Map([...uploading, [name, announcedBytes]]));
    space.require(announcedBytes);

    this.#uploading.set(job.seq, uploading.set(name, announcedBytes));
    try {
      const size = await folders.storeInput(job, name, this.#metered(job, name, uploading, source));
      await store.db.write(() => store.jobs.addUpload(ownJob(store, caller, id), name, size));
      return size;
    } finally {
      uploading.delete(name);
      if (uploading.size === 0) this.#uploading.delete(job.seq);
    }
  }

  async listOutput(caller: Caller, id: string): Promise<{ name: string; size: number }[]> {
    const asked = this.#withOutput(caller, id);
    return asked.kind ? listOutputs(this.parts.store, asked, (node) => this.#list(node)) : this.#list(asked);
  }

  async #list(job: Job): Promise<{ name: string; size: number }[]> {
    const folder = await this.#outputOf(job);
    const files = folder === undefined ? [] : await this.parts.folders.list(job, folder);
    return files.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async openOutput(caller: Caller, id: string, name: string): Promise<OpenFile> {
    checkSandboxName(name);
    const asked = this.#withOutput(caller, id);
    const { job, path } = asked.kind
      ? nodeWithOutput(this.parts.store, asked, name)
      : { job: asked, path: name };
    const folder = job && (await this.#outputOf(job));
    const file = job && folder !== undefined && (await this.parts.folders.open(job, join(folder, path)));
    if (file) return file;
    throw new CremaError('not-found', `job ${id} has no output file ${JSON.stringify(name)}`);
  }

  /** Of the latest attempt, so far. */
  async logSize(caller: Caller, id: string, stream: 'stdout' | 'stderr' | 'batch'): Promise<number> {
    const { store, folders } = this.parts;
    const job = visibleJob(store, caller, id);
    const attempt = store.attempts.latestOf(job);
    return (attempt && (await folders.open(job, attemptPath(attempt, stream))))?.size ?? 0;
  }

  /** What a stream holds from `offset` on. With `follow`, it goes on until the job has ended or that signal aborts. */
  logs(
    caller: Caller,
    id: string,
    stream: 'stdout' | 'stderr' | 'batch',
    offset: number,
    follow?: AbortSignal,
  ): AsyncIterable<Buffer> {
    const { store, folders } = this.parts;
    const job = visibleJob(store, caller, id);
    if (job.kind)
      throw new CremaError(
        'not-found',
        `job ${id} is a workflow; its nodes have the logs, and crema status lists them`,
      );
    if (stream !== 'batch' && store.jobs.description(job).spec[stream] === undefined) {
      throw new CremaError(
        'not-found',
        `job ${id} has no ${stream === 'stdout' ? 'StdOutput' : 'StdError'}, so that stream is discarded`,
      );
    }
    const isOver = () =>
      isFinal(store.jobs.bySeq(job.seq)?.state ?? 'CANCELLED') && !store.attempts.isRunningOn(job);
    return (async function* () {
      let [sent, number] = [offset, store.attempts.latestOf(job)?.number ?? 1];
      while (true) {
        // Read before the file, so that nothing written just before the end is missed.
        const isLast = !follow || follow.aborted || isOver();
        const latest = store.attempts.latestOf(job)?.number ?? 1;
        const file = await folders.open(job, attemptPath({ number }, stream));
        if (file && file.size > sent) yield* file.bytes(sent, file.size);
        sent = Math.max(sent, file?.size ?? 0);
        if (number < latest) [sent, number] = [0, number + 1];
        else if (isLast) return;
        else await sleep(FOLLOW_EVERY_MS);
      }
    })();
  }

  #takesGridftp(job: Job): boolean {
    const { store, gridftp } = this.parts;
    if (!gridftp || job.state !== 'REGISTERED' || job.parent !== null) return false;
    return uploadsOf(store.jobs.description(job).spec).length > 0;
  }

  /** A schedule gives what its runs have left so far. */
  #withOutput(caller: Caller, id: string): Job {
    const job = visibleJob(this.parts.store, caller, id);
    if (isFinal(job.state) || job.kind === 'schedule') return job;
    const other = job.kind ? 'the id of a node that has ended' : 'crema logs';
    throw new CremaError(
      'conflict',
      `job ${id} is ${job.state}, and has no output until it ends; try crema wait, or ${other}`,
    );
  }

  async #outputOf(job: Job): Promise<string | undefined> {
    const { store, folders } = this.parts;
    if (!(await store.db.waitWhile(() => store.attempts.isRunningOn(job), PATIENCE_MS)))
      throw new CremaError(
        'conflict',
        `job ${job.id} is still being stopped, and its output is not whole yet; try again`,
      );

    const attempt = store.attempts.latestOf(job);
    const folder = attempt && attemptPath(attempt, 'output');
    // An attempt that never got to leave anything does not hide what the one before it left.
    if (folder && attempt.earlier && !attempt.result && (await folders.list(job, folder)).length === 0)
      return attemptPath({ number: attempt.earlier }, 'output');
    return folder;
  }

  #checkName(job: Job, name: string): void {
    if (job.state !== 'REGISTERED')
      throw new CremaError(
        'conflict',
        `job ${job.id} is ${job.state}; files are uploaded before it is started`,
      );
    checkSandboxName(name);
    if (job.kind || job.parent !== null) return checkWanted(this.parts.store, job, name);
    const wanted = uploadsOf(this.parts.store.jobs.description(job).spec);
    if (wanted.some((pattern) => pattern === name || matchesWildcard(pattern, name))) return;
    throw new CremaError(
      'invalid-input',
      `${JSON.stringify(name)} is not in the job's InputSandbox (${wanted.slice(0, 20).join(', ')})`,
    );
  }

  #checkQuota(job: Job, uploading: ReadonlyMap<string, number>): void {
    const { store, quotaBytes } = this.parts;
    const { files, bytes } = store.jobs.uploadTotals(job, [...uploading.keys()]);
    const most = job.kind ? MAX_SHARED_FILES : MAX_INPUT_FILES;
    if (files + uploading.size > most) {
      throw new CremaError('too-large', `an input sandbox may have ${most} files; pack them with tar`);
    }
    if (bytes + sum(uploading.values()) > quotaBytes) {
      throw new CremaError(
        'too-large',
        `the input sandbox is over this site's quota of ${formatBytes(quotaBytes)}; have the job fetch large data itself`,
      );
    }
  }

  async *#metered(job: Job, name: string, uploading: Map<string, number>, source: AsyncIterable<Uint8Array>) {
    let received = 0;
    for await (const chunk of source) {
      received += chunk.length;
      this.parts.space.require();
      if (received > (uploading.get(name) ?? 0)) this.#checkQuota(job, uploading.set(name, received));
      yield chunk;
    }
  }
}
