import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import type { Entry } from '../glue/entry.js';
import { converse } from './connection.js';
import { Snapshot } from './snapshot.js';

interface LdapServerOptions {
  /** Told of clients that were dropped and of the listener's own errors, at most once a second. */
  readonly onProblem?: (message: string) => void;
  readonly maxConnections?: number;
  /** How long a client may go without taking any part of an answer. Sending part of a request doesn't count. */
  readonly idleSeconds?: number;
}

const DEFAULT_MAX_CONNECTIONS = 256;
/** A BDII's. */
const DEFAULT_IDLE_SECONDS = 120;
const REPORT_INTERVAL_MS = 1000;

/** A read-only LDAP server for anonymous clients. */
export class LdapServer {
  #snapshot = new Snapshot([]);
  /** With their clients' addresses. The one that has been idle longest comes first. */
  readonly #sockets = new Map<Socket, string>();
  // Half-open, so that a client that closes its side after its last request still gets the answer.
  readonly #listener = createServer(
    { noDelay: true, allowHalfOpen: true },
    (socket) => void this.#serve(socket),
  );
  #lastReportMs = -Infinity;
  #unreported = 0;

  constructor(private readonly options: LdapServerOptions = {}) {}

  /** Replaces all entries, which come parents first. Searches under way finish with the old ones. */
  publish(entries: readonly Entry[]): void {
    this.#snapshot = new Snapshot(entries, this.#snapshot);
  }

  /** Resolves to the bound port, which is a free one if `port` is 0. */
  async listen(host: string, port: number): Promise<number> {
    try {
      await once(this.#listener.listen(port, host), 'listening');
    } catch (cause) {
      const message = `cannot listen for LDAP on ${host}:${port} (${codeOf(cause) ?? messageOf(cause)})`;
      throw new CremaError('unavailable', `${message}; free that address or change ldap.listen`, { cause });
    }
    this.#listener.on('error', (error) => this.#report(`LDAP listener: ${error.message}`));
    return (this.#listener.address() as AddressInfo).port;
  }

  /** Stops listening and drops every client. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#listener.close(resolve));
    for (const socket of this.#sockets.keys()) socket.destroy();
    await closed;
  }

  async #serve(socket: Socket): Promise<void> {
    const client = socket.remoteAddress ?? 'unknown';
    const idleMs = (this.options.idleSeconds ?? DEFAULT_IDLE_SECONDS) * 1000;
    const idleTimer = setTimeout(() => socket.destroy(), idleMs);
    const onProgress = () => {
      idleTimer.refresh();
      if (this.#sockets.delete(socket)) this.#sockets.set(socket, client);
    };
    // A socket's errors also fail the read or write that `converse` is waiting for.
    socket.on('error', () => socket.destroy());
    this.#makeRoom();
    this.#sockets.set(socket, client);
    try {
      await converse(socket, () => this.#snapshot, onProgress);
    } catch (error) {
      const hasLeft = socket.destroyed && !(error instanceof CremaError);
      if (!hasLeft) this.#report(`dropped LDAP client ${client}: ${messageOf(error)}`);
    } finally {
      clearTimeout(idleTimer);
      this.#sockets.delete(socket);
      socket.destroy();
    }
  }

  /**
   * Refusing the newcomer instead would let stalled clients lock everybody out. The address that has the most
   * connections gives one up, so a client that opens too many pushes out only its own.
   */
  #makeRoom(): void {
    const limit = this.options.maxConnections ?? DEFAULT_MAX_CONNECTIONS;
    if (this.#sockets.size < limit) return;
    const counts = new Map<string, number>();
    for (const client of this.#sockets.values()) counts.set(client, (counts.get(client) ?? 0) + 1);
    const most = Math.max(...counts.values());
    const idlest = [...this.#sockets].find(([, client]) => counts.get(client) === most);
    if (!idlest) return;
    const [socket, client] = idlest;
    this.#report(`dropped LDAP client ${client}: it had ${most} of the ${limit} connections allowed`);
    this.#sockets.delete(socket);
    socket.destroy();
  }

  /** Anybody can connect, and must not be able to flood the log. */
  #report(message: string): void {
    if (performance.now() - this.#lastReportMs < REPORT_INTERVAL_MS) {
      this.#unreported++;
      return;
    }
    const others = this.#unreported > 0 ? ` (and ${this.#unreported} more since the last report)` : '';
    this.#lastReportMs = performance.now();
    this.#unreported = 0;
    this.options.onProblem?.(message + others);
  }
}
