import { userInfo } from 'node:os';
import { CremaError } from '../../base/errors.js';
import { inTurns } from '../../base/turns.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchLive, BatchRef, Sought } from '../adapter.js';
import type { Capabilities } from '../capabilities.js';
import type { Completed } from '../execute.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo, belongingTo } from '../ownership.js';
import { batchIdOf, complaintOf, hasEnded, outputOf, type SubmitReplies } from '../replies.js';
import type { BatchCommand } from '../runner.js';
import { HELD_BY_OTHERS } from './jobs.js';
import type { Listed } from './listing.js';
import { parseQueues, parseServer, showsAllJobs } from './queues.js';
import { parseSlots } from './values.js';

/** Errors of qsub that say nothing against the job. */
const PASSING = new RegExp(
  [
    // The server is away or busy.
    'connect|communicat|end of file|timed? ?out|protocol|shutting down|too busy|system error|auth[: ]|credential',
    // The queue is full, or closed for now.
    'maximum number of jobs|would exceed|not enabled',
    // Placement has seen nodes that fit, so they are down or offline: Torque does not count those nodes' GPUs.
    'cannot locate feasible nodes',
  ].join('|'),
  'i',
);
const QSUB: SubmitReplies = {
  // A site's submit filter or hook may print lines of its own.
  id: /^(\d+(?:\.[\w.-]+)?)\s*$/m,
  isRefusal: (complaint) => complaint.includes('qsub: ') && !PASSING.test(complaint),
};

/** Exit codes are error numbers modulo 256. 15001 is "Unknown Job Id", and PBS Pro's 15139 "Job has finished". */
const isGone = ({ exitCode }: Completed): boolean => exitCode === 153 || exitCode === 35;

/** What Torque and PBS Pro do alike. They share their commands' names, but few of the options. */
export abstract class PbsAdapter implements Adapter {
  abstract readonly capabilities: Capabilities;
  protected abstract readonly qsub: BatchCommand['argv'];
  #seesAllJobs = false;

  constructor(protected readonly context: AdapterContext) {}

  abstract script(launch: Launch): string;
  abstract history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined>;
  abstract inventory(): Promise<Inventory>;
  /** Lists one job, or all. */
  protected abstract qstat(...batchId: string[]): BatchCommand;
  protected abstract parseListing(output: string): Iterable<Listed>;
  protected abstract parseJobs(output: string): Iterable<BatchJob>;

  async submit(launch: Launch, account: string): Promise<string> {
    const command = { argv: this.qsub, input: this.script(launch) };
    return batchIdOf('qsub', await this.context.runner.runAs(account, command), QSUB);
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    await this.#checkSight(attempts);
    return allBelongingTo(
      attempts,
      await inTurns(this.parseJobs(await this.context.runner.output(this.qstat()))),
    );
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    return (await this.poll([attempt])).map(({ batchId }) => batchId);
  }

  async cancel(job: BatchRef): Promise<void> {
    const found = await this.#find(job);
    if (!found) return;
    // A stopped process would not see TERM, and so not checkpoint. If this fails, KILL still ends it.
    if (found.state === 'suspended') await this.#run(job, 'qsig', '-s', 'CONT');
    const completed = await this.#run(job, 'qdel');
    if (!isGone(completed) && !/invalid for state/i.test(completed.stderr)) outputOf('qdel', completed);
  }

  // Only operators may `qsig -s suspend`, and after a plain STOP the job is still listed as running. A hold does
  // nothing to a job that runs, but is listed, and so it is the mark of one that has been stopped.
  async suspend(job: BatchRef): Promise<void> {
    await this.#live(job);
    await this.#control(job, 'qhold');
    if ((await this.#live(job)).state !== 'suspended') return;
    try {
      await this.#control(job, 'qsig', '-s', 'STOP');
    } catch (error) {
      await this.#run(job, 'qrls');
      throw error;
    }
  }

  async resume(job: BatchRef): Promise<void> {
    const { state, reason } = await this.#live(job);
    // qrls would succeed, and leave the job held.
    if (reason === HELD_BY_OTHERS) throw new CremaError('forbidden', `PBS job ${job.batchId} is ${reason}`);
    if (state === 'suspended') await this.#control(job, 'qsig', '-s', 'CONT');
    if (state === 'suspended' || state === 'held') await this.#control(job, 'qrls');
  }

  async locate(job: BatchRef): Promise<string | undefined> {
    const completed = await this.context.runner.runAs(job.account, this.qstat(job.batchId));
    if (isGone(completed)) return undefined;
    const output = outputOf('qstat', completed);
    if (belongingTo([job], [...this.parseJobs(output)])[0]?.state !== 'running') return undefined;
    const [listed] = this.parseListing(output);
    const [first] = parseSlots(listed?.get('exec_host')).keys();
    return first;
  }

  protected async server(): Promise<Listed> {
    return parseServer(await this.context.runner.output({ argv: ['qstat', '-B', '-f'] }));
  }

  protected async queues() {
    return inTurns(parseQueues(await this.context.runner.output({ argv: ['qstat', '-Q', '-f'] })));
  }

  /** Jobs that qstat hides would be taken for lost. */
  async #checkSight(attempts: readonly Sought[]): Promise<void> {
    if (this.#seesAllJobs) return;
    const { username } = userInfo();
    if (attempts.every(({ account }) => account === username)) return;
    this.#seesAllJobs = showsAllJobs(await this.server(), username);
    if (this.#seesAllJobs) return;
    throw new CremaError(
      'unavailable',
      `qstat hides other accounts' jobs from ${username}; run qmgr -c "set server query_other_jobs = True"`,
    );
  }

  /** `undefined` if the job has ended, or its id is now another job's. */
  async #find(job: BatchRef): Promise<BatchLive | undefined> {
    const completed = await this.context.runner.runAs(job.account, this.qstat(job.batchId));
    if (isGone(completed)) return undefined;
    const [found] = belongingTo([job], [...this.parseJobs(outputOf('qstat', completed))]);
    return found?.state === 'ended' ? undefined : found;
  }

  async #live(job: BatchRef): Promise<BatchLive> {
    const found = await this.#find(job);
    if (!found) throw hasEnded('PBS', job);
    return found;
  }

  #run(job: BatchRef, ...argv: [string, ...string[]]): Promise<Completed> {
    return this.context.runner.runAs(job.account, { argv: [...argv, job.batchId] });
  }

  async #control(job: BatchRef, ...argv: [string, ...string[]]): Promise<void> {
    const completed = await this.#run(job, ...argv);
    if (isGone(completed) || /invalid for state/i.test(completed.stderr))
      throw new CremaError('conflict', `${argv[0]} failed: ${complaintOf(completed)}`);
    outputOf(argv[0], completed);
  }
}
