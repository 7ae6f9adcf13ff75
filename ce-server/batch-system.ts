import { Catalogue } from '../accelerators/catalogue.js';
import type { Adapter, AdapterContext } from '../blah/adapter.js';
import { createAdapter } from '../blah/registry.js';
import { type CommandEnd, Runner } from '../blah/runner.js';
import { SiteControl } from '../blah/site.js';
import { Accounts } from '../blah/worker/accounts.js';
import { Cluster } from './cluster.js';
import type { Config } from './config/schema.js';

/** Sees what is asked of the batch system. */
interface Meter {
  readonly onCommand: (end: CommandEnd) => void;
  timing(adapter: Adapter): Adapter;
}

/** The configured batch system and the site's view of it. Commands that need no server use this by itself. */
export async function openBatchSystem(config: Config, onProblem: AdapterContext['onProblem'], meter?: Meter) {
  const { lrms, stateDir } = config;
  const accounts = new Accounts(config.users.workerIdleSeconds * 1000, config.users.maxWorkers);
  const runner = new Runner(accounts, lrms.commandTimeoutSeconds * 1000, meter?.onCommand);
  const catalogue = new Catalogue(config.accelerators);
  const plain = await createAdapter(lrms, { runner, accounts, catalogue, stateDir, onProblem });
  const adapter = meter?.timing(plain) ?? plain;
  const siteControl = siteControlFor(config, { adapter, runner });
  const cluster = new Cluster(adapter, queuePoliciesOf(config));
  return { accounts, runner, catalogue, adapter, siteControl, cluster };
}

export type BatchSystem = Awaited<ReturnType<typeof openBatchSystem>>;

export const queuePoliciesOf = ({ queues }: Config) =>
  queues && new Map(queues.map((queue) => [queue.name, queue]));

/** Throws if the batch system would not take the site's directives. */
export function siteControlFor(
  { lrms, queues }: Config,
  { adapter, runner }: { adapter: Adapter; runner: Runner },
) {
  adapter.checkDirectives?.(lrms.directives);
  return new SiteControl({ ...lrms, queues }, adapter.capabilities.siteDirective, runner);
}
