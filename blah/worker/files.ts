// File access within one job's folder. The job may have planted links anywhere in it, at any moment, so a
// path is judged by where the kernel says that it led once it is open, not by looking before opening.
import { constants, readlinkSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, CremaError, unless } from '../../base/errors.js';
import { MAX_PATH_PARTS } from '../../jdl/rules/paths.js';

/** `path` is relative to the job's `folder`, whose parent is the account's own folder. */
export interface Place {
  readonly folder: string;
  readonly path: string;
}

const { O_RDONLY, O_WRONLY, O_CREAT, O_TRUNC, O_SYNC, O_NONBLOCK, O_NOFOLLOW, O_DIRECTORY } = constants;
const SYNCED_ANEW = O_WRONLY | O_CREAT | O_TRUNC | O_SYNC | O_NOFOLLOW | O_NONBLOCK;
const MAX_LISTED = 10_000;

const viaDescriptor = (handle: fs.FileHandle): string => `/proc/self/fd/${handle.fd}`;

/** Only the site's own part of the path may have links. */
async function withRealRoot(folder: string): Promise<string> {
  return join(await fs.realpath(dirname(dirname(folder))), basename(dirname(folder)), basename(folder));
}

/** Gives `use` a name for the folder that no later swap of a link can redirect. */
async function inFolder<T>(
  { folder, path }: Place,
  use: (pinned: string, handle: fs.FileHandle) => Promise<T>,
): Promise<T> {
  const handle = await fs.open(join(folder, path), O_RDONLY | O_DIRECTORY);
  try {
    // The kernel answers this from memory, so not even a hung file system can block it.
    const reached = `${readlinkSync(viaDescriptor(handle))}/`;
    if (!reached.startsWith(`${folder}/`) && !reached.startsWith(`${await withRealRoot(folder)}/`))
      throw new CremaError('forbidden', `${path} leads out of the job's folder`);
    return await use(viaDescriptor(handle), handle);
  } finally {
    await handle.close();
  }
}

function atEntry<T>(place: Place, use: (entry: string, parent: fs.FileHandle) => Promise<T>): Promise<T> {
  const parent = { folder: place.folder, path: dirname(place.path) };
  return inFolder(parent, (pinned, handle) => use(`${pinned}/${basename(place.path)}`, handle));
}

function withFile<T>(place: Place, flags: number, use: (file: fs.FileHandle, size: number) => Promise<T>) {
  return atEntry(place, async (entry) => {
    // Without O_NONBLOCK, opening a FIFO would wait for ever.
    const file = await fs.open(entry, flags | O_NOFOLLOW | O_NONBLOCK, 0o600);
    try {
      const stats = await file.stat();
      if (!stats.isFile()) throw new CremaError('not-found', `${place.path} is not a plain file`);
      return await use(file, stats.size);
    } finally {
      await file.close();
    }
  });
}

/**
 * Makes the account's folder, the job's folder and these folders within it, and then files that nobody reads yet.
 * Syncing a new file takes the new folders above it to disk too.
 *
 * @param files Texts by path.
 */
export async function makeFolders(args: {
  folder: string;
  paths: readonly string[];
  files?: Readonly<Record<string, string>>;
}) {
  const { folder, paths, files = {} } = args;
  await checkOwn(dirname(folder)).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return makeOwn(dirname(folder));
  });
  await makeOwn(folder);
  const entries = [...paths, ...Object.keys(files)];
  // Each call into the thread pool costs more than the work itself, so a folder is opened once for all its entries.
  for (const parent of new Set(entries.map(dirname))) {
    await inFolder({ folder, path: parent }, async (pinned) => {
      for (const path of entries.filter((each) => dirname(each) === parent)) {
        const [entry, text] = [`${pinned}/${basename(path)}`, files[path]];
        if (text === undefined) await fs.mkdir(entry, 0o700).catch(unless('EEXIST'));
        else await fs.writeFile(entry, text, { flag: SYNCED_ANEW, mode: 0o600 });
      }
    });
  }
  return null;
}

async function checkOwn(path: string): Promise<void> {
  const stats = await fs.lstat(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.())
    throw new CremaError('forbidden', `${path} is not a folder of this account; ask the site to remove it`);
}

