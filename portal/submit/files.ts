// Reading the files that the user has chosen.
import { Failure } from '../api/request.js';

const MAX_JDL_BYTES = 2 ** 20;
const BYTE_ORDERS: Readonly<Record<string, string>> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** A browser reads a file only for as long as it stays as it was when it was chosen. */
async function bytesOf(file: File, most: number): Promise<Uint8Array> {
  try {
    return new Uint8Array(await (file.size > most ? file.slice(0, most) : file).arrayBuffer());
  } catch {
    throw new Failure(
      'invalid-input',
      `"${file.name}" cannot be read. If it has changed or moved, add it again; if it is a folder, pack it into one file`,
    );
  }
}

/** Its upload would fail just as if the CE were away. */
export const requireReadable = (file: File) => bytesOf(file, 1);

export async function readJdl(file: File): Promise<string> {
  if (file.size > MAX_JDL_BYTES)
    throw new Failure('too-large', `${file.name} is larger than 1 MiB, the limit for a JDL`);
  const bytes = await bytesOf(file, MAX_JDL_BYTES);
  const encoding = BYTE_ORDERS[bytes.subarray(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(
      'invalid-input',
      `${file.name} is neither UTF-8 nor UTF-16; save it as plain text in UTF-8`,
    );
  }
}
