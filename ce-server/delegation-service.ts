import { createPrivateKey, type KeyObject, randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { CremaError } from '../base/errors.js';
import { isoSeconds } from '../base/iso-time.js';
import type { BanSet } from '../security/ban-list.js';
import { acceptDelegation, createRequest, KeyPool } from '../security/delegation.js';
import type { TrustStore } from '../security/trust-store.js';
import type { Caller } from './gate.js';
import { requireRight } from './jobs/access.js';
import type { Delegation, DelegationSummary } from './store/delegations.js';
import type { Store } from './store/store.js';

/** `arcsub` and `glite-ce-job-submit -a` make one each time that they run. */
const MAX_PER_USER = 10_000;
const MAX_ID_LENGTH = 255;
const MAX_UNSIGNED_PER_USER = 20;
const UNSIGNED_LIFE_MS = 600_000;
/** What a proxy should have left, beyond the job's wall time, for the wait in the queue. */
const QUEUE_MARGIN_SECONDS = 1200;

/** Why a job cannot be taken or started, and what to do. */
export const expiryReason = (id: string, expiresAt: number): string =>
  `the proxy of delegation ${id} expired at ${isoSeconds(expiresAt)}; make a new proxy, ` +
  `renew the delegation (crema delegate ${id}) and submit the job again`;

/** The chain of a delegated proxy as PEM, without its key. */
export const certificatesOf = ({ proxy }: Delegation): string =>
  proxy.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/g)?.join('') ?? '';

/** A delegation serves new jobs, and its renewal changes old ones. */
function delegator(caller: Caller) {
  requireRight(caller, 'create', 'modify');
  return caller.identity;
}

/** Gets proxies for jobs. The key is made here and never travels: the client only signs for it. */
export class DelegationService {
  /** Emits `renewed` when a job may have an older proxy than its delegation. */
  readonly events = new EventEmitter<{ renewed: [owner: string] }>();
  readonly #keys = new KeyPool();
  /** Keys that wait for their certificate, by owner and id. */
  readonly #unsigned = new Map<string, Map<string, Promise<KeyObject>>>();

  constructor(
    private readonly store: Store,
    private readonly trust: TrustStore,
    private readonly bans?: Pick<BanSet, 'has'>,
  ) {}

  /** Begins a delegation, or the renewal of one. The old proxy stands until the new one is complete. */
  async request(caller: Caller, id: string = randomUUID()): Promise<{ id: string; csr: string }> {
    const { owner } = delegator(caller);
    const key = this.#unsigned.get(owner)?.get(id) ?? this.#begin(owner, id);
    return { id, csr: createRequest(await key) };
  }

  /** As `request`, for an id that must be free. One whose proxy has expired is. */
  async create(caller: Caller, id?: string): Promise<{ id: string; csr: string }> {
    if (id !== undefined && (this.find(caller.identity.owner, id)?.expiresAt ?? 0) > Date.now())
      throw new CremaError('conflict', `delegation ${id} exists already; renew it, or choose another id`);
    return this.request(caller, id);
  }

  /** As `request`, for a delegation that must exist. It may have expired. */
  async renew(caller: Caller, id: string): Promise<{ id: string; csr: string }> {
    return this.request(caller, this.stored(caller.identity.owner, id).id);
  }

  async complete(from: Caller, id: string, chainPem: string): Promise<Delegation> {
    const caller = delegator(from);
    const { owner } = caller;
    const stored = this.store.delegations.get(owner, id);
    // Two clients may sign one request at once; the second finds its key in the stored proxy.
    const key = (await this.#unsigned.get(owner)?.get(id)) ?? (stored && createPrivateKey(stored.proxy));
    if (!key)
      throw new CremaError(
        'not-found',
        `delegation ${id} was not begun, or not in the last 10 minutes; begin it again`,
      );

    const { proxyPem, identity } = acceptDelegation({ chainPem, key, caller, trust: this.trust });
    // The holder of a token may delegate another's proxy, which the gate has not seen.
    if (this.bans?.has(identity))
      throw new CremaError('forbidden', `"${identity.dn}" is banned at this site; delegate another proxy`);
    const delegation = { owner, id, proxy: proxyPem, fqans: identity.fqans, expiresAt: identity.expiresAt };
    await this.store.db.write(() => this.store.delegations.save(delegation));
    this.#forget(owner, id);
    if (stored) this.events.emit('renewed', owner);
    return delegation;
  }

  /** Those that have expired too, until they are swept away. */
  list(owner: string): DelegationSummary[] {
    return this.store.delegations.list(owner);
  }

  /** It may have expired. */
  find(owner: string, id: string): Delegation | undefined {
    return this.store.delegations.get(owner, id);
  }

  /** As `find`, but throws `not-found`. */
  stored(owner: string, id: string): Delegation {
    const delegation = this.find(owner, id);
    if (delegation) return delegation;
    throw new CremaError(
      'not-found',
      `delegation ${id} does not exist or has expired; make one with crema delegate`,
    );
  }

  /** One that has not expired. */
  get(owner: string, id: string): Delegation {
    const delegation = this.stored(owner, id);
    if (delegation.expiresAt > Date.now()) return delegation;
    throw new CremaError('not-found', expiryReason(id, delegation.expiresAt));
  }

  /** For a new job. Throws as `get` does. */
  warningsFor(owner: string, id: string, wallSeconds = 0): string[] {
    const { expiresAt } = this.get(owner, id);
    if (expiresAt > Date.now() + (wallSeconds + QUEUE_MARGIN_SECONDS) * 1000) return [];
    return [
      `the job's proxy expires at ${isoSeconds(expiresAt)}, perhaps before the job ends, and a job that has not started ` +
        `by then is aborted; before that, make a new proxy and renew the delegation (crema delegate ${id})`,
    ];
  }

  /** Jobs in the batch system keep the proxy that they have. */
  async remove(caller: Caller, id: string): Promise<void> {
    const delegation = this.stored(delegator(caller).owner, id);
    await this.store.db.write(() => this.store.delegations.remove(delegation));
  }

  #begin(owner: string, id: string): Promise<KeyObject> {
    if (id === '' || id.length > MAX_ID_LENGTH || /\p{Cc}/u.test(id)) {
      throw new CremaError(
        'invalid-input',
        `a delegation's id must have 1 to ${MAX_ID_LENGTH} characters, and no control character`,
      );
    }
    const unsigned = this.#unsigned.get(owner) ?? new Map<string, Promise<KeyObject>>();
    if (unsigned.size >= MAX_UNSIGNED_PER_USER) {
      throw new CremaError(
        'unavailable',
        `you have ${MAX_UNSIGNED_PER_USER} unfinished delegations; complete one, or wait 10 minutes`,
      );
    }
    if (!this.store.delegations.get(owner, id) && this.store.delegations.countOf(owner) >= MAX_PER_USER) {
      throw new CremaError(
        'too-large',
        `you have ${MAX_PER_USER} delegations, which is the limit; reuse or delete one`,
      );
    }
    const key = this.#keys.take();
    this.#unsigned.set(owner, unsigned.set(id, key));
    const expire = () => unsigned.get(id) === key && this.#forget(owner, id);
    setTimeout(expire, UNSIGNED_LIFE_MS).unref();
    key.catch(expire);
    return key;
  }

  #forget(owner: string, id: string): void {
    const unsigned = this.#unsigned.get(owner);
    unsigned?.delete(id);
    if (unsigned?.size === 0) this.#unsigned.delete(owner);
  }
}
