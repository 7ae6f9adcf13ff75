import { spawnSync } from 'node:child_process';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { CremaError, messageOf } from '../base/errors.js';
import { DAY_MS } from '../base/units.js';
import type { Pools } from '../security/grid-mapfile.js';
import { accountsOfPool, type Gridmapdir, type Hold } from '../security/gridmapdir.js';
import type { Identity } from '../security/identity.js';
import { leaseNameOf } from '../security/lease-name.js';
import type { Store } from './store/store.js';
import { Ticker } from './ticker.js';

interface PoolParts {
  readonly gridmapdir: Gridmapdir;
  readonly store: Store;
  readonly log: Logger;
  /** Removes what an account has left in `sandboxDir`, beside its jobs' folders. */
  readonly clear: (account: string) => Promise<unknown>;
}

/** A lease is looked at again, and marked as used, by the first request after this long. */
const TRUST_MS = 3_600_000;
/** No lease goes sooner after its last use by any program, so none that a CE still trusts. */
const IDLE_MS = DAY_MS;
/** The server waits while it reads the folder, so a client that repeats a refused request must not make it do so. */
const REFUSAL_MS = 5000;
const TRIES = 3;

type Answer = { readonly until: number } & ({ readonly account: string } | { readonly refusal: CremaError });

/** Leases pool accounts, and gives them back. It is synchronous, as the gate is; most answers come from memory. */
export class PoolAccounts implements Pools {
  readonly ticker: Ticker;
  readonly #answers = new Map<string, Answer>();
  #clearing?: string;

  constructor(private readonly parts: PoolParts) {
    this.ticker = new Ticker(
      TRUST_MS,
      () => this.sweep(),
      (error) => parts.log.warn({ reason: messageOf(error) }, 'the gridmapdir could not be swept'),
    );
  }

  accountOf(pool: string, identity: Identity, isByFqan: boolean): string {
    const key = `${pool} ${identity.owner}`;
    let answer = this.#answers.get(key);
    if (!answer || answer.until < Date.now()) {
      answer = this.#ask(pool, identity, isByFqan);
      this.#answers.set(key, answer);
    }
    if ('refusal' in answer) throw answer.refusal;
    if (answer.account !== this.#clearing) return answer.account;
    throw new CremaError('unavailable', `account ${answer.account} is being cleared; try again shortly`);
  }

  /** Releases the leases that have been idle for a day, of accounts with nothing left here, and keeps the others. */
  async sweep(): Promise<void> {
    const { gridmapdir, log } = this.parts;
    for (const [key, { until }] of this.#answers) if (until < Date.now()) this.#answers.delete(key);
    for (const hold of gridmapdir.holds()) {
      await nextTurn();
      await this.#review(hold).catch((error: unknown) =>
        log.warn({ account: hold.account, reason: messageOf(error) }, 'pool account could not be released'),
      );
    }
  }

  async #review(hold: Hold): Promise<void> {
    const { gridmapdir, store, log, clear } = this.parts;
    const { account, lease, owner } = hold;
    const idleSince = Date.now() - IDLE_MS;
    // A lease that another program has removed is made again, if the account is still free.
    const isOurs =
      (gridmapdir.accountOf(lease, [account]) ?? gridmapdir.take(lease, [account])) !== undefined;
    const isRecent = () => isOurs && gridmapdir.usedAt(account) >= idleSince;
    if (isRecent()) return;
    // A job's row stays until its folder has gone.
    if (store.jobs.cohorts.hasJobs(account) || store.delegations.list(owner).length > 0) {
      if (!gridmapdir.confirm(hold))
        log.warn({ account, lease }, 'a pool account that is in use has been leased to somebody else');
      return;
    }
    for (const [key, answer] of this.#answers)
      if ('account' in answer && answer.account === account) this.#answers.delete(key);
    this.#clearing = account;
    await clear(account).finally(() => (this.#clearing = undefined));
    // Its user may have come back meanwhile.
    if (!isRecent() && gridmapdir.release(hold, idleSince))
      log.info({ account, lease }, 'pool account released');
  }

  #ask(pool: string, identity: Identity, isByFqan: boolean): Answer {
    const { gridmapdir, log } = this.parts;
    try {
      return { account: this.#lease(pool, identity, isByFqan), until: Date.now() + TRUST_MS };
    } catch (error) {
      const cause =
        error instanceof CremaError
          ? error.message
          : `${gridmapdir.folder} cannot be used (${messageOf(error)})`;
      const refusal = new CremaError(
        'unavailable',
        `no account of the pool .${pool} can be leased to "${identity.dn}": ${cause}`,
      );
      log.warn(refusal.message);
      return { refusal, until: Date.now() + REFUSAL_MS };
    }
  }

  #lease(pool: string, identity: Identity, isByFqan: boolean): string {
    const { gridmapdir } = this.parts;
    const accounts = accountsOfPool(gridmapdir.folder, pool);
    const [first] = accounts;
    if (first === undefined)
      throw new CremaError(
        'unavailable',
        `${gridmapdir.folder} has no file like ${pool}001; ask the site to add the accounts`,
      );

    // With VOMS, LCMAPS adds the Unix group. A user of two pools needs two names in any case.
    const groups = isByFqan ? [groupOf(first) ?? pool] : [];
    const names = [leaseNameOf(identity, groups), leaseNameOf(identity, [...groups, pool])];
    const isForPool = (name: string) => gridmapdir.accountOf(name, accounts) !== undefined;
    for (let tries = 0; tries < TRIES; tries++) {
      const lease =
        [...names, ...gridmapdir.leasesOf(leaseNameOf(identity))].find(isForPool) ??
        names.find((name) => !gridmapdir.isForOther(name, accounts));
      if (lease === undefined) break;
      const account = gridmapdir.accountOf(lease, accounts) ?? gridmapdir.take(lease, accounts);
      if (account !== undefined && gridmapdir.keep({ account, lease, owner: identity.owner })) return account;
      if (account === undefined && tries > 0)
        throw new CremaError(
          'unavailable',
          `all its accounts (${accounts.length}) are leased; try again later, or ask the site to add some`,
        );
    }
    throw new CremaError(
      'unavailable',
      `its lease in ${gridmapdir.folder} is not the only one of an account of this pool; ask the site to mend it`,
    );
  }
}

function groupOf(account: string): string | undefined {
  const { status, stdout } = spawnSync('/usr/bin/id', ['-gn', account], { encoding: 'utf8', timeout: 2000 });
  return status === 0 ? stdout.trim() : undefined;
}
