import { constants, type Stats } from 'node:fs';
import { access, opendir, stat, statfs } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { formatBytes, MiB } from '../../base/units.js';
import { shellWord } from '../../jdl/shell.js';
import { failure, type Finding, Halt, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** By the magic numbers of statfs(2). */
const NETWORK_FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0x6969, 'NFS'],
  [0xff534d42, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0x0bd00bd0, 'Lustre'],
  [0x47504653, 'GPFS'],
  [0x19830326, 'BeeGFS'],
  [0x00c36400, 'CephFS'],
  [0x5346414f, 'AFS'],
  [0x6b414653, 'AFS'],
]);
const TMPFS = 0x01021994;

const OTHERS_WRITE = 0o002;
const OTHERS_READ = 0o004;
const STICKY = 0o1000;

/** The folder itself if it exists, or else the nearest above it. */
async function nearestOf(path: string): Promise<{ nearest: string; stats: Stats }> {
  try {
    return { nearest: path, stats: await stat(path) };
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
    return nearestOf(dirname(path));
  }
}

async function survey({ config }: Site, path: string) {
  const seconds = config.lrms.commandTimeoutSeconds;
  const look = async () => {
    const found = await nearestOf(path);
    return { ...found, disk: await statfs(found.nearest) };
  };
  const found = await Promise.race([look(), sleep(seconds * 1000, undefined, { ref: false })]);
  if (!found)
    throw new Halt(failure(`${path} did not answer within ${seconds} s`, 'see whether its mount is hung'));
  const { nearest, stats, disk } = found;
  if (!stats.isDirectory())
    throw new Halt(failure(`${nearest} is not a folder`, 'move it away, or choose another path'));
  const isWritable = await access(nearest, constants.W_OK | constants.X_OK).then(
    () => true,
    () => false,
  );
  const freeBytes = disk.bavail * disk.bsize;
  const exists = nearest === path;
  const network = NETWORK_FILE_SYSTEMS.get(disk.type);
  const summary = `${path}${exists ? '' : ', which the server will make,'} has ${formatBytes(freeBytes)} free on ${network ?? 'a local disk'}`;
  return { nearest, stats, exists, isWritable, freeBytes, network, isInMemory: disk.type === TMPFS, summary };
}

function* checkReserve({ config }: Site, path: string, freeBytes: number): Generator<Finding> {
  const reserve = config.sandbox.reserveMiB * MiB;
  if (freeBytes >= reserve) return;
  yield failure(
    `${path} has ${formatBytes(freeBytes)} free, and below ${formatBytes(reserve)} every job is refused`,
    'make room, or lower sandbox.reserveMiB',
  );
}

const orElse = (findings: Finding[], summary: string) => (findings.length > 0 ? findings : [ok(summary)]);

export async function* checkStateDir(site: Site): AsyncGenerator<Finding> {
  const { stateDir } = site.config;
  const { stats, exists, isWritable, freeBytes, network, isInMemory, summary } = await survey(site, stateDir);
  const { uid, username } = userInfo();
  const found = [...checkReserve(site, stateDir, freeBytes)];
  const make = `as root: install -d -m 711 -o ${shellWord(username)} ${shellWord(stateDir)}`;
  if (!isWritable)
    found.push(failure(`${username} cannot ${exists ? 'write in' : 'make'} ${stateDir}`, make));
  else if (exists && stats.uid !== uid) {
    found.push(
      warning(
        `${stateDir} belongs to uid ${stats.uid}, but doctor has checked what ${username} can do`,
        "run doctor as the server's account",
      ),
    );
  }
  if (exists && stats.mode & OTHERS_WRITE)
    found.push(
      failure(`every account can replace the database in ${stateDir}`, `chmod 711 ${shellWord(stateDir)}`),
    );
  if (network !== undefined)
    found.push(
      failure(`${stateDir} is on ${network}, where SQLite can lose data`, 'put stateDir on a local disk'),
    );
  if (isInMemory)
    found.push(
      warning(
        `${stateDir} is in memory: a reboot loses every job and record`,
        'put stateDir on a local disk',
      ),
    );
  yield* orElse(found, summary);
}

async function isEmpty(path: string): Promise<boolean> {
  const folder = await opendir(path);
  return (await folder.read().finally(() => folder.close())) === null;
}

export async function* checkSandboxDir(site: Site): AsyncGenerator<Finding> {
  const { stateDir, sandboxDir, sandbox } = site.config;
  const { nearest, stats, exists, isWritable, freeBytes, summary } = await survey(site, sandboxDir);
  const { uid, username } = userInfo();
  const found = [...checkReserve(site, sandboxDir, freeBytes)];
  if (found.length === 0 && freeBytes < (sandbox.reserveMiB + sandbox.quotaMiB) * MiB) {
    found.push(
      warning(
        `${sandboxDir} has ${formatBytes(freeBytes)} free, which one job's sandbox may fill`,
        `make room, or lower sandbox.quotaMiB from ${sandbox.quotaMiB}`,
      ),
    );
  }
  const make = `as root: install -d -m 1733 ${shellWord(sandboxDir)}`;
  const isOpen = exists && (stats.mode & OTHERS_WRITE) !== 0;
  if (!exists && !isWritable) found.push(failure(`${username} cannot make ${sandboxDir}`, make));
  if (isOpen && !(stats.mode & STICKY))
    found.push(failure(`every account can move the others' job folders in ${sandboxDir}`, make));
  else if (isOpen && stats.mode & OTHERS_READ)
    found.push(warning(`every account can list the others' folders in ${sandboxDir}`, make));
  yield* orElse(found, summary);

  // The server opens a sandboxDir that is its own and empty, and a stateDir that holds it.
  const willOpen = !exists || (stats.uid === uid && !isOpen && (await isEmpty(sandboxDir)));
  let passage = exists ? dirname(sandboxDir) : nearest;
  if (passage === stateDir) passage = dirname(stateDir);
  const logins = await site.logins();
  const barred = await (willOpen
    ? logins.failing('[ -x "$1" ]', passage)
    : logins.failing('[ -w "$1" ] && [ -x "$1" ]', sandboxDir));
  if (barred.length === 0) return;
  yield failure(
    `${listed(barred)} cannot make job folders in ${sandboxDir}`,
    `let every mapped account pass the folders above it (chmod o+x)${willOpen ? '' : `, and ${make}`}`,
  );
}
