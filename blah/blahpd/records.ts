// What outlasts the process, for one account and one batch system. Plain files, since home folders are often on NFS.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CremaError, unless } from '../../base/errors.js';
import { DAY_MS } from '../../base/units.js';
import { ATTEMPT_FILES } from '../wrapper/files.js';
import { MAX_REPORT_BYTES } from '../wrapper/report.js';
import type { Status } from './status.js';

const KEEP_ENDED_MS = 14 * DAY_MS;

/** `blah_`, a digest of the submit, `_`, and a random part. */
export const TAG = /^blah_[\da-f]{20}_[\da-f]{8}$/;

export interface JobRecord {
  readonly tag: string;
  /** Unix seconds. */
  readonly submitTime: number;
  /** Absent until the submit has given one. */
  readonly batchId?: string;
  /** Of the job's proxy. */
  readonly dn?: string;
  readonly final?: Status;
}

const ifAbsent = unless('ENOENT');

async function writeWhole(file: string, text: string): Promise<void> {
  const part = `${file}.${randomUUID()}.part`;
  await fs.writeFile(part, text, { mode: 0o600 });
  const handle = await fs.open(part, 'r+');
  await handle.sync().finally(() => handle.close());
  await fs.rename(part, file);
}

/**
 * `jobs/TAG/` is a job's folder, and `open/TAG` or `ended/TAG` its record. `unheard/DIGEST` is a link whose text is
 * the tag of a submit, from when that begins until the client shows that it has the job's id.
 */
export class Records {
  private constructor(readonly root: string) {}

  static async open(root: string): Promise<Records> {
    await fs.mkdir(dirname(root), { recursive: true, mode: 0o700 });
    const owner = await fs.lstat(dirname(root));
    if (!owner.isDirectory() || owner.uid !== process.getuid?.())
      throw new CremaError(
        'forbidden',
        `${dirname(root)} is not this account's folder; ask the site to remove it`,
      );
    for (const part of ['jobs', 'open', 'ended', 'unheard'])
      await fs.mkdir(join(root, part), { recursive: true, mode: 0o700 });
    return new Records(root);
  }

  folderOf(tag: string): string {
    return join(this.root, 'jobs', tag);
  }

  async openTags(): Promise<string[]> {
    return (await fs.readdir(join(this.root, 'open'))).filter((name) => !name.endsWith('.part'));
  }

  async get(tag: string): Promise<JobRecord | undefined> {
    // In this order, a record that another process is ending is found in one place or the other.
    const read = (part: string) => fs.readFile(join(this.root, part, tag), 'utf8').catch(ifAbsent);
    const open = await read('open');
    const text = (await read('ended')) ?? open;
    return text === undefined ? undefined : (JSON.parse(text) as JobRecord);
  }

  async save(record: JobRecord): Promise<void> {
    const { tag, final } = record;
    await writeWhole(join(this.root, final ? 'ended' : 'open', tag), JSON.stringify(record));
    if (!final) return;
    await this.removeFile(tag, ATTEMPT_FILES.proxy);
    await fs.rm(join(this.root, 'open', tag), { force: true });
  }

  /** Gives `tag`, or that of an earlier submit with the same digest, whose id the client may never have got. */
  async begin(tag: string): Promise<string> {
    await fs.symlink(tag, this.#unheard(tag)).catch(unless('EEXIST'));
    return fs.readlink(this.#unheard(tag));
  }

  /** From now on, the same submit ad is a new job. */
  async heard(tag: string): Promise<void> {
    if ((await fs.readlink(this.#unheard(tag)).catch(ifAbsent)) === tag)
      await fs.rm(this.#unheard(tag), { force: true });
  }

  async makeFolder(tag: string): Promise<void> {
    for (const part of [ATTEMPT_FILES.work, ATTEMPT_FILES.output])
      await fs.mkdir(join(this.folderOf(tag), part), { recursive: true, mode: 0o700 });
  }

  writeFile(tag: string, name: string, text: string): Promise<void> {
    return writeWhole(join(this.folderOf(tag), name), text);
  }

  /** The start of a file that the job has written. */
  async readFile(tag: string, name: string): Promise<string | undefined> {
    const file = await fs.open(join(this.folderOf(tag), name)).catch(ifAbsent);
    if (!file) return undefined;
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_REPORT_BYTES)).finally(() => file.close());
    return buffer.toString('utf8', 0, bytesRead);
  }

  removeFile(tag: string, name: string): Promise<void> {
    return fs.rm(join(this.folderOf(tag), name), { force: true });
  }

  /** The batch id that has started the job. With `as`, first tries to take the claim, so that none can. */
  async claim(tag: string, as?: 'nobody'): Promise<string | undefined> {
    const link = join(this.folderOf(tag), ATTEMPT_FILES.claim);
    if (as !== undefined) await fs.symlink(as, link).catch(unless('EEXIST', 'ENOENT'));
    const claim = await fs.readlink(link).catch(ifAbsent);
    return claim === 'nobody' ? undefined : claim;
  }

  async purge(): Promise<void> {
    for (const tag of await fs.readdir(join(this.root, 'ended'))) {
      const record = join(this.root, 'ended', tag);
      const stats = await fs.stat(record).catch(ifAbsent);
      if (!stats || Date.now() - stats.mtimeMs < KEEP_ENDED_MS) continue;
      await this.heard(tag);
      await fs.rm(this.folderOf(tag), { recursive: true, force: true });
      await fs.rm(record, { force: true });
    }
  }

  #unheard(tag: string): string {
    return join(this.root, 'unheard', tag.split('_')[1] ?? '');
  }
}
