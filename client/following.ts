import { setTimeout as sleep } from 'node:timers/promises';
import type { JobEvent } from './answers.js';
import { ConnectionError } from './transport.js';

const GIVE_UP_MS = 600_000;
const PAUSE_MS = 500;

/**
 * Carries a stream across restarts of the CE. `open` must go on from where the stream before it broke off.
 * A CE that was never reached is not waited for.
 */
export async function* reconnecting<T>(
  open: () => AsyncIterable<T>,
  signal?: AbortSignal,
): AsyncGenerator<T> {
  let brokeAt: number | undefined;
  while (true) {
    try {
      yield* open();
      return;
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      if (error.wasConnected) brokeAt = Date.now();
      if (brokeAt === undefined || Date.now() - brokeAt > GIVE_UP_MS) throw error;
    }
    await sleep(PAUSE_MS, undefined, { signal });
  }
}

/** The events in a stream of server-sent events, whose `data` lines are JSON. */
export async function* parseEvents(chunks: AsyncIterable<Buffer>): AsyncGenerator<JobEvent> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6)) as JobEvent;
  }
}
