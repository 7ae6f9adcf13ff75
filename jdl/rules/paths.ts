import { quote, utf8Length } from '../text.js';

const MAX_NAME_BYTES = 255;
export const MAX_PATH_PARTS = 32;
const SCHEMES = ['https', 'gsiftp', 'davs', 'root', 'roots'];

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Without those that lead nowhere: `./a//b/` has `a` and `b`. */
export const pathParts = (path: string): string[] =>
  path.split('/').filter((part) => part !== '' && part !== '.');

/** The path of a `file:` URI. Any other path stays as it is. */
export const localPath = (entry: string): string => entry.replace(/^file:(\/\/(localhost(?=\/))?)?/i, '');

/** Whether a path stays in its sandbox. Only ADL and xRSL have paths of several parts. */
export function isSandboxName(name: string): boolean {
  const parts = name.split('/', MAX_PATH_PARTS + 1);
  return (
    parts.length <= MAX_PATH_PARTS &&
    parts.every((part) => /^(?!\.\.?$)[^\0]+$/.test(part) && utf8Length(part) <= MAX_NAME_BYTES)
  );
}

/** The scheme of a URI, in lower case. Grid file names (`lfn:`, `guid:`) have no slashes after theirs. */
export function schemeOf(text: string): string | undefined {
  return /^(?:[a-z][a-z\d+.-]*(?=:\/\/)|(?:lfn|guid)(?=:)|file(?=:\/))/i.exec(text)?.[0].toLowerCase();
}

// Each of these gives a problem and its remedy, worded to follow the quoted value, or nothing.

export function fileProblem(path: string): string | undefined {
  if (['', '.', '..'].includes(baseName(path)) || path.endsWith('\\')) {
    return 'names a folder; name a file (tar can pack a folder into one)';
  }
  // No character has over three bytes for each of its UTF-16 units, so shorter names need no look.
  if (path.match(/(?<![^/])[^/]{86,}/g)?.some((part) => utf8Length(part) > MAX_NAME_BYTES)) {
    return `has a name of more than ${MAX_NAME_BYTES} bytes; shorten it`;
  }
  return undefined;
}

export function climbProblem(path: string): string | undefined {
  return `/${path}/`.includes('/../') ? `has a ".." part; name a file inside the job's folder` : undefined;
}

export function uriProblem(uri: string, schemes = SCHEMES): string | undefined {
  const scheme = schemeOf(uri);
  const remedy = `use ${schemes.map((allowed) => `${allowed}://`).join(' or ')} with a host and a path`;
  if (scheme === undefined) return `is not a URI; ${remedy}`;
  if (!schemes.includes(scheme)) return `has the unsupported protocol ${quote(scheme)}; ${remedy}`;
  return /^\w+:\/\/[^/?#\s]+([/?#]|$)/.test(uri) ? undefined : `has no proper host; ${remedy}`;
}
