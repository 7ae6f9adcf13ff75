import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CremaError } from '../../base/errors.js';
import type { Caller } from '../gate.js';
import type { JobSearch, StateCounts } from '../store/job-search.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { requireRight } from './access.js';
import { FairQueue } from './fair-queue.js';
import type { Question } from './search-thread.js';

/** The thread and its memory go when nobody has asked for this long. */
const IDLE_MS = 60_000;

type Search = Omit<JobSearch, 'owner'>;

/** Finds jobs by their text, and counts them, beside the main thread. Users take turns. */
export class SearchService {
  readonly #questions = new FairQueue<() => Promise<void>>((work) => work(), { inAll: 1, perOwner: 1 });
  #thread?: Worker;
  #idle?: NodeJS.Timeout;
  #isStopped = false;

  constructor(
    private readonly store: Store,
    private readonly stateDir: string,
  ) {}

  /** Newest first. Nothing is done for a caller who `hasLeft` while waiting, as one who types on has. */
  async find(caller: Caller, search: Search, limit: number, hasLeft: () => boolean): Promise<Job[]> {
    const seqs = await this.#ask<number[]>(caller, { search, limit }, hasLeft);
    return seqs.flatMap((seq) => this.store.jobs.bySeq(seq) ?? []);
  }

  count(caller: Caller, search: Search, hasLeft: () => boolean): Promise<StateCounts> {
    return this.#ask(caller, { search }, hasLeft);
  }

  /** A thread that is ended within a call to SQLite can take the process with it, so it is asked to go. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#dismiss();
  }

  #ask<Answer>(caller: Caller, { search, limit }: Question, hasLeft: () => boolean): Promise<Answer> {
    requireRight(caller, 'read');
    const { owner } = caller.identity;
    const question = { search: { ...search, owner: caller.isAdmin ? undefined : owner }, limit };
    const answer = async () => {
      if (hasLeft() || this.#isStopped) throw new CremaError('conflict', 'the search was given up');
      clearTimeout(this.#idle);
      const thread = (this.#thread ??= this.#start());
      thread.postMessage(question);
      const [found] = (await once(thread, 'message')) as [Answer];
      this.#idle = setTimeout(() => void this.#dismiss(), IDLE_MS).unref();
      return found;
    };
    return new Promise((resolve, reject) => this.#questions.add(owner, () => answer().then(resolve, reject)));
  }

  /** Its failure is that of the question under way, and the next gets a new thread. */
  #start(): Worker {
    const options = { workerData: this.stateDir, resourceLimits: { maxYoungGenerationSizeMb: 4 } };
    const thread = new Worker(new URL('search-thread.js', import.meta.url), options);
    return thread.on('error', () => {
      if (this.#thread === thread) this.#thread = undefined;
    });
  }

  async #dismiss(): Promise<void> {
    const thread = this.#thread;
    if (!thread) return;
    this.#thread = undefined;
    thread.postMessage(null);
    await new Promise((resolve) => thread.once('exit', resolve));
  }
}
