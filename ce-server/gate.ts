import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { CremaError } from '../base/errors.js';
import type { BanSet } from '../security/ban-list.js';
import type { GridMapfile } from '../security/grid-mapfile.js';
import { type Identity, RIGHTS } from '../security/identity.js';
import { refuse } from '../security/refusal.js';
import type { PeerAuthenticator } from '../security/tls.js';
import type { Bearer, TokenVerifier } from '../security/tokens/verifier.js';
import { surplusOf } from './connections.js';
import type { Traffic, Visit } from './policy/traffic.js';
import { isFromBrowser, refuseOtherSites, signInSecretsOf } from './web/browsers.js';
import type { SignIn, SignIns } from './web/sign-ins.js';

export interface Caller {
  readonly identity: Identity;
  /** Only an administrator or a usage reader can be without one. */
  readonly account?: string;
  readonly isAdmin: boolean;
  readonly readsAllUsage: boolean;
  /** A limited proxy, at a site that lets those do no more than read. */
  readonly isReadOnly?: boolean;
  /** Verifies the proxy or token afresh, even when the request is long over. */
  readonly credential: () => Identity;
  /** For one who came by a link to the portal. */
  readonly signIn?: SignIn;
  readonly isBrowser?: boolean;
}

export interface GateParts {
  readonly peers: PeerAuthenticator;
  /** Absent at a site with no issuer. */
  readonly tokens?: TokenVerifier;
  readonly mapfile: GridMapfile;
  readonly bans: Pick<BanSet, 'has'>;
  /** Absent at a site with no portal. */
  readonly signIns?: SignIns;
  readonly traffic: Traffic;
  readonly limitedProxies: 'allow' | 'read' | 'refuse';
  /** Their owner keys. */
  readonly admins: ReadonlySet<string>;
  readonly usageReaders: ReadonlySet<string>;
}

const forbidden = (message: string) => new CremaError('forbidden', message);

export function unmapped({ kind, dn, fqans }: Identity): CremaError {
  const who = fqans.length > 0 ? `"${dn}" (${fqans.join(', ')})` : `"${dn}", with no VOMS attributes,`;
  const where = kind === 'token' ? 'the map of your issuer' : 'its grid-mapfile';
  return forbidden(`${who} has no account at this site; ask to be added to ${where}`);
}

export const limitedProxy = (rule: string): CremaError =>
  forbidden(`your proxy is limited, and this site ${rule}; make a full one, without -limited`);

/** A certificate in a browser has no VOMS attributes, which are all that many sites map. */
const unmappedInBrowser = ({ dn }: Identity) =>
  forbidden(
    `"${dn}" has no account at this site without a VO, which a browser's certificate does not show; run crema portal with a VOMS proxy, and open its link`,
  );

/** Lets in those whom the site maps to an account, its administrators, and those who read its usage. */
export class Gate {
  readonly #bearers = new WeakMap<IncomingMessage, Bearer>();
  readonly #signIns = new WeakMap<IncomingMessage, SignIn>();
  /** Requests that were admitted as an administrator's, and so may be reading others' jobs. */
  readonly #ofAdmins = new WeakSet<IncomingMessage>();
  /** Whom each open connection last served. */
  readonly #connections = new Map<Socket, Identity>();

  constructor(private readonly parts: GateParts) {}

  /**
   * Comes before `admit`, and before the body is read. With `x509`, a bearer token counts for nothing. Only with
   * `portal` does a sign-in count, and may the CE's own pages call. With `link`, they may and `redeem` follows.
   */
  async authenticate(request: IncomingMessage, takes?: 'x509' | 'portal' | 'link'): Promise<void> {
    const { headers, socket } = request;
    const signIns = takes === 'portal' || takes === 'link' ? this.parts.signIns : undefined;
    refuseOtherSites(request, signIns !== undefined);
    if (takes === 'link') return;
    const secrets = signIns && signInSecretsOf(request);
    if (secrets) return void this.#signIns.set(request, signIns.find(...secrets));

    const token = takes === 'x509' ? undefined : headers.authorization?.match(/^Bearer\s+(.+)$/i)?.[1];
    if (token === undefined) return;

    const { tokens, peers } = this.parts;
    // ARC's clients send any token that they find, perhaps one for storage, beside their proxy.
    if (!tokens?.isForUs(token) && socket instanceof TLSSocket && peers.hasCertificate(socket)) return;
    if (!tokens) refuse('this site trusts no issuer of tokens; use a proxy, or ask it to set tokens.issuers');
    this.#bearers.set(request, await tokens.verify(token));
  }

