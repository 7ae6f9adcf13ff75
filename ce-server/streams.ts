// Bodies that are too large to hold in memory, on every face.
import { pipeline } from 'node:stream/promises';
import type { Request, Response } from 'express';
import type { OpenFile } from './jobs/folders.js';

interface Exchange {
  readonly request: Request;
  readonly response: Response;
  /** Throws once the caller's credential no longer holds. */
  readonly authorise: () => void;
}

/** A refusal halfway must leave the connection open, to carry its reason. */
export const bodyChunks = ({ request }: Pick<Exchange, 'request'>) =>
  request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;

/** Sends chunks as fast as the client takes them, for as long as its credential holds. */
export async function sendStream(
  { response, authorise }: Pick<Exchange, 'response' | 'authorise'>,
  type: string,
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
export async function sendFile(call: Exchange, { size, bytes }: OpenFile): Promise<void> {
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
