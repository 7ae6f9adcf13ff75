import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer, type Server } from 'node:https';
import { Server as TcpServer } from 'node:net';
import { messageOf } from '../base/errors.js';
import type { Validity } from '../security/certificate.js';
import { type PeerAuthenticator, TLS_SERVER_OPTIONS } from '../security/tls.js';
import { type ConnectionLimits, Connections, surplusOf } from './connections.js';
import { type HostFiles, readHostCredential, readHostFiles } from './host-credential.js';
import { MESSAGE_CLASSES } from './messages.js';

interface Options extends ConnectionLimits, HostFiles {
  /** For a handshake, and again for each request's headers. */
  readonly headersSeconds: number;
  /** A connection that moves no byte for this long is closed. A request itself may take as long as its file does. */
  readonly idleSeconds: number;
}

const MAX_HEADER_BYTES = 16 * 1024;
/** Between two requests. */
const KEEP_ALIVE_MS = 60_000;

/**
 * When a request comes before a long answer is known to be sent, Node pauses both the socket and its parser. TLS still
 * hands over what it has read, on which a paused parser fails and the connection is dropped. The socket's pause is enough.
 */
function keepParsing(socket: object): void {
  const { parser } = socket as { parser?: { pause: () => void } };
  if (parser) parser.pause = () => undefined;
}

/** The HTTPS listener, whose certificate can be replaced while it serves. */
export class HttpsListener {
  readonly #server: Server;
  readonly #connections: Connections;
  #served = '';
  /** What job wrappers pin. */
  publicKeyHash = '';
  /** Of the certificate that is being served. */
  validity: Validity = { notBefore: 0, notAfter: 0 };
  /** Why the files hold another, which is not. */
  problem?: string;

  constructor(
    private readonly options: Options,
    peers: PeerAuthenticator,
  ) {
    const headersMs = Math.ceil(options.headersSeconds * 1000);
    const limits = {
      maxHeaderSize: MAX_HEADER_BYTES,
      requestTimeout: 0,
      headersTimeout: headersMs,
      handshakeTimeout: headersMs,
      keepAliveTimeout: KEEP_ALIVE_MS,
      connectionsCheckingInterval: 1000,
    };
    this.#server = createServer({ ...TLS_SERVER_OPTIONS, ...MESSAGE_CLASSES, ...limits });
    this.#server.setTimeout(options.idleSeconds * 1000).on('request', (request, response) => {
      if (surplusOf(request.socket)) response.setHeader('Connection', 'close');
    });
    this.#server.on('secureConnection', keepParsing);
    this.#connections = new Connections(this.#server, options);
    peers.attach(this.#server);
    this.refresh();
  }

  /** Throws, and keeps the old certificate, if the files are unusable. */
  refresh(): void {
    try {
      this.#load(readHostFiles(this.options));
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    }
  }

  #load({ cert, key }: HostFiles): void {
    if (cert + key === this.#served) return;
    const { certificate, publicKeyHash } = readHostCredential(this.options, { cert, key });
    this.#server.setSecureContext({ ...TLS_SERVER_OPTIONS, cert, key });
    this.publicKeyHash = publicKeyHash;
    this.validity = {
      notBefore: Date.parse(certificate.validFrom),
      notAfter: Date.parse(certificate.validTo),
    };
    this.#served = cert + key;
  }

  async listen({ host, port }: { host: string; port: number }, app: RequestListener): Promise<void> {
    await once(this.#server.on('request', app).listen(port, host), 'listening');
  }

  /** Accepts no more connections, and resolves when the last has closed. HTTP's own `close` would cut some. */
  stopListening(): Promise<void> {
    return new Promise((resolve) => TcpServer.prototype.close.call(this.#server, () => resolve()));
  }

  close(): void {
    this.#server.close();
    this.#connections.closeAll();
  }
}
