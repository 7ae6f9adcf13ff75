import type { Logger } from 'pino';
import { MiB } from '../base/units.js';
import type { BanList } from '../security/ban-list.js';
import { Gridmapdir } from '../security/gridmapdir.js';
import type { TrustStore } from '../security/trust-store.js';
import { Addresses } from './addresses.js';
import type { BatchSystem } from './batch-system.js';
import type { Config } from './config/schema.js';
import { DelegationService } from './delegation-service.js';
import { DiskSpace } from './disk-space.js';
import type { Feature } from './features/feature.js';
import { blahLogger } from './jobs/blah-log.js';
import { ConnectService } from './jobs/connect-service.js';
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
import { SessionService } from './jobs/session-service.js';
import { Submitter } from './jobs/submitter.js';
import { Tracker } from './jobs/tracker.js';
import { WrapperService } from './jobs/wrapper-service.js';
import { Intake } from './policy/intake.js';
import { Limits } from './policy/limits.js';
import { PoolAccounts } from './pool-accounts.js';
import type { SignIns } from './portal/sign-ins.js';
import { StoredOutbox } from './store/outbox.js';
import type { Store } from './store/store.js';
import { UsageService } from './usage-service.js';
import { Conductor } from './workflows/conductor.js';
import { WorkflowService } from './workflows/service.js';

interface Foundations extends BatchSystem {
  readonly store: Store;
  readonly trust: TrustStore;
  readonly features: Feature;
  readonly bans?: BanList;
  readonly signIns: SignIns;
  readonly hostKey: { readonly publicKeyHash: string };
  readonly log: Logger;
}

export type Services = ReturnType<typeof createServices>;

/** Wires the parts that handle jobs. Nothing runs until it is started. */
export function createServices(config: Config, foundations: Foundations) {
  const { site, lrms, sandbox, accounting } = config;
  const { store, trust, accounts, catalogue, cluster, log } = foundations;
  const addresses = new Addresses(site.hostname, config.https.listen.port, lrms.type);
  const parts = {
    ...foundations,
    addresses,
    lifecycle: new Lifecycle(
      store,
      { ...accounting, site: site.name, addresses, catalogue, cluster },
      log,
      accounting.blahLog === undefined
        ? undefined
        : blahLogger(accounting.blahLog, { ...foundations, addresses }),
    ),
    folders: new Folders(accounts, config.sandboxDir, store.meta('folderSalt')),
    delegations: new DelegationService(store, trust, foundations.bans),
    intake: new Intake(store),
    limits: new Limits(store.db, config.limits),
    space: new DiskSpace(config, sandbox.reserveMiB * MiB),
    quotaBytes: sandbox.quotaMiB * MiB,
    nodes: lrms,
    software: site.software,
    runtimeEnvironments: site.runtimeEnvironments,
    caFolder: config.trust.certificates,
    pollMs: lrms.pollSeconds * 1000,
  };
  const deadlineMs = accounting.sealDeadlineSeconds * 1000;
  const launches = new Launches(parts);
  const restored = new RestoredJobs(parts);
  const submitter = new Submitter({
    ...parts,
    restored,
    launches,
    commandTimeoutMs: lrms.commandTimeoutSeconds * 1000,
    settleMs: lrms.settleSeconds * 1000,
  });
  const epilogLogs =
    accounting.epilogDir === undefined ? undefined : new EpilogLogs(accounting.epilogDir, log);
  const sealer = new Sealer({ ...parts, deadlineMs, epilogLogs });
  const tracker = new Tracker({
    ...parts,
    restored,
    submitter,
    sealer,
    lostAfterMs: lrms.lostAfterSeconds * 1000,
    patienceMs: deadlineMs,
  });
  const sandboxes = new SandboxService({ ...parts, gridftp: config.gridftp });
  const retention = new Retention(parts, config.retention, accounting.publish && new StoredOutbox(store.db));
  const workflows = new WorkflowService({ ...parts, retention }, config.workflows);
  const jobs = new JobService({ ...parts, submitter, tracker, sandboxes, retention, workflows });
  const { delegations, space } = parts;
  return {
    jobs,
    workflows,
    conductor: new Conductor({ ...parts, submitter, tracker, retention }, config.workflows),
    sandboxes,
    wrappers: new WrapperService({ ...parts, launches, tracker }),
    connections: new ConnectService({ ...parts, launches }, config.services),
    leases: new LeaseService(parts),
    sessions: new SessionService({ ...parts, jobs, submitter, sandboxes }),
    events: new EventService(store),
    usage: new UsageService(store, config.stateDir),
    signIns: foundations.signIns,
    delegations,
    retention,
    intake: parts.intake,
    cluster,
    addresses,
    submitter,
    restored,
    renewer: new Renewer(parts),
    pools: new PoolAccounts({
      ...parts,
      gridmapdir: new Gridmapdir(config.users.gridmapdir, store.meta('instance')),
      clear: (account) =>
        accounts.call(account, 'removeFolder', { folder: parts.folders.of({ account, id: '' }) }),
    }),
    tracker,
    sealer,
    space,
    lifecycle: parts.lifecycle,
  };
}
