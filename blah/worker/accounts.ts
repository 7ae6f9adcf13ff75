import { userInfo } from 'node:os';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { CremaError } from '../../base/errors.js';
import { isSandboxName } from '../../jdl/rules/paths.js';
import { Connection, type Reply } from './connection.js';
import type { ArgumentsOf, Operation } from './operations.js';
import { WorkerPool } from './pool.js';

/** The one command that the sudo rule has to allow. */
export const WORKER_COMMAND = [process.execPath, fileURLToPath(new URL('main.js', import.meta.url))] as const;

const FILE_TIMEOUT_MS = 120_000;

const REPLIES = {
  makeFolders: z.null(),
  write: z.null(),
  link: z.null(),
  read: z.object({ size: z.int().nonnegative() }),
  list: z.array(z.object({ name: z.string().refine(isSandboxName), size: z.int().nonnegative() })),
  claim: z.string().nullable(),
  removeFile: z.null(),
  removeFolder: z.null(),
  run: z.object({ exitCode: z.int(), stdout: z.string(), stderr: z.string() }),
  detach: z.int().min(2),
} satisfies Record<Operation, z.ZodType>;

type ValueOf<Name extends Operation> = z.infer<(typeof REPLIES)[Name]>;

/** Acts as mapped accounts, through one worker for each, started on first use and ended when idle. */
export class Accounts {
  readonly #pool: WorkerPool<Connection>;

  constructor(idleMs: number, maxWorkers = 64) {
    this.#pool = new WorkerPool((account) => new Connection(account, commandFor(account)), {
      idleMs,
      maxWorkers,
    });
  }

  async call<Name extends Operation>(
    account: string,
    operation: Name,
    args: ArgumentsOf<Name>,
    data?: Uint8Array,
  ): Promise<Reply<ValueOf<Name>>> {
    // A command has its own time-out, and the worker reports that better than we could.
    const timeoutMs = 'timeoutMs' in args ? args.timeoutMs + 10_000 : FILE_TIMEOUT_MS;
    const reply = await this.#pool.use(account, operation === 'run', (worker) =>
      worker.call(operation, args, data, timeoutMs),
    );
    const value = REPLIES[operation].safeParse(reply.value);
    if (!value.success)
      throw new CremaError('unavailable', `the worker of account ${account} gave a wrong answer`);
    return { value: value.data as ValueOf<Name>, data: reply.data };
  }

  close(): void {
    this.#pool.close();
  }
}

function commandFor(account: string): readonly [string, ...string[]] {
  if (process.getuid?.() === 0) return [...WORKER_COMMAND, account];
  if (account === userInfo().username) return WORKER_COMMAND;
  return ['sudo', '-n', '-u', account, '--', ...WORKER_COMMAND];
}
