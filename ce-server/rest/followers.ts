import { TryLater } from '../../base/try-later.js';
import type { Call } from './route.js';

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
