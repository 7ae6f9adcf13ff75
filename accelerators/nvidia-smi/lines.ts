import { CremaError } from '../../base/errors.js';
import { utf16Of } from '../../base/text.js';
import { formatBytes, MiB } from '../../base/units.js';

/** The full tables of eight GPUs, with every column, are 5 MiB and 32,000 lines. */
export const MAX_INPUT_BYTES = 32 * MiB;
const MAX_LINES = 1_000_000;
/** The header of `--query-gpu` with every field has 7,000 characters. */
const MAX_LINE_LENGTH = 65_536;

const tooLarge = (file: string, what: string) =>
  new CremaError('too-large', `${file}: ${what}; split it into smaller files`);

/** The text of a tool's saved output, whatever its encoding. */
export function decode(source: string | Uint8Array, file: string): string {
  if (Buffer.byteLength(source) > MAX_INPUT_BYTES) {
    throw tooLarge(file, `is larger than ${formatBytes(MAX_INPUT_BYTES)}`);
  }
  return typeof source === 'string' ? source : new TextDecoder(utf16Of(source)).decode(source);
}

/** The lines of a saved CSV, whatever its encoding and line ends. */
export function linesOf(source: string | Uint8Array, file: string): string[] {
  const lines = decode(source, file).split(/\r\n?|\n/, MAX_LINES + 2);
  if (lines.at(-1) === '') lines.pop();
  if (lines.length > MAX_LINES) throw tooLarge(file, `has more than ${MAX_LINES} lines`);

  const long = lines.findIndex((line) => line.length > MAX_LINE_LENGTH);
  if (long >= 0) {
    throw new CremaError(
      'too-large',
      `${file}:${long + 1}: the line has more than ${MAX_LINE_LENGTH} characters, so this is not nvidia-smi's CSV`,
    );
  }
  return lines;
}
