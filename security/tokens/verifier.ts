import { decodeProtectedHeader } from 'jose/decode/protected_header';
import { compactVerify } from 'jose/jws/compact/verify';
import { decodeJwt } from 'jose/jwt/decode';
import { messageOf } from '../../base/errors.js';
import type { TokenIdentity } from '../identity.js';
import { refuse } from '../refusal.js';
import { checkExpiry, identityOf, type Issuer, shown } from './claims.js';
import type { PublicKey } from './discovery.js';
import { KeyCache } from './key-cache.js';

const ALGORITHMS = ['RS256', 'ES256'];
const MAX_CACHED_TOKENS = 2000;

interface VerifierOptions {
  readonly issuers: readonly Issuer[];
  readonly audiences: readonly string[];
  readonly fetchKeys: (issuer: string) => Promise<PublicKey[]>;
  readonly onProblem?: (message: string) => void;
}

/** A verified token. Call it at each use: it throws once the token has expired, or its key is withdrawn. */
export type Bearer = () => TokenIdentity;

/** Identifies the bearers of tokens, checking each token's signature once. */
export class TokenVerifier {
  readonly #issuers = new Map<unknown, Issuer & { readonly keys: KeyCache }>();
  /** By the token, oldest first. */
  readonly #verified = new Map<string, { readonly bearer: Bearer; readonly hasKey: () => boolean }>();

  constructor(private readonly options: VerifierOptions) {
    const { issuers, fetchKeys, onProblem } = options;
    for (const issuer of issuers) {
      const keys = new KeyCache(issuer.url, () => fetchKeys(issuer.url), onProblem);
      this.#issuers.set(issuer.url, { ...issuer, keys });
    }
  }

  /** Whether the token says that it is from one of the site's issuers. */
  isForUs(token: string): boolean {
    return this.#verified.has(token) || this.#issuers.has(decode(token)?.payload.iss);
  }

  /** Throws `unauthenticated` with the cause and the remedy, or `unavailable` if the issuer is needed and away. */
  async verify(token: string): Promise<Bearer> {
    const known = this.#verified.get(token);
    if (known?.hasKey()) return known.bearer;

    const { payload, issuer, key } = await this.#checkSignature(token);
    const identity = identityOf(payload, issuer, this.options.audiences);
    const hasKey = () => issuer.keys.holds(key);
    const bearer = () => {
      checkExpiry(identity.expiresAt);
      if (!hasKey()) refuse('the key that signed the token is no longer published; get a new token');
      return identity;
    };
    this.#verified.set(token, { bearer, hasKey });
    const [oldest] = this.#verified.keys();
    if (oldest && this.#verified.size > MAX_CACHED_TOKENS) this.#verified.delete(oldest);
    return bearer;
  }

  async #checkSignature(token: string) {
    const { header, payload } =
      decode(token) ??
      refuse('the bearer token is not a JWT; send an access token, whole and with no quotes');
    const issuer = this.#issuers.get(payload.iss);
    if (!issuer)
      refuse(
        `the token's issuer ${shown(payload.iss)} is not trusted here; ask the site to add it to tokens.issuers`,
      );
    if (!ALGORITHMS.includes(header.alg ?? ''))
      refuse(
        `the token has the algorithm ${shown(header.alg)}; get one signed with ${ALGORITHMS.join(' or ')}`,
      );
    if (typeof header.kid !== 'string') refuse("the token's header names no key (kid); tell its issuer");
    const key = await issuer.keys.find(header.kid);
    if (!key)
      refuse(
        `${issuer.url} publishes no key ${shown(header.kid)}; get a new token or, if the key is new, try again in 10 s`,
      );
    await compactVerify(token, key, { algorithms: ALGORITHMS }).catch((error: unknown) =>
      refuse(`the token's signature cannot be accepted (${messageOf(error).slice(0, 200)}); get a new token`),
    );
    return { payload, issuer, key };
  }
}

/** Verifies nothing. */
function decode(token: string) {
  try {
    return { header: decodeProtectedHeader(token), payload: decodeJwt(token) };
  } catch {
    return undefined;
  }
}
