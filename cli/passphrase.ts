import { createInterface } from 'node:readline/promises';
import { CremaError } from '../base/errors.js';
import { KiB } from '../base/units.js';
import { printable } from './terminal.js';

const MAX_BYTES = 4 * KiB;

/** Asks on the terminal without echo, or else takes the first line of standard input. */
export function askPassphrase(file: string): Promise<string> {
  return process.stdin.isTTY ? typed(file) : piped(file);
}

async function typed(file: string): Promise<string> {
  // A terminal interface with no output edits the line, and shows nothing.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(`Passphrase for ${printable(file)}: `);
  try {
    for await (const line of reader) return line;
    throw new CremaError('invalid-input', 'no passphrase was given');
  } finally {
    reader.close();
    process.stderr.write('\n');
  }
}

async function piped(file: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes = Buffer.concat([bytes, chunk]);
    if (chunk.includes('\n') || bytes.length > MAX_BYTES) break;
  }
  const [line = ''] = new TextDecoder().decode(bytes).split(/\r?\n/);
  if (Buffer.byteLength(line) > MAX_BYTES)
    throw new CremaError('too-large', `the passphrase is over the limit of ${MAX_BYTES} bytes`);
  if (line !== '') return line;
  throw new CremaError(
    'invalid-input',
    `${file} needs a passphrase; run this on a terminal, or give it on standard input`,
  );
}
