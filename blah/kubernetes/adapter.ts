import type { V1Job, V1Pod } from '@kubernetes/client-node';
import { stringify } from 'yaml';
import { CremaError, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/group.js';
import { throughTurns } from '../../base/turns.js';
import { toSeconds } from '../../base/units.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchRef, Sought } from '../adapter.js';
import type { Capabilities } from '../capabilities.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo } from '../ownership.js';
import { hasEnded } from '../replies.js';
import { Api, type Patch } from './api.js';
import { capabilitiesOf } from './capabilities.js';
import { Connection, Denial, unless } from './connection.js';
import { additionsOf } from './directives.js';
import { Identities } from './identity.js';
import { jobOf, secretOf } from './manifest.js';
import { nameOf, NOTES } from './names.js';
import type { KubernetesOptions } from './options.js';
import { isFinished, podIn, type Seen, stateOf } from './state.js';
import { Surveyor } from './surveyor.js';
import { cancelling, DISCARDING, upkeepOf } from './upkeep.js';

type Options = KubernetesOptions & {
  readonly commandTimeoutSeconds: number;
  readonly directives: readonly string[];
};

/** Denials that say nothing against the job: a quota is used up, or the site has not finished setting the CE up. */
const PASSING = /exceeded quota|status unknown for quota|cannot \w+ resource|being terminated/;
/** The CE repeats a submit for a day. A Job that is incomplete for longer belongs to nobody. */
const ABANDONED_SECONDS = 90_000;
/** The controller makes a pod within this time, unless something is in its way. */
const POD_DUE_SECONDS = 2;
const WRITERS = 8;
const PREVIEWED = { name: 'ACCOUNT', uid: 65_534, gid: 65_534, groups: [] };

const notesOf = (job: V1Job) => job.metadata?.annotations ?? {};
const isIncomplete = (job: V1Job) => notesOf(job)[NOTES.incomplete] !== undefined;
const createdAt = ({ metadata }: V1Job) => toSeconds(metadata?.creationTimestamp?.getTime() ?? 0);
const ownerOf = ({ metadata }: V1Pod) => metadata?.ownerReferences?.find(({ controller }) => controller)?.uid;
const isOf = (job: V1Job, { tag, account }: Sought) =>
  notesOf(job)[NOTES.tag] === tag && notesOf(job)[NOTES.account] === account;

const isRefusal = (error: unknown): error is Denial =>
  error instanceof Denial && [400, 403, 413, 422].includes(error.status) && !PASSING.test(error.said);

export class KubernetesAdapter implements Adapter {
  readonly capabilities: Capabilities;
  readonly #connection: Connection;
  readonly #api: Api;
  readonly #identities: Identities;
  readonly #surveyor: Surveyor;

  constructor(
    private readonly options: Options,
    private readonly context: AdapterContext,
  ) {
    this.checkDirectives(options.directives);
    this.capabilities = capabilitiesOf(options);
    this.#connection = new Connection(options.kubeconfig, options.commandTimeoutSeconds * 1000);
    this.#api = new Api(this.#connection, options.namespace);
    this.#identities = new Identities(context.runner);
    this.#surveyor = new Surveyor(this.#api, options, context);
  }

  checkDirectives(directives: readonly string[]): void {
    additionsOf(directives, 'invalid-config');
  }

  script(launch: Launch): string {
    const objects = [jobOf(launch, PREVIEWED, this.options), secretOf(launch, this.options)];
    const documents = objects.map((object) =>
      stringify(object, { aliasDuplicateObjects: false, lineWidth: 0 }),
    );
    return `# A job has its mapped account's uid and groups in place of ${PREVIEWED.uid}.\n${documents.join('---\n')}`;
  }

  /**
   * The Secret must name the Job as its owner, to be deleted with it, and must be there before the pod. So the Job is
   * made suspended, and counts as submitted only once it is released. Each step can be repeated.
   */
  async submit(launch: Launch, account: string): Promise<string> {
    const { metadata, spec, ...kind } = jobOf(launch, await this.#identities.of(account), this.options);
    const secret = secretOf(launch, this.options);
    const name = nameOf(launch.tag);
    let job: V1Job | undefined;
    try {
      const annotations = { ...metadata?.annotations, [NOTES.incomplete]: 'true' };
      const waiting = {
        ...kind,
        metadata: { ...metadata, annotations },
        spec: spec && { ...spec, suspend: true },
      };
      job = (await this.#api.createJob(waiting).catch(unless(409))) ?? (await this.#api.job(name));
      if (!isOf(job, { tag: launch.tag, account }))
        throw new CremaError(
          'unsatisfiable',
          `namespace ${this.options.namespace} has another Job called ${name}`,
        );
      if (!isIncomplete(job)) return name;
      const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: job.metadata?.uid ?? '' }];
      await this.#api
        .createSecret({ ...secret, metadata: { ...secret.metadata, ownerReferences } })
        .catch(unless(409));
      await this.#api.patchJob(name, {
        metadata: { annotations: { [NOTES.incomplete]: null } },
        spec: { suspend: false },
      });
      return name;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (job) await this.#write([[name, DISCARDING]]);
      throw new CremaError('unsatisfiable', error.said);
    }
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    // In this order: a Job that has finished then never shows a pod that has not.
    const jobs = await this.#api.jobs();
    const podsOf = new Map<string | undefined, V1Pod[]>();
    await throughTurns(await this.#api.pods(), (pod) => {
      addTo(podsOf, ownerOf(pod), pod);
    });
    const now = toSeconds(Date.now());
    const listed = jobs
      .filter((job) => !isIncomplete(job))
      .map((job) => ({
        tag: notesOf(job)[NOTES.tag] ?? '',
        account: notesOf(job)[NOTES.account] ?? '',
        batchId: job.metadata?.name ?? '',
        seen: { job, pods: podsOf.get(job.metadata?.uid) ?? [], now },
      }));
    const own = await allBelongingTo(attempts, listed);
    const obstacles = await this.#obstaclesOf(own.map(({ seen }) => seen));

    const patches = jobs
      .filter((job) => isIncomplete(job) && now > createdAt(job) + ABANDONED_SECONDS)
      .map((job): [string, Patch] => [job.metadata?.name ?? '', DISCARDING]);
    const found: BatchJob[] = [];
    await throughTurns(own, ({ seen, ...ref }) => {
      const state = stateOf({ ...seen, obstacle: obstacles.get(seen.job.metadata?.uid) }, this.options);
      const patch = upkeepOf(seen, state, this.options.keepSeconds);
      if (patch) patches.push([ref.batchId, patch]);
      found.push({ ...ref, ...state });
    });
    // A job whose end could not be written is shown again by the next poll, or it would never be stopped.
    const unwritten = await this.#write(patches);
    return found.map((job) =>
      job.state === 'ended' && unwritten.has(job.batchId)
        ? { tag: job.tag, account: job.account, batchId: job.batchId, state: 'unknown' }
        : job,
    );
  }

  /** A Job is its own record, until `keepSeconds` after a poll has seen its end. */
  async history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[]> {
    return jobs.length === 0
      ? []
      : (await this.poll(jobs)).flatMap((job) => (job.state === 'ended' ? job : []));
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    const name = nameOf(attempt.tag);
    const job = await this.#api.job(name).catch(unless(404));
    return job && isOf(job, attempt) && !isIncomplete(job) ? [name] : [];
  }

  async cancel(ref: BatchRef): Promise<void> {
    const seen = await this.#look(ref);
    if (!seen || isFinished(seen.job) || notesOf(seen.job)[NOTES.cancelled] !== undefined) return;
    await this.#api.patchJob(ref.batchId, cancelling(seen)).catch(unless(404));
  }

  suspend(ref: BatchRef): Promise<void> {
    return this.#steer(ref, true);
  }

  resume(ref: BatchRef): Promise<void> {
    return this.#steer(ref, false);
  }

  async locate(ref: BatchRef): Promise<string | undefined> {
    const seen = await this.#look(ref);
    const status = seen && podIn(seen)?.status;
    // A pod that has ended still shows its address, which may be another's by now.
    return status?.phase === 'Running' ? status.podIP : undefined;
  }

  inventory(): Promise<Inventory> {
    return this.#surveyor.inventory();
  }

  close(): void {
    this.#connection.close();
  }

  /** Suspending a Job deletes its pod. One that has a node may run before it says so, and is told through entry.sh. */
  async #steer(ref: BatchRef, suspend: boolean): Promise<void> {
    const seen = await this.#look(ref);
    if (!seen || ['ended', 'unknown'].includes(stateOf(seen, this.options).state))
      throw hasEnded('Kubernetes', ref);
    const pod = podIn(seen);
    if (!pod?.spec?.nodeName || seen.job.spec?.suspend)
      return this.#api.patchJob(ref.batchId, { spec: { suspend } });
    const annotations = { [NOTES.suspended]: suspend ? 'true' : null };
    await this.#api.patchPod(pod.metadata?.name ?? '', { metadata: { annotations } });
  }

  async #look(ref: BatchRef): Promise<Seen | undefined> {
    const job = await this.#api.job(ref.batchId).catch(unless(404));
    if (!job || !isOf(job, ref)) return undefined;
    const pods = (await this.#api.pods(ref.batchId)).filter((pod) => ownerOf(pod) === job.metadata?.uid);
    return { job, pods, now: toSeconds(Date.now()) };
  }

  /** By the Job's uid, the controller's latest word. It is asked for only while a Job lacks its pod. */
  async #obstaclesOf(all: readonly Seen[]): Promise<Map<string | undefined, string | undefined>> {
    const lacksPod = ({ job, pods, now }: Seen) =>
      pods.length === 0 && !isFinished(job) && !job.spec?.suspend && now > createdAt(job) + POD_DUE_SECONDS;
    const events = all.some(lacksPod) ? await this.#api.failedCreations() : [];
    return new Map(
      events
        .sort((a, b) => (a.lastTimestamp?.getTime() ?? 0) - (b.lastTimestamp?.getTime() ?? 0))
        // Each try names another pod, and would look like news.
        .map(({ involvedObject, message }) => [
          involvedObject.uid,
          message?.replace(/^.*Error creating: (pods? "[^"]*")?/i, 'its pod'),
        ]),
    );
  }

  /** Gives the Jobs that could not be patched. A writer that fails gives up, so an outage costs one time-out. */
  async #write(patches: readonly [string, Patch][]): Promise<Set<string>> {
    const unwritten = new Set(patches.map(([name]) => name));
    const waiting = patches.values();
    const work = async () => {
      for (const [name, patch] of waiting) {
        try {
          await this.#api.patchJob(name, patch).catch(unless(404));
          unwritten.delete(name);
        } catch (error) {
          this.context.onProblem(`Job ${name} could not be updated: ${messageOf(error)}`, name);
          return;
        }
      }
    };
    await Promise.all(Array.from({ length: WRITERS }, work));
    return unwritten;
  }
}
