import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { CremaError, messageOf } from '../../base/errors.js';
import { VERSION } from '../../base/package.js';
import { sum } from '../../base/sum.js';
import { formatBytes, MiB } from '../../base/units.js';
import type { Config } from '../config/schema.js';
import { syncToDisk } from '../store/private-files.js';
import { addressOf, COPIES, digestOf, MANIFEST, type Manifest } from './manifest.js';

interface Backup {
  readonly folder: string;
  readonly takenAt: string;
  readonly bytes: number;
}

/** Synced one by one: a server on the same disk would wait for the sync of a whole copy. */
const STEP_PAGES = 2048;

/** Copies a CE's state, beside its server or without one, into a new folder. That gets its name only when it is whole. */
export async function takeBackup(
  config: Config,
  configFile: string,
  destination: string,
  signal: AbortSignal,
): Promise<Backup> {
  const folder = resolve(destination);
  checkPlaces(config, folder);
  let draft = '';
  try {
    draft = fs.mkdtempSync(join(dirname(folder), `.${basename(folder).slice(0, 100)}.partial-`));
    const { takenAt, files } = await fill(draft, config, configFile, signal);
    const bytes = sum(Object.keys(files).map((name) => fs.statSync(join(draft, name)).size));
    signal.throwIfAborted();
    fs.renameSync(draft, folder);
    syncToDisk(dirname(folder));
    return { folder, takenAt, bytes };
  } catch (error) {
    if (draft) fs.rmSync(draft, { recursive: true, force: true });
    const why = signal.aborted ? 'it was interrupted' : messageOf(error);
    throw new CremaError('unavailable', `no backup was made in ${folder}: ${why}`);
  }
}

function checkPlaces({ stateDir, sandbox }: Config, folder: string): void {
  const database = join(stateDir, 'crema.db');
  const stats = fs.statSync(database, { throwIfNoEntry: false });
  if (!stats)
    throw new CremaError('not-found', `there is no ${database}; no server has run with this state folder`);
  try {
    fs.accessSync(database, fs.constants.R_OK);
  } catch {
    throw new CremaError(
      'forbidden',
      `cannot read ${database}; run this as the server's account, or as root`,
    );
  }
  if (fs.existsSync(folder))
    throw new CremaError(
      'conflict',
      `${folder} exists; name a new folder, such as ${join(folder, 'crema-')}$(date +%FT%H%M)`,
    );
  const parent = dirname(folder);
  if (!fs.existsSync(parent))
    throw new CremaError('not-found', `there is no folder ${parent}; make it first`);

  const { bavail, bsize } = fs.statfsSync(parent);
  // Below its reserve, the server would refuse jobs.
  const needed = stats.size + (fs.statSync(parent).dev === stats.dev ? sandbox.reserveMiB * MiB : 0);
  if (bavail * bsize >= needed) return;
  const reserve = needed > stats.size ? ", with the server's sandbox.reserveMiB" : '';
  throw new CremaError(
    'no-space',
    `${parent} has ${formatBytes(bavail * bsize)} free, and needs ${formatBytes(needed)}${reserve}`,
  );
}

async function fill(
  draft: string,
  config: Config,
  configFile: string,
  signal: AbortSignal,
): Promise<Manifest> {
  const { stateDir, sandboxDir } = config;
  const takenAt = new Date().toISOString();
  const copy = (name: keyof typeof COPIES, sql?: string) =>
    copyDatabase(join(stateDir, name), join(draft, COPIES[name]), signal, sql);
  const schema = await copy('crema.db', `REPLACE INTO meta VALUES ('backup', '${takenAt}')`);
  const names: string[] = [COPIES['crema.db'], 'crema.yaml'];
  // After the store, so that it has every job that the store takes for submitted.
  if (fs.existsSync(join(stateDir, 'local.db'))) {
    await copy('local.db');
    names.push(COPIES['local.db']);
  }
  fs.copyFileSync(configFile, join(draft, 'crema.yaml'));
  fs.mkdirSync(join(draft, 'audit'), { mode: 0o700 });
  for (const name of auditFiles(stateDir)) {
    await fs.promises.copyFile(join(stateDir, name), join(draft, name));
    names.push(name);
  }

  const files: Record<string, string> = {};
  for (const name of names) {
    fs.chmodSync(join(draft, name), 0o600);
    files[name] = await digestOf(join(draft, name), signal);
  }
  const { uid } = fs.statSync(join(stateDir, 'crema.db'));
  const manifest = { release: VERSION, schema, takenAt, ce: addressOf(config), sandboxDir, uid, files };
  fs.writeFileSync(join(draft, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`, { mode: 0o600 });
  for (const name of [...names, MANIFEST, 'audit', '.']) syncToDisk(join(draft, name));
  return manifest;
}

function auditFiles(stateDir: string): string[] {
  const folder = join(stateDir, 'audit');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => /^[\d-]+\.jsonl$/.test(name)).map((name) => `audit/${name}`);
}

/** Copies one snapshot, for which no writer waits, checks the copy and runs `sql` on it. Gives its `user_version`. */
async function copyDatabase(from: string, to: string, signal: AbortSignal, sql = ''): Promise<number> {
  fs.writeFileSync(to, '', { mode: 0o600 });
  await withDatabase(from, true, async (source) => {
    // Outside a transaction, the copy would begin again after each commit of the server.
    source.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
    const progress = () => {
      signal.throwIfAborted();
      fs.fsyncSync(descriptor);
      return STEP_PAGES;
    };
    const descriptor = fs.openSync(to, 'r');
    await source.backup(to, { progress }).finally(() => fs.closeSync(descriptor));
  });
  return withDatabase(to, false, (copy) => {
    const verdict = String(copy.pragma('quick_check(1)', { simple: true }));
    if (verdict !== 'ok') throw new Error(`${from} is damaged (${verdict}); keep your earlier backups`);
    copy.exec(`PRAGMA journal_mode = DELETE; ${sql}`);
    return Number(copy.pragma('user_version', { simple: true }));
  });
}

async function withDatabase<T>(
  file: string,
  readonly: boolean,
  use: (sqlite: Sqlite.Database) => T | Promise<T>,
): Promise<T> {
  const sqlite = new Sqlite(file, { readonly });
  try {
    return await use(sqlite);
  } finally {
    sqlite.close();
  }
}
