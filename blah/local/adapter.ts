import { availableParallelism, hostname, totalmem } from 'node:os';
import { join } from 'node:path';
import type { DeviceFacts } from '../../accelerators/model.js';
import { discoverGpus } from '../../accelerators/nvidia-smi/discover.js';
import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import { MiB } from '../../base/units.js';
import type { Adapter, AdapterContext, BatchJob, BatchRef, Sought } from '../adapter.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { hasEnded } from '../replies.js';
import { writeAttemptFile } from '../wrapper/place.js';
import { wrapperScript } from '../wrapper/script.js';
import { LOCAL_CAPABILITIES } from './capabilities.js';
import type { LocalOptions } from './options.js';
import { holdsResources, type Machine } from './plan.js';
import { type LocalDevice, type LocalJob, LocalQueue } from './queue.js';
import { Scheduler } from './scheduler.js';
import { Sessions } from './sessions.js';

interface Card extends LocalDevice {
  readonly facts?: DeviceFacts;
}

/** `undefined` if nvidia-smi is there and has failed, which says nothing of the cards. */
async function findCards(
  { gpus }: LocalOptions,
  onProblem: (message: string) => void,
): Promise<Card[] | undefined> {
  if (gpus) {
    const models = gpus.flatMap(({ model, count }) => Array.from({ length: count }, () => model));
    return models.map((batchName, index) => ({ id: String(index), batchName }));
  }
  const found = await discoverGpus();
  if (found.problem !== undefined) onProblem(found.problem);
  if (found.problem !== undefined && found.gpus.length === 0) return undefined;
  return found.gpus.map(({ uuid, name, ...facts }) => ({ id: uuid, batchName: name, facts }));
}

/** A small batch system for the machine that the CE runs on. */
export class LocalAdapter implements Adapter {
  readonly capabilities = LOCAL_CAPABILITIES;
  readonly #sessions: Sessions;
  readonly #file: string;
  #running?: { queue: LocalQueue; scheduler: Scheduler };
  #machine: Omit<Machine, 'devices'> & { devices: readonly Card[] };
  #knowsCards = false;
  #lastProblem?: string;

  static async create(options: LocalOptions, context: AdapterContext): Promise<LocalAdapter> {
    const adapter = new LocalAdapter(options, context);
    await adapter.#discover();
    return adapter;
  }

  private constructor(
    private readonly options: LocalOptions,
    private readonly context: AdapterContext,
  ) {
    const memoryMiB = Math.floor(totalmem() / MiB);
    this.#machine = { slots: options.slots ?? availableParallelism(), memoryMiB, devices: [] };
    this.#sessions = new Sessions(context);
    this.#file = join(context.stateDir, 'local.db');
  }

  recover(): void {
    const queue = new LocalQueue(this.#file, 'write');
    this.#running = {
      queue,
      scheduler: new Scheduler(queue, this.#sessions, this.#machine, this.context.onProblem),
    };
    if (this.#knowsCards) this.#running.scheduler.settleOn(this.#machine);
    this.#running.scheduler.tick();
  }

  close(): void {
    this.#running?.scheduler.stop();
    this.#running?.queue.close();
  }

  script(launch: Launch): string {
    return wrapperScript(launch, { directives: [], batchId: '$CREMA_LOCAL_JOB_ID', signalsAll: true });
  }

  async submit(launch: Launch, account: string): Promise<string> {
    const { tag, folder, resources } = launch;
    await writeAttemptFile(this.context.accounts, { account, folder }, 'local.sh', this.script(launch));
    const job =
      this.#queue.withTags([tag])[0] ??
      this.#queue.add({
        tag,
        account,
        folder,
        slots: resources.wholeNodes ? this.#machine.slots : resources.cpus,
        gpus: resources.wholeNodes
          ? undefined
          : { count: resources.gpu?.count ?? 0, batchName: resources.gpu?.model?.batchName },
        memoryMiB: resources.memoryMiB ?? 0,
        wallSeconds: resources.wallSeconds,
        state: 'queued',
        devices: [],
      });
    this.#running?.scheduler.tick();
    return String(job.id);
  }

  poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    const jobs = this.#queue
      .withTags(attempts.map(({ tag }) => tag))
      .map(({ id, tag, account, state, end, cancelledAt }): BatchJob => {
        const ref = { batchId: String(id), tag, account };
        if (state === 'ended') return { ...ref, ...(end ?? { state, cause: 'cancelled' }) };
        if (cancelledAt !== undefined) return { ...ref, state: 'unknown' };
        return { ...ref, state, reason: state === 'queued' ? 'waiting for slots or GPUs' : undefined };
      });
    return Promise.resolve(jobs);
  }

  /** Polls show ended jobs for a week, with all that is known of them. */
  history(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    return (await this.poll([attempt])).map(({ batchId }) => batchId);
  }

  async cancel({ tag }: BatchRef): Promise<void> {
    const [job] = this.#queue.withTags([tag]);
    if (!job || job.state === 'ended') return;
    const cancelledAt = job.cancelledAt ?? Date.now();
    this.#queue.update(job.id, holdsResources(job) ? { cancelledAt } : { state: 'ended' });
    await this.#sessions.signal(job, 'TERM', 'CONT');
  }

  async suspend(ref: BatchRef): Promise<void> {
    const job = this.#liveJob(ref);
    this.#queue.update(job.id, { state: holdsResources(job) ? 'suspended' : 'held' });
    // The second round stops a process that was forked during the first.
    await this.#sessions.signal(job, 'STOP', 'STOP');
  }

  async resume(ref: BatchRef): Promise<void> {
    const job = this.#liveJob(ref);
    await this.#sessions.signal(job, 'CONT');
    this.#queue.update(job.id, { state: holdsResources(job) ? 'running' : 'queued' });
  }

  locate({ tag }: BatchRef): Promise<string | undefined> {
    return Promise.resolve(this.#queue.withTags([tag]).some(holdsResources) ? '127.0.0.1' : undefined);
  }

  async inventory(): Promise<Inventory> {
    if (!this.#knowsCards) await this.#discover();
    const queue = this.#running?.queue ?? new LocalQueue(this.#file, 'read');
    const jobs = queue.live();
    if (!this.#running) queue.close();

    const count = (...states: LocalJob['state'][]) =>
      jobs.filter(({ state }) => states.includes(state)).length;
    const used = jobs.flatMap((job) => job.devices);
    const models = new Map(this.#machine.devices.map(({ batchName, facts }) => [batchName, facts]));
    const devices = [...models].map(([batchName, facts]) => ({
      model: this.context.catalogue.describe('GPU', batchName, facts),
      total: this.#machine.devices.filter((device) => device.batchName === batchName).length,
      used: used.filter((device) => device.batchName === batchName).length,
    }));
    const node = {
      name: hostname(),
      queues: ['default'],
      available: true,
      cpus: this.#machine.slots,
      usedCpus: sum(jobs.filter(holdsResources), (job) => job.slots),
      memoryMiB: this.#machine.memoryMiB,
      devices,
    };
    const counts = {
      running: count('running'),
      waiting: count('queued', 'held'),
      suspended: count('suspended'),
    };
    const queues = [{ name: 'default', isDefault: true, state: 'production', jobs: counts } as const];
    return { product: 'local', queues, nodes: [node] };
  }

  /** Until this has worked, jobs that wait for GPUs stay queued. A driver may still be loading when the server starts. */
  async #discover(): Promise<void> {
    const devices = await findCards(this.options, (problem) => {
      if (problem !== this.#lastProblem) this.context.onProblem(problem);
      this.#lastProblem = problem;
    });
    if (!devices) return;
    this.#knowsCards = true;
    this.#machine = { ...this.#machine, devices };
    this.#running?.scheduler.settleOn(this.#machine);
  }

  get #queue(): LocalQueue {
    if (!this.#running) throw new CremaError('internal', 'the local back end runs jobs only within a server');
    return this.#running.queue;
  }

  #liveJob(ref: BatchRef): LocalJob {
    const [job] = this.#queue.withTags([ref.tag]);
    if (!job || job.state === 'ended') throw hasEnded('local', ref);
    return job;
  }
}
