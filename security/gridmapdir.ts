// A gridmapdir has an empty file for each pool account. A lease is a second hard link to one, which LCMAPS, Globus and
// other CEs make and read as well, with no lock.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { unless } from '../base/errors.js';
import { ACCOUNT } from './grid-mapfile.js';

/** `.crema/HOLDER/ACCOUNT` says that a CE has, or may have, jobs under a lease. No other CE then releases it. */
const HOLDS = '.crema';
/** The lease's name while it is being released. It keeps the account taken until the release is certain. */
const LEAVING = '%leaving';

export interface Hold {
  readonly account: string;
  readonly lease: string;
  readonly owner: string;
}

function ignoring<T>(code: string, act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    unless(code)(error);
    return undefined;
  }
}

/** A pool's accounts are its name and digits, so that `.atlas` does not have `atlasprd001`. `.` has them all. */
export function accountsOfPool(folder: string, pool: string): string[] {
  const isMember = (name: string) =>
    pool === '' || (name.startsWith(pool) && /^\d+$/.test(name.slice(pool.length)));
  return fs
    .readdirSync(folder)
    .filter((name) => ACCOUNT.test(name) && name !== 'root' && isMember(name))
    .sort();
}

export const isFree = (folder: string, account: string): boolean =>
  fs.lstatSync(join(folder, account), { throwIfNoEntry: false })?.nlink === 1;

export class Gridmapdir {
  /** @param holder Tells this CE from the others that share the folder. */
  constructor(
    readonly folder: string,
    private readonly holder: string,
  ) {}

  /** The leases of this name, with or without groups after it. */
  leasesOf(name: string): string[] {
    return fs.readdirSync(this.folder).filter((lease) => lease === name || lease.startsWith(`${name}:`));
  }

  /** Which of these accounts the lease is for. */
  accountOf(lease: string, accounts: readonly string[]): string | undefined {
    return this.#withInode(this.#stat(lease)?.ino, accounts);
  }

  /** Whether the lease exists, and is for none of these accounts. */
  isForOther(lease: string, accounts: readonly string[]): boolean {
    const inode = this.#stat(lease)?.ino;
    return inode !== undefined && this.#withInode(inode, accounts) === undefined;
  }

