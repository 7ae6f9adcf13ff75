import { codeOf, CremaError, messageOf, within } from '../base/errors.js';
import { matchesGlob } from '../base/glob.js';
import { significantLines } from '../base/text.js';
import { MiB } from '../base/units.js';
import { ownerOf, parseDn } from './dn.js';
import { readText, stampOf } from './files.js';
import type { Identity } from './identity.js';

const MAX_MAPFILE_BYTES = 16 * MiB;
const MAX_LINE_LENGTH = 8192;

const LINE = /^(?:"(?<quoted>(?:[^"\\]|\\.)*)"|(?<bare>[^\s"]\S*)(?!\S))(?<rest>.*)$/s;
/** A DN starts with an attribute, as in `/DC=org`, and an FQAN with the name of a VO. */
const FQAN = /^\/[^/=\s]+(\/|$)/;
export const ACCOUNT = /^[A-Za-z_][\w.-]{0,31}$/;
export const POOL = /^\.[\w.-]{0,31}$/;

interface Entry {
  readonly pattern: string;
  readonly account: string;
  readonly line: number;
}

export interface Mapping extends Entry {
  readonly kind: 'dn' | 'fqan' | 'dn-pattern';
  readonly isPool: boolean;
}

interface Entries {
  readonly byOwner: Map<string, Entry>;
  readonly fqans: Entry[];
  readonly dnPatterns: Entry[];
}

/** What gives out the accounts of pools. */
export interface Pools {
  /** @param pool With no dot. */
  accountOf(pool: string, identity: Identity, isByFqan: boolean): string;
}

/** Maps identities to local accounts by a file of lines `"DN or FQAN" account`. */
export class GridMapfile {
  #stamp: string | undefined;
  #entries: Entries;
  #pools?: Pools;

  /** Throws `invalid-config` with the file and line of the first mistake. */
  constructor(
    private readonly file: string,
    private readonly onProblem?: (message: string) => void,
  ) {
    this.#stamp = stampOf(file);
    const text = within('invalid-config', 'cannot read the grid-mapfile', () =>
      readText(file, MAX_MAPFILE_BYTES),
    );
    this.#entries = parseEntries(file, text);
  }

  /** Rereads the file if it has changed, and says whether the mappings were replaced. A mistake keeps the old ones. */
  refresh(): boolean {
    const stamp = stampOf(this.file);
    if (stamp === this.#stamp) return false;
    this.#stamp = stamp;
    try {
      this.#entries = parseEntries(this.file, readText(this.file, MAX_MAPFILE_BYTES));
      return true;
    } catch (error) {
      if (codeOf(error) === 'unavailable') this.#stamp = undefined;
      this.onProblem?.(`${messageOf(error)}; the mappings read earlier stay in force`);
      return false;
    }
  }

  /** The lines in force, in the file's order. */
  get mappings(): Mapping[] {
    const { byOwner, fqans, dnPatterns } = this.#entries;
    const as = (kind: Mapping['kind']) => (entry: Entry) => ({
      ...entry,
      kind,
      isPool: POOL.test(entry.account),
    });
    return [
      ...[...byOwner.values()].map(as('dn')),
      ...fqans.map(as('fqan')),
      ...dnPatterns.map(as('dn-pattern')),
    ].sort((a, b) => a.line - b.line);
  }

  /** The user's own line wins; then each FQAN in the proxy's order; then DNs with wildcards. */
  accountOf(identity: Identity): string | undefined {
    const entry =
      this.#entries.byOwner.get(identity.owner) ??
      this.#entryByFqan(identity.fqans) ??
      this.#entries.dnPatterns.find(({ pattern }) => matchesGlob(pattern, identity.dn));
    return entry && this.resolve(entry.account, identity, FQAN.test(entry.pattern));
  }

  /** An account's name as it is; for `.pool`, the account of that pool which is leased to the identity. */
  resolve(account: string, identity: Identity, isByFqan = false): string {
    if (!POOL.test(account)) return account;
    if (this.#pools) return this.#pools.accountOf(account.slice(1), identity, isByFqan);
    throw new CremaError(
      'forbidden',
      `"${identity.dn}" is mapped to the pool ${account}, and there is no gridmapdir to lease an account from`,
    );
  }

  leaseFrom(pools: Pools): void {
    this.#pools = pools;
  }

  #entryByFqan(fqans: readonly string[]): Entry | undefined {
    for (const spellings of fqans.map(spellingsOf)) {
      const entry = this.#entries.fqans.find(({ pattern }) =>
        spellings.some((fqan) => matchesGlob(pattern, fqan)),
      );
      if (entry) return entry;
    }
    return undefined;
  }
}

/** `/vo`, `/vo/Role=NULL` and `/vo/Role=NULL/Capability=NULL` are one FQAN, and a pattern may match any of them. */
function spellingsOf(fqan: string): string[] {
  const short = fqan.replace(/\/Capability=NULL$/, '').replace(/\/Role=NULL$/, '');
  if (short.includes('/Capability=')) return [short];
  const withRole = short.includes('/Role=') ? short : `${short}/Role=NULL`;
  return [short, withRole, `${withRole}/Capability=NULL`];
}

function parseEntries(file: string, text: string): Entries {
  const entries: Entries = { byOwner: new Map(), fqans: [], dnPatterns: [] };
  for (const { text: written, number: line } of significantLines(text)) {
    within('invalid-config', `${file}:${line}`, () => addEntry(entries, { ...parseLine(written), line }));
  }
  return entries;
}

function addEntry({ byOwner, fqans, dnPatterns }: Entries, entry: Entry): void {
  if (FQAN.test(entry.pattern)) {
    fqans.push({ ...entry, pattern: respellFqan(entry.pattern) });
    return;
  }
  const dn = parseDn(entry.pattern);
  const owner = ownerOf(dn);
  if (dn.text.includes('*')) dnPatterns.push({ ...entry, pattern: dn.text });
  else if (!byOwner.has(owner)) byOwner.set(owner, entry);
}

function respellFqan(pattern: string): string {
  return pattern
    .replace(/\/role=/i, '/Role=')
    .replace(/\/capability=/i, '/Capability=')
    .replace(/=null(?=\/|$)/gi, '=NULL');
}

function parseLine(text: string): Omit<Entry, 'line'> {
  if (text.length > MAX_LINE_LENGTH) throw new Error(`the line is longer than ${MAX_LINE_LENGTH} characters`);
  if (/^[“”„‘']/.test(text)) throw new Error('use plain double quotes (") around the DN or FQAN');
  const { quoted, bare, rest } = LINE.exec(text)?.groups ?? {};
  const pattern = (quoted ?? bare)?.trim();
  if (pattern === undefined || rest === undefined) throw new Error('the closing quote is missing');

  // Globus lets a client choose among several accounts; the first is the default.
  const [account = '', ...others] = rest
    .replace(/\s#.*/s, '')
    .split(',')
    .map((name) => name.trim());
  if (account === '') throw new Error('no account follows; write "DN or FQAN" account');
  for (const name of [account, ...others]) {
    if (name === 'root') throw new Error('no job may run as root; name an unprivileged account');
    if (!ACCOUNT.test(name) && !POOL.test(name)) {
      const hint = bare !== undefined && /\s/.test(name) ? '; a DN with spaces needs double quotes' : '';
      throw new Error(`"${name}" is not an account name${hint}`);
    }
  }
  return { pattern, account };
}
