import { CremaError, messageOf } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { type BanList, BanSet, nameToBan, type Suspect } from '../../security/ban-list.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { Ban } from '../rest/admin-schemas.js';
import { type StoredBan, StoredBans } from '../store/bans.js';
import type { Database } from '../store/database.js';

const MAX_BANS = 10_000;

const viewOf = ({ author, at, ...ban }: StoredBan): Ban => ({ ...ban, by: author, at: isoTime(at) });

/**
 * Those whom the site keeps out: the lines of its ban file, which the CE never writes, and the names that its
 * administrators have given it, which are in the database.
 */
export class Bans {
  readonly #table: StoredBans;
  #stored: BanSet;
  #file?: BanList;
  #generation = 0;

  constructor(
    private readonly db: Database,
    private readonly site: { readonly banFile?: BanList },
  ) {
    this.#table = new StoredBans(db);
    this.#stored = this.#read();
  }

  get size(): number {
    return this.#stored.size + (this.site.banFile?.size ?? 0);
  }

  has(suspect: Suspect): boolean {
    return this.#stored.has(suspect) || this.site.banFile?.has(suspect) === true;
  }

  /** Rereads the file if it has changed, and gives a number that grows whenever somebody may have been banned. */
  refresh(): number {
    const { banFile } = this.site;
    if (banFile?.refresh() || banFile !== this.#file) this.#generation++;
    this.#file = banFile;
    return this.#generation;
  }

  list(caller: Caller): Ban[] {
    requireAdmin(caller, 'read', 'see the bans');
    const lines = this.site.banFile?.lines ?? [];
    return [
      ...this.#table.all().map(viewOf),
      ...lines.map(({ name, comment = null, place }) => ({
        id: null,
        name,
        reason: comment,
        by: place,
        at: null,
      })),
    ];
  }

  /** Resolves when the ban is on disk, and in force. */
  async add(caller: Caller, written: string, reason?: string): Promise<Ban> {
    requireAdmin(caller, 'modify', 'ban');
    const name = parseName(written);
    if (new BanSet([name]).has(caller.identity))
      throw new CremaError(
        'conflict',
        `${name} covers you, who could then not lift the ban; if you mean that, use crema admin ban -c on the CE's host`,
      );
    const ban = await this.db.write(() => {
      const added = this.#table.add({
        name,
        reason: reason || null,
        author: caller.identity.dn,
        at: Date.now(),
      });
      if (this.#table.count() <= MAX_BANS) return added;
      throw new CremaError('too-large', `the limit is ${MAX_BANS} bans; lift some, or use users.banFile`);
    });
    this.#stored = this.#read();
    this.#generation++;
    return viewOf(ban);
  }

  async remove(caller: Caller, id: string): Promise<Ban> {
    requireAdmin(caller, 'modify', 'lift a ban');
    const ban = /^\d{1,15}$/.test(id) && (await this.db.write(() => this.#table.remove(Number(id))));
    if (!ban)
      throw new CremaError('not-found', `there is no ban ${id.slice(0, 100)}; it may have been lifted`);
    this.#stored = this.#read();
    return viewOf(ban);
  }

  #read(): BanSet {
    return new BanSet(this.#table.all().map(({ name }) => name));
  }
}

function parseName(written: string): string {
  try {
    return nameToBan(written);
  } catch (error) {
    throw new CremaError('invalid-input', messageOf(error));
  }
}
