import { inTurns } from '../../base/turns.js';
import type { AdapterContext, BatchEnd, BatchRef, Sought } from '../adapter.js';
import { historyByIds } from '../history.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { PbsAdapter } from '../pbs/adapter.js';
import { type Listed, parseListing } from '../pbs/listing.js';
import { destinationsOf, queueOf, takesSubmits } from '../pbs/queues.js';
import { outputOf } from '../replies.js';
import { wrapperScript } from '../wrapper/script.js';
import { PBSPRO_CAPABILITIES } from './capabilities.js';
import { directivesFor } from './directives.js';
import { parseJobListing, parseJobs, qstatCommand } from './jobs.js';
import { hostsOf, runsOn } from './nodes.js';
import type { PbsproOptions } from './options.js';

const NO_HISTORY = 'not configured to maintain job history';

export class PbsproAdapter extends PbsAdapter {
  readonly capabilities = PBSPRO_CAPABILITIES;
  // Without -f, qsub leaves a daemon behind, which could still submit the job after qsub has been killed.
  protected readonly qsub = ['qsub', '-f'] as const;
  protected readonly qstat = qstatCommand;
  protected readonly parseListing = parseJobListing;
  protected readonly parseJobs = parseJobs;

  constructor(
    private readonly options: PbsproOptions,
    context: AdapterContext,
  ) {
    super(context);
  }

  script(launch: Launch): string {
    const directives = directivesFor(launch, this.options);
    return wrapperScript(launch, { directives, batchId: '$PBS_JOBID', signalsAll: true });
  }

  async history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    const found = await historyByIds(jobs, async (ids) => {
      // With -E, all ids go to the server in one request.
      const completed = await this.context.runner.query(qstatCommand('-x', '-E', ...ids));
      if (completed.stderr.includes(NO_HISTORY)) return undefined;
      const isAnswer = /^(qstat: Unknown Job Id .*\n)+$/.test(completed.stderr);
      return inTurns(parseJobs(isAnswer ? completed.stdout : outputOf('qstat', completed)));
    });
    return found?.filter((job) => job.state === 'ended');
  }

  override async findByTag(attempt: Sought): Promise<string[]> {
    const live = await super.findByTag(attempt);
    if (live.length > 0) return live;
    const completed = await this.context.runner.query({ argv: ['qselect', '-x', '-N', attempt.tag] });
    if (completed.stderr.includes(NO_HISTORY)) return [];
    const ids = outputOf('qselect', completed).match(/^\d[\w.-]*$/gm) ?? [];
    const ended = await this.history(ids.map((batchId) => ({ ...attempt, batchId, submitTime: undefined })));
    return ended?.map(({ batchId }) => batchId) ?? [];
  }

  async inventory(): Promise<Inventory> {
    const { runner, catalogue } = this.context;
    const [server, all, listed] = await Promise.all([
      this.server(),
      this.queues(),
      runner.output({ argv: ['pbsnodes', '-a', '-v'] }),
    ]);
    const queues = all
      .filter(takesSubmits)
      .map((queue) => ({ queue, tests: destinationsOf(queue, all).map(runsOn) }));
    const queuesOf = (vnodes: readonly Listed[]) =>
      queues.flatMap(({ queue, tests }) => (tests.some((test) => vnodes.some(test)) ? queue.name : []));
    const vnodes = await inTurns(parseListing(listed, '', 'state'));
    return {
      product: 'pbspro',
      version: server.get('pbs_version'),
      queues: queues.map(({ queue }) =>
        queueOf(queue, server, { cpus: 'ncpus', gpus: this.options.gpuResource }),
      ),
      nodes: await inTurns(hostsOf(vnodes, this.options, catalogue, queuesOf)),
    };
  }
}
