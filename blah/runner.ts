import { addTo } from '../base/group.js';
import { MiB } from '../base/units.js';
import { type Completed, execute } from './execute.js';
import { outputOf } from './replies.js';
import type { Accounts } from './worker/accounts.js';

export interface BatchCommand {
  readonly argv: readonly [string, ...string[]];
  readonly env?: Readonly<Record<string, string>>;
  readonly input?: string;
}

/** A command that has been run. With no exit code, it was killed, timed out or could not be started. */
export interface CommandEnd {
  readonly program: string;
  readonly seconds: number;
  readonly exitCode?: number;
}

/** All that batch commands, and so jobs, inherit from the server. `SBATCH_*` would override our directives. */
const INHERITED =
  /^(PATH|SLURM_CONF|SLURM_CONF_SERVER|CONDOR_CONFIG|SGE_.*|PBS_(DEFAULT|SERVER|CONF_FILE)|LSF_(ENV|SERVER|LIB|BIN)DIR)$/;
/** More than the CE's submits can take, so that a cancel gets through while those hang. */
const MAX_RUNNING = 24;

export function batchEnvironment(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return Object.fromEntries(inherited.map(([name, value]) => [name, value ?? '']));
}

/** Runs batch commands without a shell, with a clean environment, a time-out and bounded concurrency. */
export class Runner {
  readonly env: Readonly<Record<string, string>> = batchEnvironment();
  /** By account, in the order in which they are served next: one's thousands of cancels hold up nobody's submit. */
  readonly #waiting = new Map<string, (() => void)[]>();
  #running = 0;

  constructor(
    private readonly accounts: Accounts,
    private readonly timeoutMs: number,
    private readonly onEnd?: (end: CommandEnd) => void,
  ) {}

  /** As the server's own account, and ahead of any queue of commands: polls are few, and must not starve. */
  query(command: BatchCommand): Promise<Completed> {
    return this.#timed(command, () => execute(this.#invocation(command, 256 * MiB)));
  }

  /** The output of a query that must succeed. */
  async output(command: BatchCommand): Promise<string> {
    return outputOf(command.argv[0], await this.query(command));
  }

  async runAs(account: string, command: BatchCommand): Promise<Completed> {
    if (this.#running < MAX_RUNNING) this.#running++;
    else await new Promise<void>((resolve) => addTo(this.#waiting, account, resolve));
    try {
      const { input = '', ...invocation } = this.#invocation(command, MiB);
      const run = async () =>
        (await this.accounts.call(account, 'run', invocation, Buffer.from(input))).value;
      return await this.#timed(command, run);
    } finally {
      this.#handOn();
    }
  }

  async #timed({ argv: [program] }: BatchCommand, run: () => Promise<Completed>): Promise<Completed> {
    const startedAt = performance.now();
    let completed: Completed | undefined;
    try {
      return (completed = await run());
    } finally {
      this.onEnd?.({
        program,
        seconds: (performance.now() - startedAt) / 1000,
        exitCode: completed?.exitCode,
      });
    }
  }

  #handOn(): void {
    const [next] = this.#waiting;
    if (!next) {
      this.#running--;
      return;
    }
    const [account, line] = next;
    this.#waiting.delete(account);
    line.shift()?.();
    if (line.length > 0) this.#waiting.set(account, line);
  }

  #invocation({ argv, env, input }: BatchCommand, maxOutputBytes: number) {
    return { argv, input, env: { ...this.env, ...env }, timeoutMs: this.timeoutMs, maxOutputBytes };
  }
}
