// Reads a vomsdir: VO/HOST.lsc lists the names in the certificate chain of a VOMS server.
import { basename, dirname, join } from 'node:path';
import { CremaError, within } from '../base/errors.js';
import { significantLines } from '../base/text.js';
import { KiB } from '../base/units.js';
import { parseDn, type Dn } from './dn.js';
import { listFolder, orFault, readText } from './files.js';

const MAX_LSC_BYTES = 64 * KiB;

/** The alternative chains of an .lsc file, each from the server's name upwards; or what is wrong with the file. */
export type Lsc = readonly (readonly Dn[])[] | CremaError;

/** Every .lsc file under `dir`. A folder that cannot be listed, or a file among the folders, has none. */
export function listLscFiles(dir: string): string[] {
  const list = (folder: string) => {
    const names = orFault(() => listFolder(folder));
    return names instanceof CremaError ? [] : names.map((name) => join(folder, name));
  };
  return list(dir)
    .flatMap(list)
    .filter((file) => file.endsWith('.lsc'));
}

export function lscName(vo: string, host: string): string {
  return `${vo}/${host.toLowerCase()}.lsc`;
}

/** The files by {@link lscName}. An attribute certificate's own words for VO and host thus never reach the disk. */
export function readLscFiles(files: readonly string[]): Map<string, Lsc> {
  return new Map(
    files.map((file) => [
      lscName(basename(dirname(file)), basename(file, '.lsc')),
      orFault(() => readLsc(file)),
    ]),
  );
}

function readLsc(file: string): Dn[][] {
  const chains: Dn[][] = [[]];
  for (const { text, number } of significantLines(readText(file, MAX_LSC_BYTES))) {
    if (/^[- ]*NEXT CHAIN[- ]*$/i.test(text)) chains.push([]);
    else chains.at(-1)?.push(within('invalid-input', `${file}:${number}`, () => parseDn(unquote(text))));
  }
  const listed = chains.filter((chain) => chain.length > 0);
  if (listed.length === 0 || listed.some((chain) => chain.length < 2)) {
    throw new CremaError('invalid-input', `${file} needs the server's DN and then its CA's, a line each`);
  }
  // A longer chain is written as pairs of subject and issuer, which repeats each CA.
  return listed.map((chain) => chain.filter((dn, index) => dn.key !== chain[index - 1]?.key));
}

const unquote = (text: string) => text.replace(/^"(.*)"$/, '$1');
