// A job-id file: the line ##CREAMJOBS##, then one id on each line.
import { appendFile, stat, writeFile } from 'node:fs/promises';
import { CremaError } from '../../../base/errors.js';
import { decodeText } from '../../../base/text.js';
import { MiB } from '../../../base/units.js';
import { readInput } from '../../files.js';
import { confirm } from './prompts.js';

const HEADER = '##CREAMJOBS##';
const MAX_BYTES = 64 * MiB;

async function read(file: string): Promise<{ text: string; isUtf16?: boolean; ids?: string[] }> {
  const bytes = await readInput(file, MAX_BYTES);
  if (bytes.length > MAX_BYTES)
    throw new CremaError('too-large', `File [${file}] is over 64 MiB, the limit of a job list; split it`);
  const text = decodeText(bytes);
  const isHeader = (line: string) => line.toUpperCase() === HEADER;
  const [first = '', ...lines] = text
    .split('\n')
    .map((line) => line.trim().replace(/\s#.*/s, '').trimEnd())
    .filter((line) => isHeader(line) || (line !== '' && !line.startsWith('#')));
  const ids = isHeader(first) ? lines.filter((line) => !isHeader(line)) : undefined;
  return { text, isUtf16: bytes.includes(0), ids };
}

export async function readJobFile(file: string): Promise<string[]> {
  const { ids } = await read(file);
  if (ids) return ids;
  throw new CremaError(
    'invalid-input',
    `File [${file}] is not a CREAM job list file: its first line must be ${HEADER}`,
  );
}

/** Makes sure that ids can be written before there are any to lose. Gives what adds those that the file lacks. */
export async function openJobFile(file: string, flags: { readonly noint?: boolean }) {
  await appendFile(file, '', { mode: 0o600 });
  const { text, isUtf16, ids } = (await stat(file)).size > 0 ? await read(file) : { text: '' };
  if (isUtf16 && ids) await writeFile(file, text);
  if (text === '') await appendFile(file, `${HEADER}\n`);
  else if (!ids) {
    const question = `\nWARNING: file [${file}] already exists and is not a CREAM job list file. Overwrite it (y/n) ? `;
    if (!(await confirm(question, flags)))
      throw new CremaError('conflict', `File [${file}] is left as it is, and nothing was done`);
    await writeFile(file, `${HEADER}\n`);
  } else if (!text.endsWith('\n')) await appendFile(file, '\n');

  const known = new Set(ids);
  return (urls: readonly string[]) =>
    appendFile(file, urls.flatMap((url) => (known.has(url) ? [] : `${url}\n`)).join(''));
}
