import { availableParallelism } from 'node:os';
import { CremaError, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/group.js';
import type { Connection } from './connection.js';

type Worker = Pick<Connection, 'isOpen' | 'isBusy' | 'isStarting' | 'isGone' | 'lastUsed' | 'close'>;

interface PoolLimits {
  readonly maxWorkers: number;
  readonly idleMs: number;
}

interface Waiter<W> {
  readonly isCommand: boolean;
  readonly begin: (worker: W) => void;
  readonly reject: (error: Error) => void;
}

const LOOK_MS = 5;
/** A job's calls follow each other closely, and its worker must not be taken between two of them. */
const LINGER_MS = 100;
/** While accounts wait, no worker is sure of its place for longer. */
const TURN_MS = 1000;
/** If no place has come free for this long, a file system is hung. */
const STUCK_MS = 5000;

/** One worker for each active account, and so many at most. Other accounts wait in line for the place of an idle one. */
export class WorkerPool<W extends Worker> {
  /** The longest serving comes first. */
  readonly #serving = new Map<string, { readonly worker: W; readonly since: number }>();
  /** These take no more calls, and count until their process has gone. */
  readonly #leaving = new Set<W>();
  readonly #waiting = new Map<string, Waiter<W>[]>();
  readonly #reaper: NodeJS.Timeout;
  #nextLook?: NodeJS.Timeout;
  /** When the line last moved, and when a busy worker was last told to make room. */
  #movedAt = 0;
  #pressedAt = 0;
  #isClosed = false;

  constructor(
    private readonly start: (account: string) => W,
    private readonly limits: PoolLimits,
  ) {
    this.#reaper = setInterval(() => this.#reap(), limits.idleMs / 4).unref();
  }

  /** @param call Must make the worker busy before it returns. */
  async use<T>(account: string, isCommand: boolean, call: (worker: W) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw stopping();
    const worker = this.#serving.get(account)?.worker;
    if (worker?.isOpen) return call(worker);
    return new Promise((resolve, reject) => {
      if (this.#waiting.size === 0) this.#movedAt = Date.now();
      addTo(this.#waiting, account, { isCommand, begin: (started) => resolve(call(started)), reject });
      this.#nextLook ??= setTimeout(() => this.#look(), 0);
    });
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#reaper);
    clearTimeout(this.#nextLook);
    for (const worker of this.#all) worker.close();
    for (const { reject } of [...this.#waiting.values()].flat()) reject(stopping());
    this.#waiting.clear();
  }

  get #all(): W[] {
    return [...[...this.#serving.values()].map(({ worker }) => worker), ...this.#leaving];
  }

  /** Starts one worker at most: that holds up the server for some milliseconds, and a core for some tens. */
  #look(): void {
    this.#reap();
    const [all, [first]] = [this.#all, this.#waiting];
    if (all.length >= this.limits.maxWorkers) this.#makeRoom();
    else if (first && all.filter(({ isStarting }) => isStarting).length < availableParallelism()) {
      const [account, line] = first;
      this.#waiting.delete(account);
      this.#movedAt = Date.now();
      const worker = this.#startFor(account, line);
      if (worker) this.#serving.set(account, { worker, since: Date.now() });
    }
    this.#nextLook = this.#waiting.size > 0 ? setTimeout(() => this.#look(), LOOK_MS) : undefined;
  }

  #startFor(account: string, line: readonly Waiter<W>[]): W | undefined {
    try {
      const worker = this.start(account);
      for (const { begin } of line) begin(worker);
      return worker;
    } catch (error) {
      const failure = new CremaError('unavailable', `cannot act as account ${account}: ${messageOf(error)}`);
      for (const { reject } of line) reject(failure);
      return undefined;
    }
  }

  #makeRoom(): void {
    const now = Date.now();
    const closing = [...this.#leaving].filter(({ isBusy }) => !isBusy).length;
    const spare = [...this.#serving]
      .filter(([, { worker }]) => !worker.isBusy)
      .filter(([, { worker, since }]) => now - worker.lastUsed >= LINGER_MS || now - since >= TURN_MS)
      .sort(([, a], [, b]) => a.worker.lastUsed - b.worker.lastUsed);
    const wanted = Math.min(this.#waiting.size, availableParallelism()) - closing;
    for (const [account] of spare.slice(0, Math.max(0, wanted))) this.#dismiss(account);

    const [longest] = this.#serving.keys();
    if (longest !== undefined && now - Math.max(this.#movedAt, this.#pressedAt) >= TURN_MS) {
      this.#pressedAt = now;
      this.#dismiss(longest);
    }
    if (now - this.#movedAt >= STUCK_MS) this.#passCommands();
  }

  /** A cancel never waits for a job folder. Such a worker is beyond the limit, and the runner allows few commands. */
  #passCommands(): void {
    for (const [account, line] of this.#waiting) {
      const commands = line.filter(({ isCommand }) => isCommand);
      if (commands.length === 0) continue;
      const others = line.filter(({ isCommand }) => !isCommand);
      if (others.length > 0) this.#waiting.set(account, others);
      else this.#waiting.delete(account);
      const worker = this.#startFor(account, commands);
      if (worker) this.#leaving.add(worker);
      return;
    }
  }

  #reap(): void {
    for (const [account, { worker }] of this.#serving) {
      if (!worker.isOpen || (!worker.isBusy && Date.now() - worker.lastUsed >= this.limits.idleMs))
        this.#dismiss(account);
    }
    for (const worker of this.#leaving) {
      if (worker.isOpen && !worker.isBusy) worker.close();
      if (worker.isGone) this.#leaving.delete(worker);
    }
  }

  #dismiss(account: string): void {
    const worker = this.#serving.get(account)?.worker;
    this.#serving.delete(account);
    if (!worker) return;
    this.#leaving.add(worker);
    if (!worker.isBusy) worker.close();
  }
}

const stopping = () => new CremaError('unavailable', 'the server is stopping');
