import { jobPath, request } from '../api/request.js';

/** The end of a log is shown, and the rest is a download. */
export const TAIL_BYTES = 128 * 1024;

/** As a terminal would leave it: without colour codes, and with the last state of each progress bar. */
const plain = (text: string) =>
  text
    // eslint-disable-next-line no-control-regex
    .replace(/\x1b\[[\d;?]{0,32}[A-Za-z]/g, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');

/**
 * The page asks for this again and again. Following the log would hold one of the browser's six connections in each
 * tab, and would bring every byte of a job that prints gigabytes.
 */
export async function readTail(id: string, stream: string, signal: AbortSignal) {
  const response = await request('GET', `${jobPath(id)}/logs`, {
    query: { stream, tail: TAIL_BYTES },
    signal,
  });
  const isCut = Number(response.headers.get('Crema-Offset')) > 0;
  const text = await response.text();
  // The cut falls anywhere in a line, even inside a character.
  const start = isCut ? text.slice(0, 1000).indexOf('\n') + 1 : 0;
  return { text: plain(text.slice(start)), isCut };
}