  /** Uses a link to the portal up, and makes the request its maker's. */
  redeem(request: IncomingMessage, secret: string): void {
    const { signIns } = this.parts;
    if (!signIns) refuse('this site has turned its portal off');
    this.#signIns.set(request, signIns.redeem(secret));
  }

  /**
   * A usage reader is let in for that purpose alone, even if the grid-mapfile happens to cover it. What is for a
   * `client` is not for a browser.
   */
  admit(request: IncomingMessage, purpose?: 'usage' | 'client'): Caller {
    const { admins, usageReaders, limitedProxies } = this.parts;
    const signIn = this.#signIns.get(request);
    const verify = signIn?.credential ?? this.#credentialOf(request);
    const identity = this.#unbanned(verify(), request.socket);
    const credential = identity.kind === 'token' ? this.#untilReload(verify) : verify;
    const isBrowser = signIn !== undefined || isFromBrowser(request);
    if (isBrowser && purpose === 'client')
      throw forbidden('this cannot be done from a browser; use the crema command, with a proxy or a token');
    if (identity.limited && limitedProxies === 'refuse') throw limitedProxy('refuses those');
    if (identity.kind === 'token' && identity.rights.length === 0) {
      const scopes = RIGHTS.map((right) => `compute.${right}`).join(', ');
      throw forbidden(`the token has no scope for a CE; get one with some of ${scopes}`);
    }

    const isAdmin = admins.has(identity.owner);
    if (isAdmin) this.#ofAdmins.add(request);
    else if (this.#ofAdmins.has(request))
      throw forbidden(`"${identity.dn}" is no longer in this site's users.admins; ask again as a user`);
    if (!isAdmin && usageReaders.has(identity.owner)) {
      if (purpose === 'usage') return { identity, credential, isAdmin, readsAllUsage: true };
      throw forbidden(`"${identity.dn}" is in this site's users.usageReaders, and may only read usage`);
    }
    // Last, since it may lease a pool account.
    const account = this.#accountOf(identity, isAdmin);
    if (account === undefined && !isAdmin)
      throw isBrowser && !signIn && identity.kind === 'x509'
        ? unmappedInBrowser(identity)
        : unmapped(identity);
    const isReadOnly = identity.limited && limitedProxies === 'read';
    return { identity, credential, account, isAdmin, readsAllUsage: isAdmin, isReadOnly, signIn, isBrowser };
  }

  /** Counts an admitted request as under way until it leaves, or refuses it for now. */
  enter(request: IncomingMessage, { identity }: Caller): Visit {
    const refusal = surplusOf(request.socket);
    if (refusal) throw refusal;
    return this.parts.traffic.enter(identity.owner);
  }

  /** Cuts their connections, and with those every upload, download and stream, however silent. */
  evictBanned(): void {
    for (const [socket, identity] of this.#connections) if (this.parts.bans.has(identity)) socket.destroy();
  }

  #accountOf(identity: Identity, isAdmin: boolean): string | undefined {
    const { mapfile } = this.parts;
    try {
      return identity.kind === 'x509'
        ? mapfile.accountOf(identity)
        : identity.mappedTo && mapfile.resolve(identity.mappedTo, identity);
    } catch (error) {
      // A pool that is full or broken must not lock out those who would put it right.
      if (isAdmin && error instanceof CremaError) return undefined;
      throw error;
    }
  }

  #credentialOf(request: IncomingMessage): () => Identity {
    const { socket } = request;
    if (!(socket instanceof TLSSocket)) refuse('the connection has no TLS');
    return this.#bearers.get(request) ?? this.parts.peers.credentialOf(socket);
  }

  /** A token was judged by the issuers and maps of its day, which a reload may have changed. */
  #untilReload(bearer: () => Identity): () => Identity {
    const { tokens } = this.parts;
    return () =>
      this.parts.tokens === tokens
        ? bearer()
        : refuse('the site has changed its rules for tokens; sign in again');
  }

  #unbanned(identity: Identity, socket: Socket): Identity {
    if (this.parts.bans.has(identity))
      throw forbidden(`"${identity.dn}" is banned at this site; ask its security contact`);
    if (socket.destroyed) return identity;
    if (!this.#connections.has(socket)) socket.once('close', () => this.#connections.delete(socket));
    this.#connections.set(socket, identity);
    return identity;
  }
}