function makeOwn(path: string): Promise<void> {
  return fs.mkdir(path, 0o700).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
    return checkOwn(path);
  });
}

async function makeParents({ folder, path }: Place): Promise<void> {
  const parent = { folder, path: dirname(path) };
  if (parent.path === '.' || (await fs.stat(join(folder, parent.path)).catch(unless('ENOENT')))) return;
  await makeParents(parent);
  await atEntry(parent, (entry) => fs.mkdir(entry, 0o700)).catch(unless('EEXIST'));
}

/** Writes at `offset`. With `keepAs`, the file is then complete: it is cut there, synced and renamed. */
export function write(args: Place & { offset: number; keepAs?: string }, data: Buffer) {
  return withFile(args, O_WRONLY | O_CREAT, async (file) => {
    for (let done = 0; done < data.length;) {
      done += (await file.write(data, done, data.length - done, args.offset + done)).bytesWritten;
    }
    if (args.keepAs !== undefined) {
      await file.truncate(args.offset + data.length);
      await file.sync();
      await makeParents({ folder: args.folder, path: args.keepAs });
      await atEntry({ folder: args.folder, path: args.keepAs }, async (kept, parent) => {
        await atEntry(args, (entry) => fs.rename(entry, kept));
        await parent.sync();
      });
    }
    return null;
  });
}

/** Gives the file's size, and up to `length` of its bytes from `offset`. */
export function read(args: Place & { offset: number; length: number }) {
  return withFile(args, O_RDONLY, async (file, size) => {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(args.length, size - args.offset)));
    const { bytesRead } = await file.read(buffer, 0, buffer.length, args.offset);
    return { size, data: buffer.subarray(0, bytesRead) };
  });
}

/** Gives a file of another job of this account a name in this one too. Where no link can be made, it is copied. */
export function link(args: Place & { source: Place }) {
  return withFile(args.source, O_RDONLY, (file) =>
    atEntry(args, async (entry) => {
      await fs.unlink(entry).catch(unless('ENOENT'));
      await atEntry(args.source, (source) => fs.link(source, entry)).catch(() =>
        fs.copyFile(viaDescriptor(file), entry, constants.COPYFILE_EXCL),
      );
      return null;
    }),
  );
}

/** The plain files below a folder, by their paths in it. */
export async function list({ folder, path }: Place) {
  const files: { name: string; size: number }[] = [];
  const prefixes = [''];
  for (const prefix of prefixes) {
    await inFolder({ folder, path: join(path, prefix) }, async (pinned) => {
      for await (const { name } of await fs.opendir(pinned)) {
        const stats = await fs.lstat(`${pinned}/${name}`).catch(unless('ENOENT'));
        if (stats?.isFile()) files.push({ name: prefix + name, size: stats.size });
        if (stats?.isDirectory() && prefix.split('/').length < MAX_PATH_PARTS)
          prefixes.push(`${prefix}${name}/`);
        if (files.length > MAX_LISTED || prefixes.length > MAX_LISTED)
          throw new CremaError('too-large', `${path} has over ${MAX_LISTED} files`);
      }
    });
  }
  return files;
}

/** Reads a claim, which is a symbolic link's text. With `as`, first tries to make it; only one maker can win. */
export function claim(args: Place & { as?: string }) {
  return atEntry(args, async (entry) => {
    if (args.as !== undefined) await fs.symlink(args.as, entry).catch(unless('EEXIST'));
    return (await fs.readlink(entry).catch(unless('ENOENT', 'EINVAL'))) ?? null;
  });
}

export async function removeFile(place: Place) {
  await atEntry(place, (entry) => fs.unlink(entry)).catch(unless('ENOENT'));
  return null;
}

export async function removeFolder({ folder }: { folder: string }) {
  const remove = () => fs.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await makeRemovable(folder);
    await remove();
  });
  return null;
}

/** Package caches and unpacked archives often hold folders that even their owner may not write to. */
async function makeRemovable(path: string): Promise<void> {
  if (!(await fs.lstat(path)).isDirectory()) return;
  await fs.chmod(path, 0o700);
  for (const name of await fs.readdir(path)) await makeRemovable(join(path, name));
}
