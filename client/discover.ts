/**
 * Where to look, and for what job.
 *
 * @example
 * await discover({ ldap: ['ce.example.org:2170'], jdl, timeoutSeconds: 5 });
 */
export interface DiscoverOptions {
  /** CEs or BDIIs, each `ldap://HOST[:PORT][/BASE]` or `HOST:PORT`. By default those of `LCG_GFAL_INFOSYS`. */
  readonly ldap?: readonly string[];
  /** Keeps the queues that can run this job. */
  readonly jdl?: string;
  /** The JDL's name in messages. */
  readonly file?: string;
  /** Overrides the JDL's `QueueName`. */
  readonly queue?: string;
  /** Whose VO a queue must serve, to run the job. By default `X509_USER_PROXY`, or `/tmp/x509up_u<uid>`. */
  readonly proxyFile?: string;
  /** Puts CEs that are equally good in random order, so that those of one cluster share its jobs. */
  readonly spread?: boolean;
  /** For each source; they are read side by side. By default 15. */
  readonly timeoutSeconds?: number;
}

/**
 * One queue as it is published: plain JSON, with `null` for what is not. Its text has no control characters.
 *
 * @example
 * const idle = queues.filter(({ accelerators }) => accelerators.some(({ free }) => free > 0));
 */
export interface DiscoveredQueue {
  /** The CE id, `HOST:PORT/cream-LRMS-QUEUE`; for a product that has none, `HOST:PORT/QUEUE`. */
  readonly id: string;
  readonly queue: string;
  readonly site: string | null;
  readonly batchSystem: string | null;
  /** Whether it is a Crema CE's, so that `new Client(id)` can submit to it. */
  readonly submittable: boolean;
  /** GLUE's ServingState and HealthState, in lower case. */
  readonly state: string;
  readonly health: string;
  /** Whether the record has outlived its validity. */
  readonly stale: boolean;
  /** Those that it names. A site may let other users in too. */
  readonly vos: readonly string[];
  /** CPUs. */
  readonly freeSlots: number | null;
  readonly runningJobs: number | null;
  readonly waitingJobs: number | null;
  readonly maxWallSeconds: number | null;
  readonly accelerators: readonly {
    readonly type: string;
    readonly model: string | null;
    readonly memoryMiB: number | null;
    readonly capability: string | null;
    /** On the node that has the most. */
    readonly perNode: number;
    readonly total: number | null;
    readonly free: number | null;
  }[];
  /** The value of the JDL's `Rank`. */
  readonly rank: number | null;
  /** The LDAP URL that this record came from. */
  readonly source: string;
}

/**
 * What {@link discover} found.
 *
 * @example
 * for (const { id, reason } of (await discover({ jdl })).rejected) console.log(id, reason);
 */
export interface Discovery {
  /** With a JDL, those that can run it, best first. */
  readonly queues: DiscoveredQueue[];
  readonly rejected: (DiscoveredQueue & { readonly reason: string })[];
  /** Sources that could not be read, and what in the JDL was ignored. */
  readonly warnings: string[];
}

/**
 * Finds queues in the information system. It fails, as `unavailable`, only if no source can be read.
 *
 * @example
 * const { queues } = await discover({ ldap: ['ldap://bdii.example.org:2170'], jdl });
 * const job = await new Client(queues.find((queue) => queue.submittable).id).submit(jdl);
 */
export async function discover(options: DiscoverOptions = {}): Promise<Discovery> {
  // Loaded here, so that a program that only submits starts without ldapjs.
  const { survey } = await import('./discovery/survey.js');
  return survey(options);
}
