import { CremaError, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/group.js';
import { inTurns } from '../../base/turns.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchRef, Sought } from '../adapter.js';
import type { Capabilities } from '../capabilities.js';
import { IDS_PER_COMMAND } from '../history.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo, belongingTo } from '../ownership.js';
import { batchIdOf, complaintOf, hasEnded, outputOf, type SubmitReplies } from '../replies.js';
import { sgeCapabilities } from './capabilities.js';
import { History } from './history.js';
import type { SgeOptions } from './options.js';
import { type JobDetails, type JobRow, listing, parseDetails, stateOf } from './qstat.js';
import { scriptFor } from './script.js';
import { Surveyor } from './surveyor.js';

/** qsub exits with this while the cell, or the user, has as many jobs as are allowed. */
const TRY_AGAIN = 25;
/** Errors of qsub that say nothing against the job. */
const PASSING = /commlib|qmaster|gdi|timeout|try again/i;
const QSUB: SubmitReplies = {
  id: /^(\d+)$/m,
  isRefusal: (complaint, exitCode) =>
    exitCode !== TRY_AGAIN &&
    /Unable to (run job|read script)|qsub: /.test(complaint) &&
    !PASSING.test(complaint),
};
const GONE = /does not exist|invalid queue or job|already in deletion/;
/** More would not fit in one argument of qstat. */
const MAX_ACCOUNTS = 1000;

export class SgeAdapter implements Adapter {
  readonly capabilities: Capabilities;
  readonly #history: History;
  readonly #surveyor: Surveyor;

  constructor(
    private readonly options: SgeOptions,
    private readonly context: AdapterContext,
  ) {
    this.#surveyor = new Surveyor(options, context);
    this.capabilities = sgeCapabilities(options, () => this.#surveyor.cell);
    this.#history = new History(options, context);
  }

  script(launch: Launch): string {
    return scriptFor(launch, this.options, this.context.catalogue, this.#surveyor.cell);
  }

  async submit(launch: Launch, account: string): Promise<string> {
    await this.#surveyor.knownCell();
    // Directives for queues add up, with the site's and those of sge_request; an argument replaces them.
    const argv = [
      'qsub',
      '-terse',
      '-b',
      'n',
      ...(launch.queue === undefined ? [] : ['-q', launch.queue]),
    ] as const;
    return batchIdOf(
      'qsub',
      await this.context.runner.runAs(account, { argv, input: this.script(launch) }),
      QSUB,
    );
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    const rows = await this.#rowsOf(attempts);
    const byId = new Map(attempts.map((attempt) => [attempt.batchId, attempt]));
    const mayBeRenamed = ({ batchId, tag, account }: JobRow) =>
      byId.get(batchId)?.account === account && byId.get(batchId)?.tag !== tag;
    const tags = new Set(attempts.map(({ tag }) => tag));
    const doubtful = rows.filter(
      (row) => mayBeRenamed(row) || (row.state.includes('E') && tags.has(row.tag)),
    );
    const details = new Map((await this.#detailsOf(doubtful)).map((each) => [each.batchId, each]));
    const ours = await allBelongingTo(
      attempts,
      rows.map((row) => {
        const { batchId, tag, account } = row;
        return { batchId, tag, account, submitTime: details.get(batchId)?.submitTime, row };
      }),
    );

    // Whatever `-r` says, Grid Engine keeps a job that failed to start, and reruns one that is taken from its node.
    const taken = this.#history.takenOf(ours.filter(({ row }) => row.state.includes('R')));
    const leftOver = new Map<string, string[]>();
    const jobs = ours.map(({ row, ...job }): BatchJob => {
      if (!taken.has(job.batchId) && !row.state.includes('E')) return { ...job, ...stateOf(row) };
      if (!row.state.includes('d')) addTo(leftOver, job.account, job.batchId);
      return taken.has(job.batchId)
        ? { ...job, state: 'ended', cause: 'preempted', reason: 'rescheduled', isEarly: true }
        : { ...job, state: 'ended', cause: 'not-started', reason: details.get(job.batchId)?.error };
    });
    for (const [account, ids] of leftOver) {
      this.#run(account, 'qdel', ...ids).catch((error: unknown) =>
        this.context.onProblem(`jobs that cannot run were left in Grid Engine: ${messageOf(error)}`),
      );
    }
    return jobs;
  }

  history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[]> {
    return this.#history.endsOf(jobs, () => this.#surveyor.knownCell());
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    const listed = belongingTo([attempt], await this.#rowsOf([attempt])).map(({ batchId }) => batchId);
    return [...new Set(listed.length > 0 ? listed : await this.#history.idsOf(attempt))];
  }

  async cancel(job: BatchRef): Promise<void> {
    if (!(await this.#isListed(job))) return;
    // A job that is stopped would not hear the warning, and sit out the queue's notify time.
    await this.#run(job.account, 'qmod', '-usj', job.batchId).catch(() => undefined);
    await this.#run(job.account, 'qdel', job.batchId);
  }

  // Each command does nothing to a job in the other state. Holding first leaves no moment to start unseen.
  async suspend(job: BatchRef): Promise<void> {
    await this.#control(job, ['qhold'], ['qmod', '-sj']);
  }

  async resume(job: BatchRef): Promise<void> {
    await this.#control(job, ['qmod', '-usj'], ['qrls']);
    // qrls says nothing when it leaves an operator's hold in place.
    const row = (await this.#rowsOf([job])).find(({ batchId }) => batchId === job.batchId);
    if (row && stateOf(row).state === 'held')
      throw new CremaError(
        'forbidden',
        `Grid Engine job ${job.batchId} is held by the site's administrators`,
      );
  }

  async locate(job: BatchRef): Promise<string | undefined> {
    if (!(await this.#isListed(job))) return undefined;
    const rows = await listing(this.context.runner, '-s', 'r', '-u', job.account);
    const row = rows.find((each): each is JobRow => each.kind === 'job' && each.batchId === job.batchId);
    return row?.master?.split('@')[1];
  }

  inventory(): Promise<Inventory> {
    return this.#surveyor.inventory();
  }

  /** One row for each job of these attempts' accounts, and perhaps of others. */
  async #rowsOf(attempts: readonly Sought[]): Promise<JobRow[]> {
    const accounts = [...new Set(attempts.map(({ account }) => account))];
    if (accounts.length === 0) return [];
    const owners = accounts.length > MAX_ACCOUNTS ? '*' : accounts.join(',');
    const byId = new Map<string, [JobRow, ...JobRow[]]>();
    // `-s` overrides the site's sge_qstat.
    for (const row of await listing(this.context.runner, '-f', '-s', 'prs', '-u', owners))
      if (row.kind === 'job') addTo(byId, row.batchId, row);
    return [...byId].map(([batchId, rows]) => {
      if (rows.length > 1 || rows[0].slots > 1) this.#history.saw(batchId, rows);
      return rows[0];
    });
  }

  async #detailsOf(jobs: readonly { batchId: string }[]): Promise<JobDetails[]> {
    if (jobs.length === 0) return [];
    const ids = jobs.slice(0, IDS_PER_COMMAND).map(({ batchId }) => batchId);
    return inTurns(
      parseDetails(await this.context.runner.output({ argv: ['qstat', '-xml', '-j', ids.join(',')] })),
    );
  }

  /** Guards against an id that Grid Engine has since given to another job. */
  async #isListed(job: BatchRef): Promise<boolean> {
    return belongingTo([job], await this.#detailsOf([job])).length > 0;
  }

  async #control(job: BatchRef, ...commands: [string, ...string[]][]): Promise<void> {
    let isThere = await this.#isListed(job);
    for (const command of commands) isThere &&= await this.#run(job.account, ...command, job.batchId);
    if (!isThere) throw hasEnded('Grid Engine', job);
  }

  /** Gives `false` if the job is gone. */
  async #run(account: string, ...argv: [string, ...string[]]): Promise<boolean> {
    const completed = await this.context.runner.runAs(account, { argv });
    if (completed.exitCode !== 0 && GONE.test(complaintOf(completed))) return false;
    outputOf(argv[0], completed);
    return true;
  }
}
