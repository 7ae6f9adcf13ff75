import type { Logger } from 'pino';
import { MiB } from '../base/units.js';
import { Gridmapdir } from '../security/gridmapdir.js';
import type { TrustStore } from '../security/trust-store.js';
import { Addresses } from './addresses.js';
import type { AdminServices } from './admin-services.js';
import type { Bans } from './admin/bans.js';
import type { BatchSystem } from './batch-system.js';
import type { Config } from './config/schema.js';
import { DelegationService } from './delegation-service.js';
import { DiskSpace } from './disk-space.js';
import { blahLogger } from './jobs/blah-log.js';
import { ConnectService } from './jobs/connect-service.js';
import { DraftService } from './jobs/draft-service.js';
import { EpilogLogs } from './jobs/epilog-logs.js';
import { EventService } from './jobs/event-service.js';
import { Folders } from './jobs/folders.js';
import { JobService } from './jobs/job-service.js';
import { Launches } from './jobs/launches.js';
import { LeaseService } from './jobs/lease-service.js';
import { Lifecycle } from './jobs/lifecycle.js';
import { Renewer } from './jobs/renewer.js';
import { RestoredJobs } from './jobs/restored.js';
import { Retention } from './jobs/retention.js';
import { SandboxService } from './jobs/sandbox-service.js';
import { Sealer } from './jobs/sealer.js';
import { SearchService } from './jobs/search-service.js';
import { SessionService } from './jobs/session-service.js';
import { Submitter } from './jobs/submitter.js';
import { Tracker } from './jobs/tracker.js';
import { WrapperService } from './jobs/wrapper-service.js';
import type { Live } from './live.js';
import { Intake } from './policy/intake.js';
import { Limits } from './policy/limits.js';
import { PoolAccounts } from './pool-accounts.js';
import type { SignIns } from './web/sign-ins.js';
import type { Settings } from './settings.js';
import { QueueHistory } from './site/history.js';
import { StoredOutbox } from './store/outbox.js';
import type { Store } from './store/store.js';
import { UsageService } from './usage/service.js';
import { Conductor } from './workflows/conductor.js';
import { WorkflowService } from './workflows/service.js';

interface Foundations extends Omit<BatchSystem, 'siteControl'> {
  readonly store: Store;
  readonly trust: TrustStore;
  readonly bans: Bans;
  readonly signIns: SignIns;
  readonly hostKey: { readonly publicKeyHash: string };
  readonly log: Logger;
}

export type JobServices = ReturnType<typeof createServices>;
export type Services = JobServices & AdminServices;

/** What the parts take from the settings, and read at each use. */
function optionsOf({ config, features, siteControl }: Settings) {
  const { site, lrms, sandbox, accounting, gridftp } = config;
  const deadlineMs = accounting.sealDeadlineSeconds * 1000;
  return {
    features,
    siteControl,
    gridftp,
    quotaBytes: sandbox.quotaMiB * MiB,
    nodes: lrms,
    software: site.software,
    runtimeEnvironments: site.runtimeEnvironments,
    caFolder: config.trust.certificates,
    pollMs: lrms.pollSeconds * 1000,
    commandTimeoutMs: lrms.commandTimeoutSeconds * 1000,
    settleMs: lrms.settleSeconds * 1000,
    lostAfterMs: lrms.lostAfterSeconds * 1000,
    deadlineMs,
    patienceMs: deadlineMs,
  };
}

/** Wires the parts that handle jobs. Nothing runs until it is started. */
export function createServices(settings: Live<Settings>, foundations: Foundations) {
  const { store, trust, accounts, catalogue, cluster, log } = foundations;
  // Only the keys that need a restart may be taken from this one.
  const { config: first } = settings.current;
  const { stateDir, sandboxDir, accounting } = first;
  const section = <Section extends object>(pick: (config: Config) => Section) =>
    settings.view(({ config }) => pick(config));

  const addresses = new Addresses(first.site.hostname, first.https.listen.port, first.lrms.type);
  const shared = {
    ...foundations,
    addresses,
    lifecycle: new Lifecycle(
      store,
      section((config) => ({ ...config.accounting, site: config.site.name, addresses, catalogue, cluster })),
      log,
      accounting.blahLog === undefined
        ? undefined
        : blahLogger(accounting.blahLog, { ...foundations, addresses }),
    ),
    folders: new Folders(accounts, sandboxDir, store.meta('folderSalt')),
    delegations: new DelegationService(store, trust, foundations.bans),
    intake: new Intake(store),
    limits: new Limits(
      store.db,
      section(({ limits }) => limits),
    ),
    space: new DiskSpace(
      section(({ sandbox }) => ({ stateDir, sandboxDir, reserveBytes: sandbox.reserveMiB * MiB })),
    ),
  };
  /** Follows reloads. A copy of it, as by `...`, does not. */
  const partsWith = <More extends object>(more: More) =>
    settings.view((now) => ({ ...shared, ...optionsOf(now), ...more }));
  const parts = partsWith({});

  const launches = new Launches(parts);
  const restored = new RestoredJobs(parts);
  const submitter = new Submitter(partsWith({ restored, launches }));
  const epilogLogs =
    accounting.epilogDir === undefined ? undefined : new EpilogLogs(accounting.epilogDir, log);
  const sealer = new Sealer(partsWith({ epilogLogs }));
  const tracker = new Tracker(partsWith({ restored, submitter, sealer }));
  const sandboxes = new SandboxService(parts);
  const outbox = new StoredOutbox(store.db);
  const retention = new Retention(
    parts,
    section((config) => config.retention),
    {
      lastSettledSeq: () => (settings.current.publishing ? outbox.lastSettledSeq() : Number.MAX_SAFE_INTEGER),
    },
  );
  const workflowSettings = section((config) => config.workflows);
  const workflows = new WorkflowService(partsWith({ retention }), workflowSettings);
  const jobs = new JobService(partsWith({ submitter, tracker, sandboxes, retention, workflows }));
  const { delegations, space, intake, lifecycle, folders } = shared;
  return {
    jobs,
    workflows,
    conductor: new Conductor(partsWith({ submitter, tracker, retention }), workflowSettings),
    sandboxes,
    wrappers: new WrapperService(partsWith({ launches, tracker })),
    connections: new ConnectService(
      partsWith({ launches }),
      section(({ services }) => ({ services })),
    ),
    leases: new LeaseService(parts),
    sessions: new SessionService(partsWith({ jobs, submitter, sandboxes })),
    searches: new SearchService(store, stateDir),
    drafts: new DraftService(
      partsWith({ workflows }),
      section((config) => config),
    ),
    queueHistory: new QueueHistory(
      store,
      cluster,
      section((config) => config.retention),
    ),
    site: section(({ site }) => ({ name: site.name })),
    events: new EventService(store),
    usage: new UsageService(store, stateDir),
    signIns: foundations.signIns,
    delegations,
    retention,
    intake,
    cluster,
    addresses,
    launches,
    submitter,
    restored,
    renewer: new Renewer(parts),
    pools: new PoolAccounts({
      ...shared,
      gridmapdir: new Gridmapdir(first.users.gridmapdir, store.meta('instance')),
      clear: (account) => accounts.call(account, 'removeFolder', { folder: folders.of({ account, id: '' }) }),
    }),
    tracker,
    sealer,
    space,
    lifecycle,
  };
}
