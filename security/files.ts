import { readdirSync, readFileSync, statSync } from 'node:fs';
import { codeOf, CremaError, messageOf } from '../base/errors.js';
import { decodeText } from '../base/text.js';
import { formatBytes } from '../base/units.js';

const LASTING_FAILURES: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'is not a folder, or not in one',
  EACCES: 'may not be read by this account',
  ELOOP: 'is a loop of symbolic links',
};

/** A lasting failure is `invalid-input`; one that may pass, such as too many open files, is `unavailable`. */
function accessing<T>(path: string, access: () => T): T {
  try {
    return access();
  } catch (cause) {
    const lasting = LASTING_FAILURES[codeOf(cause) ?? ''];
    throw lasting
      ? new CremaError('invalid-input', `${path} ${lasting}`, { cause })
      : new CremaError('unavailable', `${path} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

export function listFolder(dir: string): string[] {
  return accessing(dir, () => readdirSync(dir).sort());
}

export function readBytes(file: string, maxBytes: number): Buffer {
  const stats = accessing(file, () => statSync(file));
  if (!stats.isFile()) throw new CremaError('invalid-input', `${file} is not a regular file`);
  if (stats.size > maxBytes) {
    throw new CremaError('too-large', `${file} is larger than the limit of ${formatBytes(maxBytes)}`);
  }
  return accessing(file, () => readFileSync(file));
}

export function readText(file: string, maxBytes: number): string {
  return decodeText(readBytes(file, maxBytes));
}

/** A string that changes whenever the file, or the file that it links to, does. */
export function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return `${file} ${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** What `read` gives, or why it never will while the file stays as it is. A passing failure is thrown. */
export function orFault<T>(read: () => T): T | CremaError {
  try {
    return read();
  } catch (error) {
    if (error instanceof CremaError && error.code !== 'unavailable') return error;
    throw error;
  }
}
