import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { gpusOf, type GpuUse, gpuUseOf } from '../../accounting/gpu-use.js';
import { CremaError } from '../../base/errors.js';
import type { RecordPage } from '../answers.js';
import type { Caller } from '../gate.js';
import { requireRight } from '../jobs/access.js';
import { Database } from '../store/database.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { Usage } from '../store/usage.js';
import type { Reply, Task } from './thread.js';

const MAX_WAITING = 64;
const MAX_WAITING_EACH = 8;

/** Who may read which usage, and how it is read without holding up the server. */
export class UsageService {
  /** The callers of the reports that wait or run. */
  readonly #waiting: string[] = [];
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly stateDir: string,
  ) {}

  /** The report as text. One is made at a time, and none for a caller who has left while waiting. */
  async report(caller: Caller, query: Task['query'], signal: AbortSignal): Promise<Buffer> {
    requireRight(caller, 'read');
    const { identity, readsAllUsage } = caller;
    const waiting = this.#waiting;
    const own = waiting.filter((owner) => owner === identity.owner);
    if (waiting.length >= MAX_WAITING || own.length >= MAX_WAITING_EACH)
      throw new CremaError('unavailable', 'too many usage reports are waiting; ask again in a few seconds');

    waiting.push(identity.owner);
    const task = { stateDir: this.stateDir, query, owner: readsAllUsage ? undefined : identity.owner };
    const made = this.#last.then(() => (signal.aborted ? Buffer.alloc(0) : inThread(task)));
    this.#last = made.catch(() => undefined).then(() => waiting.splice(waiting.indexOf(identity.owner), 1));
    return made;
  }

  /**
   * A `RecordPage`, as JSON. It is in the order of sealing, so that a record which ended long ago and is
   * sealed now is still ahead.
   */
  records({ readsAllUsage }: Caller, cursor: string | undefined, limit: number): string {
    if (!readsAllUsage)
      throw new CremaError(
        'forbidden',
        "only the site's users.usageReaders and users.admins may pull records; ask for a usage report instead",
      );
    const [instance, lastSeq] = [this.#issuer(), this.store.usage.lastSeq()];
    const [issuer, position] = cursor?.split('-') ?? [instance, 0];
    const after = Number(position);
    if (issuer !== instance || after > lastSeq)
      throw new CremaError(
        'conflict',
        "the cursor is another CE's, or this CE's store has been replaced; start again with no cursor, and skip the ids that you have",
      );

    const found = readPage(this.stateDir, after, limit);
    const reached = found[limit - 1]?.seq ?? lastSeq;
    const fields: Omit<RecordPage, 'records'> = {
      next: `${instance}-${reached}`,
      hasMore: reached < lastSeq,
      missed: reached - after - found.length,
    };
    return `${JSON.stringify(fields).slice(0, -1)},"records":[${found.map(({ record }) => record).join()}]}`;
  }

  /** Of the last attempt of a job that has ended, if that held GPUs. */
  gpuUseOf(job: Job): GpuUse | undefined {
    const held = job.endedAt === null ? [] : (this.store.usage.latestOf(job)?.accelerators ?? []);
    return gpusOf(held).length > 0 ? gpuUseOf(held) : undefined;
  }

  /** A restored store numbers its records anew from where the backup ended, so earlier cursors must not pass. */
  #issuer(): string {
    const [instance, restoration] = [this.store.meta('instance'), this.store.meta('restoration')];
    return restoration === ''
      ? instance
      : createHash('sha256').update(restoration).digest('hex').slice(0, 16);
  }

  /** A thread that is ended within a call to SQLite can take the process with it. */
  async stop(): Promise<void> {
    await this.#last;
  }
}

/** Through a connection of its own: a portal that catches up would fill the server's cache for good. */
function readPage(stateDir: string, after: number, limit: number) {
  const db = Database.openToRead(stateDir);
  try {
    return new Usage(db).jsonAfter(after, limit);
  } finally {
    db.close();
  }
}

/** Resolves once the thread has gone, and its memory with it. */
async function inThread(workerData: Task): Promise<Buffer> {
  const worker = new Worker(new URL('thread.js', import.meta.url), {
    workerData,
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  const [[reply]] = await Promise.all([once(worker, 'message') as Promise<[Reply]>, once(worker, 'exit')]);
  if (reply instanceof Uint8Array) return Buffer.from(reply.buffer);
  throw new CremaError(reply.code, reply.message);
}
