import { within } from '../base/errors.js';
import { validateCaPath } from './ca-path.js';
import { firstExpiry, readChain } from './certificate.js';
import { ownerOf } from './dn.js';
import type { Identity } from './identity.js';
import { Oid } from './oids.js';
import { isLimited, splitChain, validateProxies } from './proxy-chain.js';
import { refuse } from './refusal.js';
import type { TrustStore } from './trust-store.js';
import { verifyMemberships } from './voms.js';

export interface Verdict {
  readonly identity: Identity;
  /** Until when it holds while the trust store stays as it is: CRLs and VOMS servers run out too. */
  readonly goodUntil: number;
}

/**
 * Who a chain (DER, leaf first) belongs to. Throws `unauthenticated` with the cause and the remedy.
 * That the caller holds the leaf's key is for TLS to prove.
 */
export function authenticate(chain: readonly Buffer[], trust: TrustStore, now = Date.now()): Identity {
  return verifyChain(chain, trust, now).identity;
}

/** {@link authenticate}, for those who remember the answer. */
export function verifyChain(chain: readonly Buffer[], trust: TrustStore, now: number): Verdict {
  const certificates = within('unauthenticated', 'cannot read the certificate chain', () => readChain(chain));
  const { proxies, user, sent } = splitChain(certificates);

  const role = {
    what: `certificate "${user.subject.text}"`,
    remedy: 'get a new user certificate from your CA',
  };
  const path = validateCaPath(user, role, sent, trust, now);
  if (user.purposes?.every((purpose) => purpose !== Oid.clientAuth && purpose !== Oid.anyPurpose)) {
    refuse(`the extended key usage of ${role.what} lacks client authentication; ${role.remedy}`);
  }
  validateProxies(proxies, user, now);
  const memberships = verifyMemberships(proxies, user, trust, now);

  const [primary] = memberships;
  const expiresAt = firstExpiry([...proxies, ...path.certificates, ...memberships]);
  return {
    identity: {
      kind: 'x509',
      owner: ownerOf(user.subject),
      dn: user.subject.text,
      fqans: memberships.flatMap(({ fqans }) => fqans),
      ...(primary && { vo: primary.vo }),
      limited: isLimited(proxies),
      expiresAt,
    },
    goodUntil: Math.min(expiresAt, path.goodUntil, ...memberships.map(({ goodUntil }) => goodUntil)),
  };
}
