import { inTurns } from '../../base/turns.js';
import type { AdapterContext } from '../adapter.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { PbsAdapter } from '../pbs/adapter.js';
import { type Listed, parseListing } from '../pbs/listing.js';
import { destinationsOf, queueOf, takesSubmits } from '../pbs/queues.js';
import type { BatchCommand } from '../runner.js';
import { claimsFor } from '../wrapper/claims.js';
import { wrapperScript } from '../wrapper/script.js';
import { torqueCapabilities } from './capabilities.js';
import { directivesFor } from './directives.js';
import { parseJobs, parseXml } from './jobs.js';
import { nodeOf, parseHeldDevices, type TorqueNode, withDevices } from './nodes.js';
import type { TorqueOptions } from './options.js';

export class TorqueAdapter extends PbsAdapter {
  readonly capabilities;
  protected readonly qsub = ['qsub'] as const;
  protected readonly parseListing = parseXml;
  protected readonly parseJobs = parseJobs;

  constructor(
    private readonly options: TorqueOptions,
    context: AdapterContext,
  ) {
    super(context);
    this.capabilities = torqueCapabilities(options);
  }

  script(launch: Launch): string {
    const directives = directivesFor(launch, this.options);
    const prelude = this.options.scheduler === 'maui' ? this.#claiming(launch) : undefined;
    return wrapperScript(launch, { directives, batchId: '$PBS_JOBID', signalsAll: true, prelude });
  }

  /** The poll lists a job for `keep_completed` seconds after its end. Then only the server's own log files know it. */
  history(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async inventory(): Promise<Inventory> {
    const { runner, catalogue } = this.context;
    const [server, all, listed] = await Promise.all([
      this.server(),
      this.queues(),
      runner.output({ argv: ['pbsnodes', '-a'] }),
    ]);
    const nodes = (await inTurns(parseListing(listed, '', 'state'))).map(nodeOf);
    // Without -t, a job array hides its running members.
    const jobs = nodes.some(({ gpus, mics }) => gpus + mics > 0) ? await runner.output(this.qstat('-t')) : '';
    const held = (await inTurns(parseHeldDevices(jobs))).flat();

    const queues = all
      .filter(takesSubmits)
      .map((queue) => ({ queue, destinations: destinationsOf(queue, all) }));
    const queuesOf = (node: TorqueNode) =>
      queues.flatMap(({ queue, destinations }) =>
        destinations.some((each) => this.#runsOn(each, node)) ? queue.name : [],
      );
    return {
      product: 'torque',
      version: server.get('pbs_version'),
      queues: queues.map(({ queue }) => queueOf(queue, server, { cpus: 'procct' })),
      nodes: withDevices(nodes, held, catalogue, queuesOf),
    };
  }

  protected qstat(...operands: string[]): BatchCommand {
    return { argv: ['qstat', '-f', '-x', ...operands] };
  }

  /** Maui counts devices and assigns none. */
  #claiming({ resources }: Launch): string {
    const claims = claimsFor(resources, resources.gpu?.model ?? { type: 'GPU' }, this.options.claimDir);
    return `${claims}\ncrema_acquire() { crema_claim_all; }`;
  }

  /** Maui keeps a queue to the nodes that have its property. Torque shows that only to managers. */
  #runsOn(queue: Listed, { properties }: TorqueNode): boolean {
    const needed = this.options.scheduler === 'maui' ? queue.get('resources_default.neednodes') : undefined;
    return needed?.split(':').every((property) => properties.includes(property)) ?? true;
  }
}
