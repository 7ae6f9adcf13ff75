import type { Catalogue } from '../accelerators/catalogue.js';
import type { AcceleratorType } from '../accelerators/model.js';
import type { Capabilities } from './capabilities.js';
import type { Inventory } from './inventory.js';
import type { Launch } from './launch.js';
import type { Runner } from './runner.js';
import type { Accounts } from './worker/accounts.js';

/** An attempt as its batch system knows it. Ids are reused and anyone can choose a tag, so neither is enough. */
export interface BatchRef {
  readonly tag: string;
  readonly account: string;
  readonly batchId: string;
  /** Unix seconds. It tells a job that has changed its name from a later one with its id. */
  readonly submitTime?: number;
  /** The name under which a poll has just found the job, if that is not its tag. */
  readonly renamedTo?: string;
}

/** An attempt, whose batch id may not be known yet. */
export type Sought = Omit<BatchRef, 'batchId'> & { readonly batchId?: string };

export type EndCause =
  /** The script ended by itself, with whatever exit code. */
  | 'exited'
  | 'signalled'
  | 'cancelled'
  | 'wall-time'
  | 'out-of-memory'
  | 'preempted'
  | 'node-failure'
  | 'not-started';

/** What a job that started was given, and what it used. */
export interface BatchUsage {
  /** Unix seconds. */
  readonly startTime: number;
  readonly endTime: number;
  /** Less than the time between the two if the batch system suspended the job. */
  readonly wallSeconds: number;
  readonly cpus: number;
  readonly nodes: readonly string[];
  /** Over all nodes. Absent if the batch system does not track them. */
  readonly devices?: readonly { type: AcceleratorType; batchName?: string; count: number }[];
  readonly cpuSeconds?: number;
  readonly maxRssKiB?: number;
  /** The batch system does not know when the job ended, and gives the last time that it saw it. */
  readonly isEstimated?: boolean;
}

export interface BatchEnd {
  readonly state: 'ended';
  readonly cause: EndCause;
  /** In the batch system's own words. */
  readonly reason?: string;
  readonly usage?: BatchUsage;
  /** The batch system says so before it has stopped the job, whose wrapper may yet return a checkpoint. */
  readonly isEarly?: boolean;
}

export interface BatchLive {
  /** `held` waits and will not start; `suspended` has started and is stopped; `unknown` changes nothing. */
  readonly state: 'queued' | 'held' | 'running' | 'suspended' | 'unknown';
  readonly reason?: string;
}

export type BatchJob = BatchRef & (BatchLive | BatchEnd);

/** One batch system. An operation that cannot reach it rejects with the code `unavailable`. */
export interface Adapter {
  readonly capabilities: Capabilities;
  script(launch: Launch): string;
  /** Gives the batch id. The code `unsatisfiable` is a refusal; after any other failure the job may exist. */
  submit(launch: Launch, account: string): Promise<string>;
  /** Every batch job of these attempts, twins included (see `belongingTo`), in a fixed number of commands. */
  poll(attempts: readonly Sought[]): Promise<BatchJob[]>;
  /** The final records of those jobs that have one yet, or `undefined` if the site keeps none. */
  history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined>;
  /** Batch ids, from the queue or else from history. */
  findByTag(attempt: Sought): Promise<string[]>;
  /** Succeeds also when the job is gone, and spares a later job that has been given its id. */
  cancel(job: BatchRef): Promise<void>;
  /** Holds a job that waits, and stops one that runs. */
  suspend(job: BatchRef): Promise<void>;
  resume(job: BatchRef): Promise<void>;
  /** For a batch system that can forget that it has stopped a job: makes sure that one that it lists as running does run. */
  wake?(job: BatchRef): Promise<void>;
  /**
   * The host name or address of the node that runs a job's script, or `undefined` if none does. The CE connects there
   * for a service, so it comes from nothing that the job's owner can edit.
   */
  locate(job: BatchRef): Promise<string | undefined>;
  inventory(): Promise<Inventory>;
  /** Throws for a site's directives that have the form of `siteDirective`, and still cannot be used. */
  checkDirectives?(directives: readonly string[]): void;
  /** For a back end that runs jobs itself: takes over those of an earlier server. Only a server calls it. */
  recover?(): void;
  close?(): void;
}

/** What every adapter is given. */
export interface AdapterContext {
  readonly runner: Runner;
  readonly accounts: Accounts;
  readonly catalogue: Catalogue;
  readonly stateDir: string;
  /** With the attempt's tag, if the problem is one job's. */
  readonly onProblem: (message: string, tag?: string) => void;
}
