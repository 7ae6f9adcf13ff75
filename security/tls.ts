import { constants, createHash } from 'node:crypto';
import type { DetailedPeerCertificate, Server, TlsOptions, TLSSocket } from 'node:tls';
import { verifyChain, type Verdict } from './authenticate.js';
import type { Identity } from './identity.js';
import { refuse } from './refusal.js';
import type { TrustStore } from './trust-store.js';

const MAX_CACHED_CHAINS = 1000;

/** To be spread into the options of an HTTPS server whose callers a {@link PeerAuthenticator} identifies. */
export const TLS_SERVER_OPTIONS = {
  // Node cannot be told to allow proxies, so TLS proves only that the client holds the leaf's key.
  requestCert: true,
  rejectUnauthorized: false,
  minVersion: 'TLSv1.2',
  // A resumed session remembers the leaf but not the chain.
  secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
} as const satisfies TlsOptions;

interface Peer {
  readonly chain: Buffer[];
  readonly digest: string;
  /** The client's Finished message, which is new in every handshake. */
  readonly finished: Buffer;
  /** TLS 1.3 has no renegotiation, which spares each request a look at that message. */
  readonly isSettled: boolean;
}

/** Identifies the clients of a TLS server, verifying each chain once for as long as the verdict holds. */
export class PeerAuthenticator {
  readonly #peers = new WeakMap<TLSSocket, Peer>();
  /** By the chain's digest, least recently used first. */
  readonly #verdicts = new Map<string, Verdict & { readonly generation: number }>();

  constructor(private readonly trust: TrustStore) {}

  /**
   * Call it once on the server. A wrong signature in a client's chain leaves an error in OpenSSL's queue, on which
   * Node drops the connection before the client can be told why. Asking for the certificate clears the queue.
   */
  attach(server: Server): void {
    server.on('secureConnection', (socket) => socket.getPeerCertificate());
  }

  hasCertificate(socket: TLSSocket): boolean {
    // Nobody is {}, and a closed connection is null.
    return this.#peers.has(socket) || 'raw' in { ...socket.getPeerCertificate() };
  }

  /** Call it for every request: expiry and revocation then reach open connections too. */
  identify(socket: TLSSocket): Identity {
    return this.credentialOf(socket)();
  }

  /** As `identify`, for as long as it is wanted: it outlasts the connection. */
  credentialOf(socket: TLSSocket): () => Identity {
    const peer = this.#peerOf(socket);
    return () => this.#verify(peer);
  }

  #verify({ chain, digest }: Peer): Identity {
    const { generation } = this.trust;
    const now = Date.now();
    const known = this.#verdicts.get(digest);
    this.#verdicts.delete(digest);
    const verdict =
      known?.generation === generation && now <= known.goodUntil
        ? known
        : { ...verifyChain(chain, this.trust, now), generation };

    this.#verdicts.set(digest, verdict);
    const [oldest] = this.#verdicts.keys();
    if (oldest && this.#verdicts.size > MAX_CACHED_CHAINS) this.#verdicts.delete(oldest);
    return verdict.identity;
  }

  #peerOf(socket: TLSSocket): Peer {
    const known = this.#peers.get(socket);
    if (known?.isSettled && !socket.destroyed) return known;
    const finished = socket.getPeerFinished();
    if (!finished) refuse('the TLS connection has closed; connect again');
    const peer = known ?? readPeer(socket, finished);
    this.#peers.set(socket, peer);
    if (!peer.finished.equals(finished)) refuse('the TLS connection was renegotiated; open a new one');
    return peer;
  }
}

function readPeer(socket: TLSSocket, finished: Buffer): Peer {
  // getPeerX509Certificate() gives the chain only once, and leaks. Here a root is its own issuer, and {} is nobody.
  const links = new Set<Buffer>();
  let link = socket.getPeerCertificate(true) as Partial<DetailedPeerCertificate> | undefined;
  for (; link?.raw && !links.has(link.raw); link = link.issuerCertificate) links.add(link.raw);
  if (links.size === 0) {
    refuse(
      'no client certificate was sent; make a proxy with voms-proxy-init, and use it as certificate and key',
    );
  }
  const chain = [...links];
  const digest = createHash('sha256').update(Buffer.concat(chain)).digest('base64');
  return { chain, digest, finished, isSettled: socket.getProtocol() === 'TLSv1.3' };
}
