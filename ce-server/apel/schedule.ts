import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { ScheduledTask } from 'node-cron';
import type { Logger } from 'pino';
import type { Outcome } from '../../accounting/publish/publish.js';
import { messageOf } from '../../base/errors.js';
import { onSchedule } from '../cron.js';
import type { Run, StoredOutbox } from '../store/outbox.js';
import type { PublishSettings } from './settings.js';

const CHILD = fileURLToPath(new URL('child.js', import.meta.url));
const FIRST_RETRY_MS = 60_000;
const LAST_RETRY_MS = 3_600_000;
const NOTHING: Outcome = { records: 0, messages: 0, held: [], warnings: [], failures: [] };

/** Publishes on schedule, and sooner after a failure. Each run has a process of its own, whose memory ends with it. */
export class PublishSchedule {
  #settings?: PublishSettings;
  #task?: ScheduledTask;
  #run?: Promise<Run>;
  #child?: ChildProcess;
  #retry?: { readonly timer: NodeJS.Timeout; readonly at: number };
  #retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly outbox: StoredOutbox,
    private readonly log: Logger,
  ) {}

  /** With no settings, it rests. A run that is under way ends under the settings that it began with. */
  follow(settings: PublishSettings | undefined): void {
    const before = this.#settings;
    this.#settings = settings;
    if (!settings) this.#cancelRetry();
    if (settings?.schedule === before?.schedule) return;
    void this.#task?.destroy();
    const task = () => this.#publish().then(() => undefined);
    this.#task = settings && onSchedule(settings.schedule, 'publishing', task, this.log);
  }

  stop(): void {
    this.follow(undefined);
    this.#child?.kill('SIGKILL');
  }

  get nextRunAt(): number | undefined {
    const scheduled = this.#task?.getNextRun()?.getTime();
    return scheduled && Math.min(scheduled, this.#retry?.at ?? Infinity);
  }

  /** A run that is under way may have missed the latest records, so another follows it. */
  async publishNow(): Promise<Run> {
    await this.#run;
    return this.#publish();
  }

  #publish(): Promise<Run> {
    return (this.#run ??= this.#publishOnce().finally(() => (this.#run = this.#child = undefined)));
  }

  async #publishOnce(): Promise<Run> {
    this.#cancelRetry();
    const outcome = await this.#inChild().catch((error: unknown) => ({
      ...NOTHING,
      failures: [messageOf(error)],
    }));
    const run = { ...outcome, at: Date.now() };
    const { records, messages, held, warnings, failures } = run;
    if (messages > 0) this.log.info({ records, messages }, 'usage published');
    for (const reason of held) this.log.warn({ reason }, 'usage held back');
    for (const reason of warnings) this.log.warn({ reason }, 'usage changed for APEL');
    if (failures.length === 0 || !this.#settings) {
      this.#retryMs = FIRST_RETRY_MS;
      return run;
    }
    this.log.warn({ reason: failures.join('; '), retrySeconds: this.#retryMs / 1000 }, 'publishing failed');
    this.#retry = {
      timer: setTimeout(() => void this.#publish(), this.#retryMs),
      at: run.at + this.#retryMs,
    };
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    // The publisher may have died before it could. If the database is the trouble, the log has it.
    await this.outbox.noteRun(run).catch(() => undefined);
    return run;
  }

  #cancelRetry(): void {
    clearTimeout(this.#retry?.timer);
    this.#retry = undefined;
  }

  #inChild(): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      if (!this.#settings) throw new Error('the site no longer publishes');
      this.#child = fork(CHILD, { execArgv: [], stdio: ['ignore', 'ignore', 'ignore', 'ipc'] })
        .on('message', (outcome) => resolve(outcome as Outcome))
        .on('error', reject)
        .on('close', (code, signal) =>
          reject(new Error(`the publisher ended with ${String(signal ?? code)}`)),
        );
      this.#child.send(this.#settings);
    });
  }
}
