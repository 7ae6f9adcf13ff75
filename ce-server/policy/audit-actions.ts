// What the audit log tells of each thing that a caller can do. Nothing reaches it that is not picked here.
import type { Caller } from '../gate.js';
import type { Services } from '../services.js';

export type Details = Readonly<Record<string, string | number | boolean | undefined>>;

interface Action<Args extends unknown[], Result> {
  /** From the arguments after the caller. */
  readonly asked?: (...args: Args) => Details;
  readonly done?: (result: Result) => Details;
  /** Recorded only when it is refused: clients poll these. */
  readonly isQuiet?: boolean;
  /** Not recorded when it gives nothing: it has only looked for a file, and found none. */
  readonly mayMiss?: boolean;
}

type Actions<Service> = {
  readonly [
    Method in keyof Service as Service[Method] extends (...args: infer Args) => unknown
      ? Args extends [Caller, ...unknown[]]
        ? Method
        : never
      : never
  ]: Service[Method] extends (caller: Caller, ...args: infer Args) => infer Result
    ? Action<Args, Awaited<Result>>
    : never;
};

/** A row for each method that takes a caller, so that a new one without a row does not compile. */
type Table = {
  readonly [Name in keyof Services as keyof Actions<Services[Name]> extends never ? never : Name]: Actions<
    Services[Name]
  >;
};

const onJob = { asked: (job: string) => ({ job }) };
const onFile = { asked: (job: string, file: string) => ({ job, file }) };
const onDelegation = { asked: (delegation?: string) => ({ delegation }) };
const onLease = { asked: (lease: string) => ({ lease }) };
const expiry = (time: number) => ({ expires: new Date(time).toISOString() });
const quiet = { isQuiet: true };

export const ACTIONS: Table = {
  jobs: {
    submit: {
      asked: ({ queue, delegationId }) => ({ queue, delegation: delegationId }),
      done: ({ id, queue }) => ({ job: id, queue }),
    },
    start: onJob,
    cancel: onJob,
    suspend: onJob,
    resume: onJob,
    purge: onJob,
    get: { ...onJob, ...quiet },
    details: { ...onJob, ...quiet },
    list: quiet,
  },
  workflows: { resubmit: onJob, nodes: { ...onJob, ...quiet } },
  sandboxes: {
    upload: { ...onFile, done: (bytes) => ({ bytes }) },
    openOutput: onFile,
    logs: onFile,
    logSize: { ...onFile, ...quiet },
    listOutput: { ...onJob, ...quiet },
  },
  sessions: {
    upload: onFile,
    open: { ...onFile, mayMiss: true },
    details: { ...onJob, ...quiet },
    list: { ...onJob, ...quiet },
  },
  connections: { open: onJob, reach: { ...onJob, ...quiet } },
  events: {
    history: { ...onJob, ...quiet },
    search: quiet,
    follow: { asked: ({ job }) => ({ job }), ...quiet },
  },
  delegations: {
    request: { ...onDelegation, ...quiet },
    create: { ...onDelegation, ...quiet },
    renew: { ...onDelegation, ...quiet },
    complete: { ...onDelegation, done: ({ expiresAt }) => expiry(expiresAt) },
    remove: onDelegation,
  },
  leases: {
    set: { ...onLease, done: ({ expiresAt }) => expiry(expiresAt) },
    bind: { asked: (job, lease) => ({ job, lease }) },
    remove: onLease,
    get: { ...onLease, ...quiet },
    list: quiet,
  },
  searches: { find: quiet, count: quiet },
  drafts: { check: quiet },
  signIns: {
    link: { done: ({ signInExpiresAt }) => expiry(signInExpiresAt) },
    open: { done: ({ expiresAt }) => expiry(expiresAt) },
    close: {},
    closeAll: { done: (count) => ({ count }) },
  },
  usage: { report: {}, records: {} },
  bans: {
    list: quiet,
    add: {
      asked: (name, reason) => ({ name, note: reason }),
      done: ({ id, name }) => ({ ban: id ?? undefined, name }),
    },
    remove: { asked: (ban) => ({ ban }), done: ({ id, name }) => ({ ban: id ?? undefined, name }) },
  },
  health: { details: quiet },
  outbox: {
    status: quiet,
    send: { done: ({ records, failures }) => ({ records, failures: failures.length }) },
  },
  stories: { tell: { ...onJob, ...quiet } },
  reloader: { reload: { done: ({ applied }) => ({ keys: applied.join(' ') }) } },
  intake: { set: { asked: (enabled) => ({ enabled }) } },
};
