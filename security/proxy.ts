// Signs proxies: a user's first one, and the client's half of delegation.
import { createPrivateKey, type KeyObject } from 'node:crypto';
import { CremaError, within } from '../base/errors.js';
import { isoSeconds } from '../base/iso-time.js';
import { formatBytes, KiB } from '../base/units.js';
import { CLOCK_SKEW_MS, firstExpiry, readChain, type Certificate } from './certificate.js';
import type { Credential } from './credential.js';
import { Der } from './der.js';
import { issueProxy } from './issue.js';
import { certificatesToPem, pemBlocks } from './pem.js';
import { isLimited } from './proxy-chain.js';
import { refuse } from './refusal.js';
import { isSignedBy, readPublicKey, readSigned, weaknessOf } from './signature.js';

const MAX_REQUEST_BYTES = 64 * KiB;

/**
 * Signs a proxy for the key in a certificate request, and gives it with its chain as PEM.
 * Only the key is taken from the request. The proxy never outlives the credential, and by default ends with it.
 */
export function signRequest(
  csrPem: string,
  credential: Credential,
  { lifetimeSeconds = Infinity }: { readonly lifetimeSeconds?: number } = {},
): string {
  if (!(lifetimeSeconds >= 1)) {
    throw new CremaError('invalid-input', `a proxy must last at least 1 second, not ${lifetimeSeconds}`);
  }
  const publicKey = within('invalid-input', 'cannot sign the certificate request', () =>
    requestedKey(csrPem),
  );
  const chain = within('invalid-input', 'cannot read the credential', () => readChain(credential.chain));
  const proxy = signProxy(chain, createPrivateKey(credential.keyPem), publicKey, lifetimeSeconds);
  return certificatesToPem([proxy, ...credential.chain]);
}

/** A proxy for `publicKey`, in DER, below the chain whose leaf has `key`. It never outlives that chain. */
export function signProxy(
  chain: readonly [Certificate, ...Certificate[]],
  key: KeyObject,
  publicKey: KeyObject,
  lifetimeSeconds: number,
): Buffer {
  const [parent] = chain;
  const now = Date.now();
  checkCanDelegate(chain, now);
  return issueProxy(
    { name: parent.subjectDer.raw, key },
    {
      publicKey,
      notBefore: Math.max(now - CLOCK_SKEW_MS, parent.notBefore),
      notAfter: Math.min(now + lifetimeSeconds * 1000, firstExpiry(ownPart(chain))),
      limited: isLimited(chain),
      extensions: [],
    },
  );
}

/** A file may carry old copies of CAs, which the server has its own of. */
const ownPart = (chain: readonly Certificate[]) => chain.filter(({ ca }) => !ca);

function checkCanDelegate(chain: readonly Certificate[], now: number): void {
  const expiry = firstExpiry(ownPart(chain));
  if (now > expiry) refuse(`the credential expired at ${isoSeconds(expiry)}; make a new proxy`);
  for (const [below, { proxy, subject }] of chain.entries()) {
    if (proxy && below >= proxy.maxBelow) {
      throw new CremaError(
        'invalid-input',
        `proxy "${subject.text}" has path length ${proxy.maxBelow}, which forbids further delegation; ` +
          'make a proxy without a path length',
      );
    }
  }
}

function requestedKey(csrPem: string): KeyObject {
  if (csrPem.length > MAX_REQUEST_BYTES) {
    throw new Error(`it is larger than the limit of ${formatBytes(MAX_REQUEST_BYTES)}`);
  }
  const block = pemBlocks(csrPem).find(({ label }) => label.endsWith('CERTIFICATE REQUEST'));
  if (!block) throw new Error('it holds no PEM CERTIFICATE REQUEST');
  const request = readSigned(Der.parse(block.der));
  const key = readPublicKey(request.body.at(2));
  if (!isSignedBy(request, key)) throw new Error('it was not signed by its own key');
  const weakness = weaknessOf(key);
  if (weakness) throw new Error(`it has ${weakness}`);
  return key;
}
