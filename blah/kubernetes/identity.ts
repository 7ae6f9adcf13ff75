import { CremaError } from '../../base/errors.js';
import { complaintOf } from '../replies.js';
import type { Runner } from '../runner.js';

/** A mapped account by its numbers, since an image knows none of the site's names. */
export interface Identity {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

const KEEP_MS = 60_000;

/** Looks accounts up on the CE's host, once for a burst of jobs. */
export class Identities {
  readonly #known = new Map<string, Promise<Identity>>();

  constructor(private readonly runner: Runner) {}

  of(name: string): Promise<Identity> {
    const known = this.#known.get(name);
    if (known) return known;
    const identity = this.#lookUp(name);
    const forget = () => this.#known.delete(name);
    this.#known.set(name, identity);
    identity.then(() => setTimeout(forget, KEEP_MS).unref(), forget);
    return identity;
  }

  async #lookUp(name: string): Promise<Identity> {
    const [[uid] = [], [gid, ...groups] = []] = await Promise.all(
      ['-u', '-G'].map(async (option) => {
        const completed = await this.runner.query({ argv: ['id', option, '--', name] });
        if (completed.exitCode !== 0) throw new CremaError('unavailable', complaintOf(completed));
        return completed.stdout.match(/\d+/g)?.map(Number);
      }),
    );
    if (uid === undefined || gid === undefined)
      throw new CremaError('unavailable', `id printed no numbers for account ${name}`);
    if (uid === 0) throw new CremaError('unsatisfiable', `account ${name} is root, as which no job may run`);
    return { name, uid, gid, groups };
  }
}
