import { basename } from 'node:path';
import { Counter, Histogram, Registry } from 'prom-client';
import type { Adapter } from '../../blah/adapter.js';
import type { CommandEnd } from '../../blah/runner.js';
import { codeOf } from '../../base/errors.js';

const OPERATIONS = [
  'submit',
  'poll',
  'history',
  'findByTag',
  'cancel',
  'suspend',
  'resume',
  'locate',
  'inventory',
] as const satisfies (keyof Adapter)[];

const BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

/** Times what is asked of the batch system: each operation of any back end, and each program that one runs. */
export class BatchMeter {
  readonly registry = new Registry();
  readonly #operations: Histogram<'operation'>;
  readonly #operationFailures: Counter<'operation' | 'cause'>;
  readonly #commands: Histogram<'command'>;
  readonly #commandFailures: Counter<'command' | 'cause'>;

  constructor() {
    const registers = [this.registry];
    this.#operations = new Histogram({
      name: 'crema_batch_operation_duration_seconds',
      help: 'Time of an operation on the batch system, with all of its commands or API calls',
      labelNames: ['operation'],
      buckets: BUCKETS,
      registers,
    });
    this.#operationFailures = new Counter({
      name: 'crema_batch_operation_failures_total',
      help: 'Operations that failed: refused by the batch system, or in an error',
      labelNames: ['operation', 'cause'],
      registers,
    });
    this.#commands = new Histogram({
      name: 'crema_batch_command_duration_seconds',
      help: "Time of a program, run by the server or by an account's worker",
      labelNames: ['command'],
      buckets: BUCKETS,
      registers,
    });
    this.#commandFailures = new Counter({
      name: 'crema_batch_command_failures_total',
      help: 'Programs that ended with an exit code other than 0, or in an error: timed out, killed or not started',
      labelNames: ['command', 'cause'],
      registers,
    });
    // Prometheus sees no increase in a series that begins at 1.
    for (const operation of OPERATIONS) {
      this.#operations.zero({ operation });
      for (const cause of ['refused', 'error']) this.#operationFailures.inc({ operation, cause }, 0);
    }
  }

  readonly onCommand = ({ program, seconds, exitCode }: CommandEnd): void => {
    const command = basename(program);
    this.#commands.observe({ command }, seconds);
    this.#commandFailures.inc({ command, cause: 'error' }, Number(exitCode === undefined));
    this.#commandFailures.inc({ command, cause: 'exit' }, Number(exitCode !== undefined && exitCode !== 0));
  };

  /** The same adapter, timed. What it calls on itself is a part of the operation that does. */
  timing(adapter: Adapter): Adapter {
    return new Proxy(adapter, {
      get: (target, key) => {
        const member: unknown = Reflect.get(target, key);
        if (typeof member !== 'function') return member;
        const call = (...args: unknown[]): unknown => member.apply(target, args);
        const operation = OPERATIONS.find((name) => name === key);
        return operation ? (...args: unknown[]) => this.#time(operation, () => call(...args)) : call;
      },
    });
  }

  async #time(operation: string, call: () => unknown): Promise<unknown> {
    const stop = this.#operations.startTimer({ operation });
    try {
      return await call();
    } catch (error) {
      const isRefused = ['unsatisfiable', 'conflict'].includes(codeOf(error) ?? '');
      this.#operationFailures.inc({ operation, cause: isRefused ? 'refused' : 'error' });
      throw error;
    } finally {
      stop();
    }
  }
}
