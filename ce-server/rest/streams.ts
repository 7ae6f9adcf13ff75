import { pipeline } from 'node:stream/promises';
import { TryLater } from '../../base/try-later.js';
import type { OpenFile } from '../jobs/folders.js';
import type { Call, Raw } from './route.js';

const MAX_FOLLOWERS_PER_USER = 256;
const RETRY_SECONDS = 5;
const followers = new Map<string, number>();

/** For an answer that waits for news: counts it against its user's limit, and aborts when the client leaves. */
export function untilClosed({ request, response, caller, stepAside }: Call): AbortSignal {
  const { owner } = caller().identity;
  const open = followers.get(owner) ?? 0;
  if (open >= MAX_FOLLOWERS_PER_USER) {
    throw new TryLater(
      'limit-reached',
      `you have ${MAX_FOLLOWERS_PER_USER} streams open, which is the limit; follow all jobs with one`,
      RETRY_SECONDS,
    );
  }
  if (request.socket.destroyed) return AbortSignal.abort();
  followers.set(owner, open + 1);
  stepAside();
  // A job may be silent for days; TCP finds out if the client has gone.
  request.socket.setTimeout(0).setKeepAlive(true, 60_000);

  const closed = new AbortController();
  const close = () => {
    if (closed.signal.aborted) return;
    request.socket.off('close', close);
    const left = (followers.get(owner) ?? 1) - 1;
    if (left > 0) followers.set(owner, left);
    else followers.delete(owner);
    closed.abort();
  };
  response.once('close', close);
  // A response that is pipelined behind another never hears that its connection has closed.
  request.socket.once('close', close);
  return closed.signal;
}

/** A refusal halfway must leave the connection open, to carry its reason. */
export const bodyChunks = ({ request }: Pick<Call, 'request'>) =>
  request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;

/** Sends chunks as fast as the client takes them, for as long as its credential holds. */
export async function sendStream(
  { response, authorise }: Pick<Call, 'response' | 'authorise'>,
  type: Raw,
  chunks: AsyncIterable<Buffer | string>,
): Promise<void> {
  if (type === 'application/octet-stream' && !response.hasHeader('Content-Disposition'))
    response.attachment();
  response.setHeader('Content-Type', type);
  response.flushHeaders();
  await pipeline(async function* () {
    for await (const chunk of chunks) {
      authorise();
      yield chunk;
    }
  }, response);
}

/** Sends a file, or the one range of it that was asked for. */
export async function sendFile(
  call: Pick<Call, 'request' | 'response' | 'authorise'>,
  { size, bytes }: OpenFile,
): Promise<void> {
  const { request, response } = call;
  const ranges = request.range(size);
  if (ranges === -1) return void response.status(416).set('Content-Range', `bytes */${size}`).end();
  const range =
    typeof ranges === 'object' && ranges.type === 'bytes' && ranges.length === 1 ? ranges[0] : undefined;
  const [start, end] = range ? [range.start, range.end + 1] : [0, size];
  if (range) response.status(206).set('Content-Range', `bytes ${start}-${end - 1}/${size}`);
  response.set({ 'Accept-Ranges': 'bytes', 'Content-Length': String(end - start) });
  await sendStream(call, 'application/octet-stream', bytes(start, request.method === 'HEAD' ? start : end));
}
