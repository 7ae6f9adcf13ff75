// The server's half of delegation: it makes a key and a request, and the client signs a proxy for that key.
import { createPublicKey, type KeyObject } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import { CremaError, within } from '../base/errors.js';
import { formatBytes } from '../base/units.js';
import { authenticate } from './authenticate.js';
import { readChain } from './certificate.js';
import { formatProxyFile, MAX_PEM_BYTES, parseCertificates } from './credential.js';
import { context } from './der.js';
import { parseDn } from './dn.js';
import { element, integer, sequence } from './encode.js';
import type { Identity } from './identity.js';
import { encodeDn } from './issue.js';
import { newRsaKey } from './keys.js';
import { toPem } from './pem.js';
import { isSameKey, signed } from './signature.js';
import type { TrustStore } from './trust-store.js';

/** A CE that has just started has other work, so it makes the rest one by one, and none while it is busy. */
const FIRST_KEYS = 2;
const READY_KEYS = 16;
const FILL_PAUSE_MS = 2000;
const BUSY = 0.5;
const MAX_WAITING = 100;

/** Keeps keys ready, so that a burst of delegations does not wait for one. No key is given out twice. */
export class KeyPool {
  /** Finished or being made, oldest first. */
  readonly #keys: Promise<KeyObject>[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor() {
    while (this.#keys.length < FIRST_KEYS) this.#keys.push(this.#make());
    let before = performance.eventLoopUtilization();
    const filler = setInterval(() => {
      const isBusy = performance.eventLoopUtilization(before).utilization > BUSY;
      before = performance.eventLoopUtilization();
      if (!isBusy && this.#keys.push(this.#make()) >= READY_KEYS) clearInterval(filler);
    }, FILL_PAUSE_MS).unref();
  }

  /** Rejects with `unavailable` while too many are waiting. */
  async take(): Promise<KeyObject> {
    if (this.#waiting >= MAX_WAITING) {
      throw new CremaError(
        'unavailable',
        `${MAX_WAITING} delegations are waiting for a key; try again shortly`,
      );
    }
    const key = this.#keys.shift() ?? this.#make();
    this.#keys.push(this.#make());
    this.#waiting++;
    try {
      return await key;
    } finally {
      this.#waiting--;
    }
  }

  /** One at a time: file access shares Node's four worker threads, and a burst must not take them all. */
  #make(): Promise<KeyObject> {
    const key = this.#last.then(newRsaKey);
    // A failure belongs to whoever takes this key.
    this.#last = key.catch(() => undefined);
    return key;
  }
}

/** A PKCS #10 request for `key`, as PEM. Its subject is a placeholder, since the signer names the proxy. */
export function createRequest(key: KeyObject): string {
  const publicKey = createPublicKey(key).export({ type: 'spki', format: 'der' });
  const noAttributes = element(context(0));
  const body = sequence(integer(0), encodeDn(parseDn('/CN=proxy')), publicKey, noAttributes);
  return toPem(
    'CERTIFICATE REQUEST',
    signed(key, () => body),
  );
}

interface Delegation {
  /** The proxy that the client signed, then its chain. */
  readonly chainPem: string;
  /** The key of the request. */
  readonly key: KeyObject;
  readonly caller: Identity;
  readonly trust: TrustStore;
}

/** Checks a signed request, and gives the text of a proxy file with whom it stands for. Throws `invalid-input`. */
export function acceptDelegation({ chainPem, key, caller, trust }: Delegation): {
  proxyPem: string;
  identity: Identity;
} {
  return within('invalid-input', 'cannot accept the delegated chain', () => {
    if (chainPem.length > MAX_PEM_BYTES) {
      throw new Error(`it is larger than the limit of ${formatBytes(MAX_PEM_BYTES)}`);
    }
    const chain = parseCertificates(chainPem);
    const [leaf] = readChain(chain);
    if (!leaf.proxy)
      throw new Error('its first certificate is not an RFC 3820 proxy; put the new proxy first');
    if (!isSameKey(leaf.publicKey, createPublicKey(key))) {
      throw new Error('its first certificate is not for the key of this request; sign the latest request');
    }
    const identity = authenticate(chain, trust);
    // A pilot factory calls with a token, and delegates the proxy that its pilots need.
    if (caller.kind === 'x509' && identity.owner !== caller.owner) {
      throw new Error(`it belongs to "${identity.dn}", and you are "${caller.dn}"; delegate your own proxy`);
    }
    return { proxyPem: formatProxyFile(chain, key), identity };
  });
}
