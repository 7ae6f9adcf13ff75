import { CremaError } from '../../base/errors.js';
import type { Right } from '../../security/identity.js';
import { type Caller, limitedProxy } from '../gate.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';

/** Refuses a token that has the scope for none of these, and a limited proxy that may only read. */
export function requireRight({ identity, isReadOnly }: Caller, ...anyOf: [Right, ...Right[]]): void {
  if (isReadOnly && !anyOf.includes('read')) throw limitedProxy('lets those only read');
  if (identity.kind !== 'token' || anyOf.some((right) => identity.rights.includes(right))) return;
  const scopes = anyOf.map((right) => `compute.${right}`).join(' or ');
  throw new CremaError('forbidden', `this needs a token with the scope ${scopes}; get one that has it`);
}

/** @param action Completes "only administrators may". */
export function requireAdmin(caller: Caller, right: Right, action: string): void {
  requireRight(caller, right);
  if (!caller.isAdmin) throw new CremaError('forbidden', `only this site's users.admins may ${action}`);
}

/** The one way from an id to a job. Another's job looks like none, so that ids cannot be probed. */
export function visibleJob(store: Store, caller: Caller, id: string, right: Right = 'read'): Job {
  requireRight(caller, right);
  const { identity, isAdmin } = caller;
  const job = store.jobs.byId(id);
  if (job && !job.purged && (isAdmin || job.owner === identity.owner)) return job;
  throw new CremaError(
    'not-found',
    `you have no job ${id.slice(0, 100)} on this CE; it may have been purged`,
  );
}

/** What a job runs, with its owner's proxy, is for its owner alone to decide. */
export function ownJob(store: Store, caller: Caller, id: string): Job {
  const job = visibleJob(store, caller, id, 'create');
  if (job.owner === caller.identity.owner) return job;
  throw new CremaError('forbidden', `only the owner of job ${id} may upload to it or start it`);
}

/** A job can print its proxy, which would outlast the sign-in. */
export function refuseDelegationByLink({ signIn }: Caller, delegationId: string | undefined): void {
  if (!signIn || delegationId === undefined) return;
  throw new CremaError(
    'forbidden',
    'a sign-in to the portal cannot give a job a delegated proxy; submit this job with crema submit',
  );
}
