import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { unless } from '../../base/errors.js';
import { inTurns } from '../../base/turns.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchLive, BatchRef, Sought } from '../adapter.js';
import { historyByIds } from '../history.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo, belongingTo } from '../ownership.js';
import { batchIdOf, checkPermitted, hasEnded, outputOf, type SubmitReplies } from '../replies.js';
import { wrapperScript } from '../wrapper/script.js';
import { SLURM_CAPABILITIES } from './capabilities.js';
import { CLUSTER_COMMANDS, countJobs, parseNodes, parsePartitions } from './cluster.js';
import { directivesFor } from './directives.js';
import { historyCommand, parseHistory, parseQueue, queueCommand } from './jobs.js';

/** Errors of sbatch that say nothing against the job: the controller is away or busy, or the queue is full. */
const PASSING =
  /unable to contact|timed out|temporarily|try again|connection|transport|zero bytes|munge|authentication|standby|queue full|MaxSubmit|SubmitJobs/i;
const SBATCH: SubmitReplies = {
  id: /^(\d+)(;\S+)?$/m,
  isRefusal: (complaint) => complaint.includes('sbatch: ') && !PASSING.test(complaint),
};
const RELAY_MS = 300;
/** For so long after sacct has said that the site keeps no history, it is not asked again. */
const NO_HISTORY_MS = 60_000;

const newSeparator = (): string => `|${randomBytes(4).toString('hex')}`;

export class SlurmAdapter implements Adapter {
  readonly capabilities = SLURM_CAPABILITIES;
  #version?: string;
  #noHistoryUntil = 0;

  constructor(private readonly context: AdapterContext) {}

  script(launch: Launch): string {
    return wrapperScript(launch, {
      directives: directivesFor(launch),
      batchId: '$SLURM_JOB_ID',
      signalsAll: true,
    });
  }

  async submit(launch: Launch, account: string): Promise<string> {
    // The environment is clean already. With --export=NONE, slurmd would start a login shell for every job.
    const argv = ['sbatch', '--parsable'] as const;
    const completed = await this.context.runner.runAs(account, { argv, input: this.script(launch) });
    return batchIdOf('sbatch', completed, SBATCH);
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    return allBelongingTo(attempts, await this.#queue());
  }

  history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    return historyByIds(jobs, (ids) => this.#history(`--jobs=${ids.join(',')}`));
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    const name = `--name=${attempt.tag}`;
    let found: BatchRef[] = belongingTo([attempt], await this.#queue(name));
    if (found.length === 0)
      found = belongingTo([attempt], (await this.#history(name, '--starttime=now-7days')) ?? []);
    return found.map(({ batchId }) => batchId);
  }

  async cancel(job: BatchRef): Promise<void> {
    // The name guards against an id that Slurm has since given to another job.
    await this.#control(
      job,
      'scancel',
      '--quiet',
      ...(job.renamedTo === undefined ? [`--name=${job.tag}`] : []),
    );
  }

  // An owner may not `scontrol suspend`, and a hold does nothing to a job that runs. Holding first leaves no
  // moment in which the job could start unseen.
  async suspend(job: BatchRef): Promise<void> {
    if ((await this.#stateOf(job)) === 'queued') await this.#control(job, 'scontrol', 'hold');
    if ((await this.#stateOf(job)) !== 'running') return;
    // The wrapper passes this on to the processes that STOP will not reach, and needs a moment for that.
    await this.#control(job, 'scancel', '--full', '--signal=URG');
    await sleep(RELAY_MS);
    await this.#control(job, 'scancel', '--full', '--signal=STOP');
  }

  async resume(job: BatchRef): Promise<void> {
    const state = await this.#stateOf(job);
    if (state === 'held') await this.#control(job, 'scontrol', 'release');
    if (state === 'suspended') await this.#control(job, 'scancel', '--full', '--signal=CONT');
    if (state === 'running') await this.wake(job);
  }

  // A controller that crashes forgets its last seconds. A job that Slurm itself has suspended has a reason, and is Slurm's
  // to continue.
  async wake(job: BatchRef): Promise<void> {
    const { state, reason } = await this.#live(job);
    if (state === 'running' && reason === undefined)
      await this.#control(job, 'scancel', '--full', '--signal=CONT');
  }

  async locate(job: BatchRef): Promise<string | undefined> {
    const { runner } = this.context;
    if ((await this.#stateOf(job).catch(unless('conflict'))) !== 'running') return undefined;
    const ask = async (...argv: [string, ...string[]]) => /\S+/.exec(await runner.output({ argv }))?.[0];
    const node = await ask('squeue', '--noheader', '--all', `--jobs=${job.batchId}`, '--Format=BatchHost:');
    if (node === undefined || node === 'n/a') return undefined;
    // A node's name need not be a host's.
    return ask('sinfo', '--noheader', '--all', '--Node', `--nodes=${node}`, '--Format=NodeAddr:');
  }

  async inventory(): Promise<Inventory> {
    const { runner, catalogue } = this.context;
    const nodes = parseNodes(await runner.output(CLUSTER_COMMANDS.nodes), catalogue);
    const [partitions, jobs] = await Promise.all([
      runner.output(CLUSTER_COMMANDS.partitions),
      runner.output(CLUSTER_COMMANDS.jobs),
    ]);
    const queues = parsePartitions(partitions, await countJobs(jobs));
    this.#version ??= /\d[\w.-]*/.exec(await runner.output(CLUSTER_COMMANDS.version))?.[0];
    return { product: 'slurm', version: this.#version, queues, nodes };
  }

  async #queue(...filters: string[]): Promise<BatchJob[]> {
    const separator = newSeparator();
    return inTurns(
      parseQueue(await this.context.runner.output(queueCommand(separator, ...filters)), separator),
    );
  }

  async #history(...filters: string[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    if (Date.now() < this.#noHistoryUntil) return undefined;
    const separator = newSeparator();
    const command = historyCommand(separator, ...filters);
    const completed = await this.context.runner.query(command);
    if (completed.stderr.includes('accounting storage is disabled')) {
      this.#noHistoryUntil = Date.now() + NO_HISTORY_MS;
      return undefined;
    }
    return inTurns(parseHistory(outputOf('sacct', completed), separator));
  }

  async #live(job: BatchRef): Promise<BatchLive> {
    const listed = belongingTo([job], await this.#queue(`--user=${job.account}`));
    const found = listed.find(({ batchId }) => batchId === job.batchId);
    if (!found || found.state === 'ended') throw hasEnded('Slurm', job);
    return found;
  }

  async #stateOf(job: BatchRef): Promise<BatchLive['state']> {
    return (await this.#live(job)).state;
  }

  async #control(job: BatchRef, ...argv: [string, ...string[]]): Promise<void> {
    const command = { argv: [...argv, job.batchId] } as const;
    const completed = await this.context.runner.runAs(job.account, command);
    checkPermitted('Slurm', completed);
    outputOf(argv[0], completed);
  }
}
