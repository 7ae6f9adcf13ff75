import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, CremaError, messageOf } from '../base/errors.js';
import type { Reach } from '../ce-server/rest/schemas.js';
import type { Transport } from './transport.js';

/**
 * The local port for a job's service, and how to wait for it.
 *
 * @example
 * await ce.connect(id, { port: 8888, onWaiting: console.error });
 */
export interface ConnectOptions {
  /** On 127.0.0.1. By default a free one. */
  readonly port?: number;
  /** Called with each new reason why the service does not answer yet. */
  readonly onWaiting?: (reason: string) => void;
  /** Called when one connection could not be forwarded. The port stays open. */
  readonly onProblem?: (message: string) => void;
  /** Gives up waiting for the service. */
  readonly signal?: AbortSignal;
}

/**
 * A local port that leads to a service.
 *
 * @example
 * const { port, secret } = await ce.connect(id);
 * console.log(`http://127.0.0.1:${port}/?token=${secret}`);
 */
export interface Forwarding {
  readonly port: number;
  /** The job's `CREMA_SERVICE_SECRET`. */
  readonly secret: string;
  /** Stops forwarding. The job runs on. */
  close(): void;
}

const LONGEST_PAUSE_MS = 3000;

/** @param path The job's, below `/api/v1`. */
export async function forward(
  transport: Transport,
  path: string,
  options: ConnectOptions,
): Promise<Forwarding> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket.on('error', () => undefined).once('close', () => sockets.delete(socket)));
    relay(transport, path, socket).catch((error: unknown) => {
      socket.destroy();
      options.onProblem?.(messageOf(error));
    });
  });
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  // First, so that a port which is taken is not found out after an hour in the queue.
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new CremaError('conflict', `cannot listen on port ${options.port ?? 0}: ${cause}; choose another`);
  });
  try {
    const secret = await secretOnceReady(transport, path, options);
    return { port: (server.address() as AddressInfo).port, secret, close };
  } catch (error) {
    close();
    throw error;
  }
}

async function secretOnceReady(transport: Transport, path: string, { onWaiting, signal }: ConnectOptions) {
  for (let pauseMs = 100, told = ''; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
    const reach = await transport.json<Reach>({ path: `${path}/service`, signal });
    if (reach.isReady) return reach.secret;
    if (reach.reason !== told) onWaiting?.((told = reach.reason));
    await sleep(pauseMs, undefined, { signal });
  }
}

/** Rejects only if the connection could not be made: later, either end may hang up at any time. */
async function relay(transport: Transport, path: string, socket: Socket): Promise<void> {
  const { sent, received } = await transport.duplex({ method: 'POST', path: `${path}/connection` });
  socket.once('close', () => sent.destroy()).pipe(sent);
  await pipeline(received, socket).catch(() => undefined);
  socket.destroy();
  sent.destroy();
}
