import type { RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const LOOK_MS = 20;
/** For a connection that was accepted just before the listener closed, to bring its first request. */
const FIRST_REQUEST_MS = 1000;

/** It follows news, has no end, and is taken up again by its client. `untilClosed` has lifted its time-out. */
const isEndless = (socket: Socket, response: ServerResponse): boolean =>
  socket.timeout === 0 && response.headersSent;

/**
 * Lets the requests under way finish when the server stops. Node's own `closeIdleConnections` would cut an answer whose
 * last bytes still wait for a slow client.
 */
export class Drain {
  /** The latest answer on each connection. */
  readonly #answers = new Map<Socket, ServerResponse>();
  #isDraining = false;

  watching(app: RequestListener): RequestListener {
    return (request, response) => {
      const { socket } = request;
      if (!this.#answers.has(socket)) socket.once('close', () => this.#answers.delete(socket));
      this.#answers.set(socket, response);
      if (this.#isDraining) response.shouldKeepAlive = false;
      app(request, response);
    };
  }

  get underWay(): number {
    return [...this.#answers.values()].filter((response) => !response.writableFinished).length;
  }

  /** @param allClosed Resolves when the listener, which accepts no more, has no connection left. */
  async finish(allClosed: Promise<void>, signal: AbortSignal): Promise<void> {
    this.#isDraining = true;
    for (const response of this.#answers.values())
      if (!response.headersSent) response.shouldKeepAlive = false;
    const newcomersUntil = Date.now() + FIRST_REQUEST_MS;
    while (!signal.aborted && (this.#answers.size > 0 || Date.now() < newcomersUntil)) {
      for (const [socket, response] of this.#answers) {
        if (response.writableFinished || isEndless(socket, response)) this.#answers.delete(socket.destroy());
      }
      if (await Promise.race([allClosed.then(() => true), sleep(LOOK_MS, false)])) return;
    }
  }
}
