import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { codeOf, CremaError, messageOf, unless } from '../../base/errors.js';
import { MiB } from '../../base/units.js';
import type { Accounts } from '../../blah/worker/accounts.js';
import { ATTEMPT_FILES } from '../../blah/wrapper/files.js';
import { MAX_REPORT_BYTES, parseReport, type WrapperResult } from '../../blah/wrapper/report.js';
import { isSandboxName } from '../../jdl/rules/paths.js';
import type { Attempt } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';

export const INPUTS = 'in';
export const MAX_INPUT_FILES = 1000;
/** Files that are still being written. */
const PARTS = 'parts';
const CHUNK_BYTES = MiB;

type Numbered = Pick<Attempt, 'number'>;
type AttemptFile = keyof typeof ATTEMPT_FILES;

export function attemptPath({ number }: Numbered, file?: AttemptFile): string {
  return join(`attempt-${number}`, file ? ATTEMPT_FILES[file] : '');
}

export interface OpenFile {
  readonly size: number;
  /** From `start` to before `end`. */
  readonly bytes: (start: number, end: number) => AsyncIterable<Buffer>;
}

export function checkSandboxName(name: string): void {
  if (isSandboxName(name)) return;
  throw new CremaError(
    'invalid-input',
    `${JSON.stringify(name.slice(0, 300))} is not a file name: it must be relative, with no "." or ".." part, and at most 255 bytes in each`,
  );
}

/** Turns "there is no such file" into `undefined`. */
export const orAbsent = unless('not-found');

/** Job folders. The server never opens one: every access is made by the worker of the job's account. */
export class Folders {
  constructor(
    private readonly accounts: Accounts,
    private readonly root: string,
    private readonly salt: string,
  ) {}

  /** Every account may write in the root, so no account must be able to guess and take another's name. */
  of({ account, id }: Pick<Job, 'account' | 'id'>): string {
    const suffix = createHash('sha256').update(`${this.salt}:${account}`).digest('hex').slice(0, 12);
    return join(this.root, `${account}-${suffix}`, id);
  }

  inputsOf(job: Job): string {
    return join(this.of(job), INPUTS);
  }

  makeInputs(job: Job): Promise<void> {
    return this.#make(job, [PARTS, INPUTS]);
  }

  async storeInput(job: Job, name: string, source: AsyncIterable<Uint8Array>): Promise<number> {
    await this.makeInputs(job);
    return this.store(job, join(INPUTS, name), source);
  }

  /** Makes a file of another job of the same account an input of this one, without storing it again. */
  async linkInput(job: Job, name: string, from: Job, path: string): Promise<void> {
    const source = { folder: this.of(from), path };
    await this.accounts.call(job.account, 'link', { folder: this.of(job), path: join(INPUTS, name), source });
  }

  async removeFile(job: Job, path: string): Promise<void> {
    await this.accounts.call(job.account, 'removeFile', { folder: this.of(job), path });
  }

  prepareAttempt(job: Job, attempt: Numbered, texts: Partial<Record<AttemptFile, string>>): Promise<void> {
    const paths = [PARTS, attemptPath(attempt), attemptPath(attempt, 'work'), attemptPath(attempt, 'output')];
    const files = Object.entries(texts).map(
      ([file, text]) => [attemptPath(attempt, file as AttemptFile), text] as const,
    );
    return this.#make(job, paths, Object.fromEntries(files));
  }

  /** For an attempt whose wrapper did not get to do so itself. */
  async removeSecrets(job: Job, attempt: Numbered): Promise<void> {
    for (const file of ['callback', 'proxy'] as const) await this.removeFile(job, attemptPath(attempt, file));
  }

  /** The batch id that has claimed the attempt. With `as`, claims it first if none has. */
  async claim(job: Job, attempt: Numbered, as?: string): Promise<string | undefined> {
    const place = { folder: this.of(job), path: attemptPath(attempt, 'claim'), as };
    return (await this.accounts.call(job.account, 'claim', place).catch(orAbsent))?.value ?? undefined;
  }

  async result(job: Job, attempt: Numbered): Promise<WrapperResult | undefined> {
    const report = parseReport(
      (await this.head(job, attemptPath(attempt, 'result'), MAX_REPORT_BYTES)) ?? '',
    );
    return report?.outcome === 'started' ? undefined : report;
  }

  /** The text of a file, up to so many bytes. */
  async head(job: Job, path: string, bytes: number): Promise<string | undefined> {
    return (await this.#read(job, path, 0, bytes).catch(orAbsent))?.data.toString();
  }

  async list(job: Job, path: string): Promise<{ name: string; size: number }[]> {
    const reply = await this.accounts
      .call(job.account, 'list', { folder: this.of(job), path })
      .catch(orAbsent);
    return reply?.value ?? [];
  }

  async open(job: Job, path: string): Promise<OpenFile | undefined> {
    const size = (await this.#read(job, path, 0, 0).catch(orAbsent))?.value.size;
    return size === undefined
      ? undefined
      : { size, bytes: (start, end) => this.#stream(job, path, start, end) };
  }

  async writeAt(job: Job, path: string, start: number, source: AsyncIterable<Uint8Array>): Promise<void> {
    let offset = start;
    for await (const chunk of source) {
      await this.accounts.call(job.account, 'write', { folder: this.of(job), path, offset }, chunk);
      offset += chunk.length;
    }
  }

  async *#stream(job: Job, path: string, start: number, end: number): AsyncGenerator<Buffer> {
    for (let offset = start; offset < end;) {
      const { data } = await this.#read(job, path, offset, Math.min(CHUNK_BYTES, end - offset));
      if (data.length === 0) throw new CremaError('conflict', `${path} shrank while it was being read`);
      offset += data.length;
      yield data;
    }
  }

  async remove(job: Job): Promise<void> {
    await this.accounts.call(job.account, 'removeFolder', { folder: this.of(job) });
  }

  #read(job: Job, path: string, offset: number, length: number) {
    return this.accounts.call(job.account, 'read', { folder: this.of(job), path, offset, length });
  }

  async #make(job: Job, paths: readonly string[], files?: Record<string, string>): Promise<void> {
    await this.accounts
      .call(job.account, 'makeFolders', { folder: this.of(job), paths, files })
      .catch((error: unknown) => {
        if (codeOf(error) !== 'forbidden' && codeOf(error) !== 'not-found') throw error;
        const remedy = `the site must give ${this.root} mode 1733, and let every mapped account pass the folders above it`;
        throw new CremaError(
          'invalid-config',
          `account ${job.account} cannot make the job's folder (${messageOf(error)}); ${remedy}`,
        );
      });
  }

  /** Stores a file whole or not at all, and gives its size. */
  async store(
    job: Job,
    path: string,
    source: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): Promise<number> {
    const part = { folder: this.of(job), path: join(PARTS, randomUUID()) };
    let chunks: Uint8Array[] = [];
    let [offset, size] = [0, 0];
    const flush = async (keepAs?: string) => {
      await this.accounts.call(job.account, 'write', { ...part, offset, keepAs }, Buffer.concat(chunks));
      [chunks, offset] = [[], size];
    };
    try {
      for await (const chunk of source) {
        chunks.push(chunk);
        size += chunk.length;
        if (size - offset >= CHUNK_BYTES) await flush();
      }
      await flush(path);
      return size;
    } catch (error) {
      // What cannot be removed now goes with the job's folder.
      await this.accounts.call(job.account, 'removeFile', part).catch(() => undefined);
      throw error;
    }
  }
}
