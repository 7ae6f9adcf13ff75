// The files of `crema usage cloud`.
import { stat } from 'node:fs/promises';
import { Catalogue } from '../../../accelerators/catalogue.js';
import { readFlavours } from '../../../accelerators/flavours.js';
import { readServers } from '../../../accelerators/servers.js';
import type { Cloud, Listed } from '../../../accounting/cloud/machines.js';
import { CremaError } from '../../../base/errors.js';
import { decodeText } from '../../../base/text.js';
import { formatBytes, MiB, toSeconds } from '../../../base/units.js';
import type { Config } from '../../../ce-server/config/schema.js';
import { readInput } from '../../files.js';
import { note, warn } from '../../terminal.js';

/** Nova says some 3 KiB of each server. */
const MAX_LIST_BYTES = 128 * MiB;

async function readListFile<T>(file: string, read: (json: string) => T): Promise<T> {
  const bytes = await readInput(file, MAX_LIST_BYTES);
  if (bytes.length > MAX_LIST_BYTES) {
    throw new CremaError('too-large', `${file} is larger than the limit of ${formatBytes(MAX_LIST_BYTES)}`);
  }
  try {
    return read(decodeText(bytes));
  } catch (error) {
    throw error instanceof CremaError ? new CremaError(error.code, `${file}: ${error.message}`) : error;
  }
}

export async function cloudOf(config: Config, file = config.cloud?.flavours): Promise<Cloud> {
  const catalogue = new Catalogue(config.accelerators);
  const flavours = file
    ? await readListFile(file, (json) =>
        readFlavours(json, catalogue, (message) => warn(`${file}: ${message}`)),
      )
    : undefined;
  return { site: config.site.name, catalogue, flavours, projects: config.cloud?.projects ?? [] };
}

/** A list does not say when it was taken, and an old one must not keep its servers running until today. */
export async function listedServers(file: string, at: Date | undefined): Promise<Listed[]> {
  const { servers, unreadable, hasNextPage } = await readListFile(file, readServers);
  for (const problem of unreadable) note(`${file}: ${problem}`);
  if (unreadable.length > 0) process.exitCode = 1;
  if (hasNextPage) warn(`${file} is one page of a longer list; give the pages after it too`);
  const savedMs = at?.getTime() ?? (file === '-' ? Infinity : (await stat(file)).mtimeMs);
  const listedAt = toSeconds(Math.min(savedMs, Date.now()));
  return servers.map((server) => ({ ...server, listedAt }));
}
