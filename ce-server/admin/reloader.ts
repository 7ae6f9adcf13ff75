import type { Logger } from 'pino';
import { CremaError, messageOf } from '../../base/errors.js';
import { changesBetween } from '../config/live-keys.js';
import { loadConfig, type LoadedConfig } from '../config/load.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { Live } from '../live.js';
import type { Reload } from '../rest/admin-schemas.js';
import type { Settings } from '../settings.js';

export interface ReloaderParts {
  readonly file: string;
  readonly settings: Live<Settings>;
  readonly renew: (loaded: LoadedConfig, before: Settings) => Promise<Settings>;
  readonly log: Logger;
}

/** Reads the configuration again. All of its live keys take effect together, or none does. */
export class Reloader {
  /** Why the latest reload was refused, if it was. */
  failure?: string;
  needRestart: readonly string[] = [];
  loadedAt = Date.now();
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: ReloaderParts) {}

  async reload(caller: Caller): Promise<Reload> {
    requireAdmin(caller, 'modify', 'reload the configuration');
    return this.run().catch((error: unknown) => {
      throw new CremaError(
        'unsatisfiable',
        `${messageOf(error)}\nThe configuration in force stays as it is.`,
      );
    });
  }

  /** Waits for one that is under way, which may have read the file too early. */
  run(): Promise<Reload> {
    const run = this.#last.then(() => this.#reload());
    this.#last = run.catch(() => undefined);
    return run;
  }

  async #reload(): Promise<Reload> {
    const { file, settings, renew, log } = this.parts;
    let changes, next;
    try {
      const loaded = loadConfig(file);
      changes = changesBetween(settings.current.config, loaded.config);
      next = await renew({ ...loaded, config: changes.config }, settings.current);
    } catch (error) {
      this.failure = messageOf(error);
      log.error({ reason: this.failure }, 'reload refused; the configuration in force stays');
      throw error;
    }
    const { applied, needRestart } = changes;
    settings.replace(next);
    [this.failure, this.needRestart, this.loadedAt] = [undefined, needRestart, Date.now()];
    if (needRestart.length > 0) log.warn({ keys: needRestart }, 'changed keys need a restart');
    log.info({ keys: applied }, 'reloaded');
    return { applied, needRestart };
  }
}
