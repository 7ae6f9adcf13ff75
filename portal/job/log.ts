import { jobPath, request } from '../api/request.js';

/** The end of a log is shown, and the rest is a download. */
export const TAIL_BYTES = 128 * 1024;

/** The rest of the line that the cut fell in or, if that is long, the rest of the character. */
const TORN_START = /^(?:[^\n]{0,1000}\n|\ufffd{1,3})/;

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
  const { headers, bytes } = await request('GET', `${jobPath(id)}/logs`, {
    query: { stream, tail: TAIL_BYTES },
    signal,
  });
  const isCut = Number(headers.get('Crema-Offset')) > 0;
  // With `stream`, a last character that is only half written is held back.
  const text = new TextDecoder().decode(bytes, { stream: true });
  return { text: plain(isCut ? text.replace(TORN_START, '') : text), isCut };
}
