// An attempt's proxy is a copy of its delegation's, which may have been renewed or deleted since.
import { createHash } from 'node:crypto';
import { toSeconds } from '../../base/units.js';
import { expiryReason } from '../delegation-service.js';
import type { Attempt, AttemptProxy } from '../store/attempts.js';
import type { Delegation } from '../store/delegations.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { attemptPath, type Folders } from './folders.js';

export const proxyOf = ({ id, proxy, expiresAt }: Delegation): AttemptProxy => ({
  delegationId: id,
  digest: createHash('sha256').update(proxy).digest('base64url').slice(0, 16),
  expiresAt,
});

export function newestProxy(store: Store, { owner }: Job, { proxy }: Attempt): Delegation | undefined {
  return proxy && store.delegations.get(owner, proxy.delegationId);
}

/** The delegation, if the attempt does not have its proxy yet. */
export function renewalOf(store: Store, job: Job, attempt: Attempt): Delegation | undefined {
  const newest = newestProxy(store, job, attempt);
  return newest && proxyOf(newest).digest !== attempt.proxy?.digest ? newest : undefined;
}

export const wasRenewed = (store: Store, job: Job, attempt: Attempt): boolean =>
  attempt.proxy?.isRenewed === true || renewalOf(store, job, attempt) !== undefined;

/** Why the attempt must not start, if its proxy has expired and no good one is on its way. */
export function expiryOf(store: Store, job: Job, attempt: Attempt): string | undefined {
  if (!attempt.proxy || attempt.proxy.expiresAt > Date.now()) return undefined;
  const { expiresAt } = newestProxy(store, job, attempt) ?? attempt.proxy;
  return expiresAt > Date.now() ? undefined : expiryReason(attempt.proxy.delegationId, expiresAt);
}

/** For `blah/wrapper/proxy.sh`, since a node may have no tool that reads a proxy: a Unix time, and what to say after it. */
export const expiryFile = ({ id, expiresAt }: Delegation): string =>
  `${toSeconds(expiresAt)} ${expiryReason(id, expiresAt)}\n`;

export async function storeExpiry(
  folders: Folders,
  job: Job,
  attempt: Pick<Attempt, 'number'>,
  delegation: Delegation,
): Promise<void> {
  await folders.store(job, attemptPath(attempt, 'expiry'), [Buffer.from(expiryFile(delegation))]);
}
