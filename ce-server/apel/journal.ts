import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { UsageRecord } from '../../accounting/record.js';
import { CremaError, messageOf } from '../../base/errors.js';
import { pages } from '../../base/pages.js';
import { DAY_MS, toSeconds } from '../../base/units.js';
import { freeze, frozenMonths, monthsAtRisk } from '../store/frozen-months.js';
import { makePrivateFolder, ownLike, syncToDisk } from '../store/private-files.js';
import type { Store } from '../store/store.js';
import type { PublishSettings } from './settings.js';

/** The store's place in the journal. Times here are Unix seconds. */
interface Position {
  /** The latest file that it has written or read. */
  readonly file: string;
  /** Its last record that the journal has. With 0, the next file takes them all. */
  readonly seq: number;
  readonly at: number;
}

/** A file's first line. Each other line is an {@link Entry}. */
interface Header {
  readonly previous: string;
  /** The instance whose records are all here. Such a file needs none before it. */
  readonly allOf?: string;
  readonly at: number;
  readonly frozenMonths: readonly number[];
}

interface Entry {
  readonly owner: string;
  readonly record: UsageRecord;
}

interface Row {
  readonly seq: number;
  readonly owner: string;
  readonly record: string;
}

const FILE = /^\d{10}-[\da-f]{8}\.jsonl\.gz$/;
/** Records for one transaction, for which a running server waits. */
const CHUNK = 500;

const numberOf = (file: string): number => Number(file.slice(0, 10));

/**
 * A copy of the usage records outside the database, written before any message that counts them. APEL replaces a
 * month's totals, so a store that has gone back in time must first get these back. Use it under `publish.lock`.
 */
export class Journal {
  constructor(
    private readonly settings: Pick<PublishSettings, 'journal' | 'journalDays' | 'stateDir'>,
    private readonly store: Store,
  ) {}

  /** Adds the records that were sealed since the last call. */
  async write(): Promise<void> {
    const { store } = this;
    const { journal, stateDir } = this.settings;
    const [position, seq, at] = [this.#position(), store.usage.lastSeq(), toSeconds(Date.now())];
    const isThere = this.#has(position.file);
    if (isThere && position.seq === seq) return;

    const after = isThere ? position.seq : 0;
    const allOf = after === 0 ? store.meta('instance') : undefined;
    const header = { previous: position.file, allOf, at, frozenMonths: frozenMonths(store) };
    const file = `${String(numberOf(position.file) + 1).padStart(10, '0')}-${randomBytes(4).toString('hex')}.jsonl.gz`;
    const part = join(journal, 'part');
    try {
      makePrivateFolder(journal, stateDir);
      fs.rmSync(part, { force: true });
      await pipeline(
        this.#lines(header, after, seq),
        createGzip(),
        fs.createWriteStream(part, { mode: 0o600 }),
      );
      ownLike(part, stateDir);
      syncToDisk(part);
      fs.renameSync(part, join(journal, file));
      syncToDisk(journal);
    } catch (error) {
      throw new CremaError('unavailable', `cannot write to the journal ${journal}: ${messageOf(error)}`);
    }
    await this.#move({ file, seq, at });
  }

  /**
   * Gives the store the records of the files that it does not know, and says how many were new. Where a file is
   * missing or damaged, the months at risk are frozen.
   *
   * @param restoredFrom When the store's backup was taken. Then a journal that has gone is a gap too.
   */
  async recover(restoredFrom?: number): Promise<number> {
    const { store } = this;
    const position = this.#position();
    const before = store.usage.lastSeq();
    const unknown = this.#files().filter((file) => numberOf(file) > numberOf(position.file));
    const now = toSeconds(Date.now());
    let gapUntil = restoredFrom !== undefined && unknown.length === 0 && !this.#has(position.file) ? now : 0;
    let [last, frozen]: [string, readonly number[]] = [position.file, []];
    for (const file of unknown) {
      const header = await this.#read(file);
      if (header?.allOf === store.meta('instance')) gapUntil = 0;
      else if (header?.previous !== last) gapUntil = header?.at ?? now;
      [last, frozen] = [file, header?.frozenMonths ?? frozen];
    }
    if (unknown.length === 0 && gapUntil === 0) return 0;

    const oldest = store.db.sql<number | null>('SELECT min(endTime) FROM usage').pluck().get();
    const from = restoredFrom ?? (position.at || (oldest ?? now));
    const atRisk = gapUntil > 0 ? monthsAtRisk(store, [from, gapUntil]) : [];
    await store.db.write(() => freeze(store, [...frozen, ...atRisk]));
    await this.#move({ file: last, seq: gapUntil > 0 ? 0 : position.seq, at: now });
    return store.usage.lastSeq() - before;
  }

  /** Removes the files that are as old as the records that retention removes. */
  prune(): void {
    const { journal, journalDays } = this.settings;
    for (const file of this.#files().slice(0, -1)) {
      if (Date.now() - fs.statSync(join(journal, file)).mtimeMs < journalDays * DAY_MS) return;
      fs.rmSync(join(journal, file));
    }
  }

  *#lines(header: Header, after: number, until: number): Generator<string> {
    yield `${JSON.stringify(header)}\n`;
    const select = this.store.db.sql<Row>(
      'SELECT seq, owner, record FROM usage WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?',
    );
    for (const rows of pages<Row>((last) => select.all(last?.seq ?? after, until, CHUNK)))
      yield rows
        .map(({ owner, record }) => `{"owner":${JSON.stringify(owner)},"record":${record}}\n`)
        .join('');
  }

  /** Saves a file's records. Gives `undefined` if it is damaged, which only its end can show: so it is read twice. */
  async #read(file: string): Promise<Header | undefined> {
    const { db, usage } = this.store;
    const unpack = (to: PassThrough) =>
      pipeline(fs.createReadStream(join(this.settings.journal, file)), createGunzip(), to);
    try {
      await unpack(new PassThrough().resume());
    } catch (error) {
      if (error instanceof Error && 'syscall' in error) throw error;
      return undefined;
    }

    let header: Header | undefined;
    const entries: Entry[] = [];
    const save = () =>
      db.write(() => entries.splice(0).forEach(({ record, owner }) => usage.save(record, 'sealed', owner)));
    const input = new PassThrough();
    const saveAll = async () => {
      for await (const line of createInterface({ input })) {
        if (!header) header = JSON.parse(line) as Header;
        else if (entries.push(JSON.parse(line) as Entry) === CHUNK) await save();
      }
      await save();
    };
    await Promise.all([saveAll(), unpack(input)]);
    return header;
  }

  #files(): string[] {
    const { journal } = this.settings;
    return (fs.existsSync(journal) ? fs.readdirSync(journal) : []).filter((name) => FILE.test(name)).sort();
  }

  #has(file: string): boolean {
    return file !== '' && fs.existsSync(join(this.settings.journal, file));
  }

  #position(): Position {
    const stored = this.store.meta('journal');
    return stored === '' ? { file: '', seq: 0, at: 0 } : (JSON.parse(stored) as Position);
  }

  #move(position: Position): Promise<void> {
    return this.store.db.write(() => this.store.setMeta('journal', JSON.stringify(position)));
  }
}
