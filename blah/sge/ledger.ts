import { open } from 'node:fs/promises';
import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/group.js';
import { KiB, MiB } from '../../base/units.js';
import { unreadable } from '../replies.js';
import { batchIdIn, parseRun, type Run } from './accounting.js';

/** About as many jobs as are remembered. */
const LOOK_BACK_BYTES = 32 * MiB;
const MAX_JOBS = 100_000;
const CHUNK_BYTES = 256 * KiB;

/** A map that forgets its oldest entries. */
export class Recent<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    super.delete(key);
    super.set(key, value);
    // Finding the oldest entry takes the longer the more have been deleted, so many go at once.
    if (this.size > MAX_JOBS * 1.1) for (const old of [...this.keys()].slice(0, -MAX_JOBS)) super.delete(old);
    return this;
  }
}

/** Follows the accounting file. qacct would read all of it, years of jobs, for each question. */
export class Ledger {
  readonly #lines = new Recent<string[]>();
  #position?: { inode: number; offset: number; isInLine: boolean };
  #reading: Promise<void> = Promise.resolve();
  #hasWarned = false;

  constructor(
    private readonly path: () => string,
    private readonly onProblem: (message: string) => void,
  ) {}

  /** Reads what has been added since the last call. */
  catchUp(): Promise<void> {
    const read = () => this.#read();
    return (this.#reading = this.#reading.then(read, read));
  }

  runsOf(batchId: string): Run[] {
    return this.#lines.get(batchId)?.map(parseRun) ?? [];
  }

  runsNamed(tag: string): Run[] {
    const field = `:${tag}:`;
    const found = [];
    for (const lines of this.#lines.values())
      for (const line of lines) if (line.includes(field)) found.push(line);
    return found.map(parseRun);
  }

  async #read(): Promise<void> {
    const file = await open(this.path()).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT')
        throw new CremaError(
          'unavailable',
          `Grid Engine's accounting file cannot be read: ${messageOf(error)}`,
        );
      // It is made when a job ends, in a new cell and after each rotation.
      if (!this.#position && !this.#hasWarned)
        this.onProblem(`${this.path()} does not exist; until it does, usage records are estimated`);
      this.#hasWarned = true;
    });
    if (!file) return;
    try {
      const { ino: inode, size } = await file.stat();
      const start = Math.max(size - LOOK_BACK_BYTES, 0);
      if (this.#position?.inode !== inode || this.#position.offset > size)
        this.#position = { inode, offset: start, isInLine: start > 0 };
      const position = this.#position;
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      while (position.offset < size) {
        const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, position.offset);
        const chunk = buffer.subarray(0, bytesRead);
        const end = chunk.lastIndexOf('\n') + 1;
        // The master is still writing the last line.
        if (end === 0 && bytesRead < CHUNK_BYTES) break;
        this.#take(
          chunk
            .toString('latin1', 0, end)
            .split('\n')
            .slice(position.isInLine ? 1 : 0),
        );
        position.offset += end || bytesRead;
        position.isInLine = end === 0;
      }
    } finally {
      await file.close();
    }
  }

  /** A crash can leave a broken line, which must not hide the records after it. */
  #take(lines: readonly string[]): void {
    let broken;
    for (const line of lines) {
      const batchId = batchIdIn(line);
      if (batchId === undefined) broken ??= line.length > 1 && !line.startsWith('#') ? line : undefined;
      else addTo(this.#lines, batchId, line);
    }
    if (broken !== undefined) this.onProblem(unreadable('the accounting file', broken).message);
  }
}