  /** Links the lease to a free account, unless another process does so first. `undefined` if none is free. */
  take(lease: string, accounts: readonly string[]): string | undefined {
    // Somebody may have removed a lease under which a CE still has jobs. Its account is then for that user alone.
    const held = new Set(this.#holders().flatMap((holder) => this.#namesIn(holder)));
    const isOurs = (account: string) => this.#holdsOn(account).some((hold) => hold.lease === lease);
    const earlier = accounts.filter(
      (account) => held.has(account) && isFree(this.folder, account) && isOurs(account),
    );
    for (const account of [...earlier, ...accounts.filter((account) => !held.has(account))]) {
      if (!isFree(this.folder, account)) continue;
      if (!this.#link(account, lease)) return this.accountOf(lease, accounts);
      if (this.#stat(account)?.nlink === 2n) return account;
      // Two have taken it at once, and step back. The other may have done so first, and a third relied on our link.
      this.#remove(lease);
      if (isOurs(account) && this.#link(account, lease)) return account;
    }
    return undefined;
  }

  /** Holds a lease, if it is the account's only one and no CE holds the account for somebody else. */
  keep(hold: Hold): boolean {
    const { account, lease, owner } = hold;
    const isSound = () =>
      this.#holdsOn(account).every((other) => other.lease === lease || other.owner === owner) &&
      this.confirm(hold);
    if (!isSound()) return false;
    const isNew = this.#read(this.holder, account) === undefined;
    this.#write(hold);
    // Of two that write and then look, one sees the other.
    if (isSound()) return true;
    if (isNew) this.#remove(join(HOLDS, this.holder, account));
    return false;
  }

  /** Marks the lease as used now, and says whether it is still the account's only one. */
  confirm({ account, lease }: Hold): boolean {
    const stats = this.#stat(lease);
    if (stats?.nlink !== 2n || stats.ino !== this.#stat(account)?.ino) return false;
    // Setting a time takes the file's owner; this takes only the right to write.
    fs.closeSync(fs.openSync(join(this.folder, account), fs.constants.O_WRONLY | fs.constants.O_TRUNC));
    return true;
  }

  /** When any program last used the account's lease, in Unix milliseconds. */
  usedAt(account: string): number {
    return Number(this.#stat(account)?.mtimeMs ?? 0);
  }

  /** This CE's. A release that a crash has cut short is undone. */
  *holds(): Generator<Hold> {
    const names = this.#namesIn(this.holder);
    for (const account of names.filter((name) => ACCOUNT.test(name))) {
      const hold = this.#read(this.holder, account);
      if (hold && names.includes(account + LEAVING)) this.#restore(hold);
      if (hold) yield hold;
    }
  }

  /** Gives up this CE's hold. The lease goes too, unless another CE holds it or it has been used since `idleSince`. */
  release(hold: Hold, idleSince: number): boolean {
    const { account, lease } = hold;
    const own = join(HOLDS, this.holder, account);
    const isUnwanted = () =>
      this.#holdsOn(account, this.holder).length === 0 && this.usedAt(account) < idleSince;
    const isGoing = this.accountOf(lease, [account]) !== undefined && isUnwanted();
    if (isGoing) fs.renameSync(join(this.folder, lease), join(this.folder, own + LEAVING));
    // Whoever has found the lease before it was renamed has left a hold or a time by now.
    const isGone = isGoing && isUnwanted();
    if (isGoing && !isGone) this.#restore(hold);
    this.#remove(own + LEAVING);
    this.#remove(own);
    return isGone;
  }

  #write({ account, lease, owner }: Hold): void {
    const own = join(HOLDS, this.holder);
    for (const folder of [HOLDS, own].map((path) => join(this.folder, path))) {
      // Whoever may lease here may hold.
      ignoring('EEXIST', () => {
        fs.mkdirSync(folder);
        fs.chmodSync(folder, fs.statSync(this.folder).mode);
      });
    }
    const part = join(this.folder, own, '%part');
    fs.writeFileSync(part, `${lease}\n${owner}`, { flush: true });
    fs.renameSync(part, join(this.folder, own, account));
  }

  #withInode(inode: bigint | undefined, accounts: readonly string[]): string | undefined {
    return inode === undefined ? undefined : accounts.find((account) => this.#stat(account)?.ino === inode);
  }

  #restore({ account, lease }: Hold): void {
    const leaving = join(HOLDS, this.holder, account + LEAVING);
    this.#link(leaving, lease);
    this.#remove(leaving);
  }

  #holdsOn(account: string, except?: string): Hold[] {
    return this.#holders().flatMap((holder) =>
      holder === except ? [] : (this.#read(holder, account) ?? []),
    );
  }

  #holders(): string[] {
    return this.#namesIn('');
  }

  #namesIn(holder: string): string[] {
    return ignoring('ENOENT', () => fs.readdirSync(join(this.folder, HOLDS, holder))) ?? [];
  }

  #read(holder: string, account: string): Hold | undefined {
    const text = ignoring('ENOENT', () => fs.readFileSync(join(this.folder, HOLDS, holder, account), 'utf8'));
    const [lease = '', ...owner] = text?.split('\n') ?? [];
    return text === undefined ? undefined : { account, lease, owner: owner.join('\n') };
  }

  /** `false` if the name is taken. */
  #link(file: string, name: string): boolean {
    const link = () => {
      fs.linkSync(join(this.folder, file), join(this.folder, name));
      return true;
    };
    return ignoring('EEXIST', link) ?? false;
  }

  #remove(name: string): void {
    fs.rmSync(join(this.folder, name), { force: true });
  }

  /** An inode's number can be too large for a `number`. */
  #stat(name: string): fs.BigIntStats | undefined {
    return fs.lstatSync(join(this.folder, name), { bigint: true, throwIfNoEntry: false });
  }
}
