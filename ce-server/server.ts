import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { destination, type Logger, pino } from 'pino';
import { CremaError, messageOf } from '../base/errors.js';
import { inTurns } from '../base/turns.js';
import type { Inventory } from '../blah/inventory.js';
import { LdapServer } from '../infoprovider/ldap/server.js';
import { GridMapfile } from '../security/grid-mapfile.js';
import { PeerAuthenticator } from '../security/tls.js';
import { TrustStore } from '../security/trust-store.js';
import { PublishSchedule } from './apel/schedule.js';
import { publishSettingsOf } from './apel/settings.js';
import { createApp } from './app.js';
import { banWatch } from './ban-watch.js';
import { openBatchSystem } from './batch-system.js';
import type { Cluster } from './cluster.js';
import type { LoadedConfig } from './config/load.js';
import { Drain } from './drain.js';
import { siteFeatures } from './features/features.js';
import { closedFolderOf, makeSandboxDir, makeStateDir } from './folders-setup.js';
import { createGate } from './gate-setup.js';
import { HttpsListener } from './https.js';
import { boundHeapGrowth, memoryTrimmer } from './memory.js';
import { auditor } from './policy/audit.js';
import { AuditLog } from './policy/audit-log.js';
import { portalPages } from './portal/pages.js';
import { accessOf, gridJobsOf, Publisher } from './publisher.js';
import { createServices } from './services.js';
import { softwareRefresher } from './software/refresher.js';
import { Database } from './store/database.js';
import { Store } from './store/store.js';
import { Ticker } from './ticker.js';

export interface RunningServer {
  readonly url: string;
  /** Lets what is under way finish, for `stopSeconds` or until `hurry`. Jobs run on, and the next server takes them up. */
  readonly stop: (hurry?: AbortSignal) => Promise<void>;
}

interface Serving {
  readonly url: string;
  /** Takes on no more, and resolves when the rest is done, or on `signal`. */
  readonly drain: (signal: AbortSignal) => Promise<void>;
}

/** How often credentials, the mapfile and free space are looked at again. */
const WATCH_MS = 2000;
const TRIM_MS = 15_000;
const TIDY_MS = 60_000;
/** A batch system that is slower than this to answer does not keep the CE from starting. */
const FIRST_INVENTORY_MS = 3000;

export async function startServer(loaded: LoadedConfig): Promise<RunningServer> {
  const log = pino(
    { level: loaded.config.logLevel, base: null },
    destination({ fd: 2, sync: true }).on('error', () => undefined),
  );
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    // Work that is cut short now would only complain of that.
    log.level = 'silent';
    for (const step of undo.splice(0).reverse()) await step();
  };
  const { url, drain } = await start(loaded, log, (step) => undo.push(step)).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const stop = async (hurry?: AbortSignal): Promise<void> => {
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), hurry?.aborted ? 0 : loaded.config.stopSeconds * 1000);
    hurry?.addEventListener('abort', () => patience.abort());
    await drain(patience.signal);
    clearTimeout(timer);
    await close();
  };
  return { url, stop };
}

async function start(
  { config, using }: LoadedConfig,
  log: Logger,
  onStop: (step: () => unknown) => void,
): Promise<Serving> {
  const onProblem = (message: string) => log.warn(message);
  const run = (ticker: Ticker) => {
    onStop(() => ticker.stop());
    return ticker.start();
  };
  const every = (intervalMs: number, task: () => Promise<void> | void) =>
    run(new Ticker(intervalMs, task, (error) => onProblem(messageOf(error))));

  boundHeapGrowth();
  const { stateDir, sandboxDir, users } = config;
  const publishing =
    config.accounting.publish && (await using('accounting.publish', () => publishSettingsOf(config)));
  const trust = await using(
    'trust.certificates',
    () => new TrustStore({ ...config.trust, hostname: config.site.hostname, onProblem }),
  );
  const mapfile = await using('users.gridMapfile', () => new GridMapfile(users.gridMapfile, onProblem));
  const peers = new PeerAuthenticator(trust);
  const { gate, bans, signIns } = await createGate({ config, using }, { peers, mapfile }, onProblem);
  const https = await using('https', () => new HttpsListener(config.https, peers));
  await using('stateDir', () => makeStateDir(stateDir, sandboxDir));
  const store = new Store(await using('stateDir', () => Database.open(stateDir)));
  onStop(() => store.db.close());
  await using('stateDir', () => refuseBackup(store));
  await using('sandboxDir', () => makeSandboxDir(sandboxDir));
  const closed = closedFolderOf(sandboxDir);
  if (closed !== undefined && process.getuid?.() === 0)
    onProblem(`${closed} is closed to other accounts, so jobs may not reach ${sandboxDir}`);

  const batch = await using('lrms', () => openBatchSystem(config, onProblem));
  onStop(() => batch.accounts.close());
  onStop(() => batch.adapter.close?.());
  batch.adapter.recover?.();
  const features = siteFeatures(config, batch);
  const services = createServices(config, {
    ...batch,
    features,
    store,
    trust,
    bans,
    signIns,
    hostKey: https,
    log,
  });
  mapfile.leaseFrom(services.pools);

  const ldap = new LdapServer({ onProblem });
  const publisher = new Publisher(config, { ...batch, features }, onProblem);
  await using('cloud.flavours', () => publisher.loadFlavours());
  let access = accessOf(mapfile, config.trust.vomsdir);
  const publish = async () => {
    const gridJobs = (await inTurns(gridJobsOf(store.db))).flat();
    ldap.publish(publisher.tree({ access, gridJobs, isDraining: !services.intake.isOpen }));
  };
  const refresh = await inventoryRefresher(batch.cluster, store, publish, log);
  const firstReadings = [
    every(config.ldap.refreshSeconds * 1000, refresh),
    every(WATCH_MS, () => services.space.measure()),
    ...(config.software
      ? [every(WATCH_MS, softwareRefresher(features.installed, config.software, publish, onProblem))]
      : []),
  ];
  await Promise.race([Promise.all(firstReadings), sleep(FIRST_INVENTORY_MS, undefined, { ref: false })]);
  void every(WATCH_MS, () => https.refresh());
  void every(TRIM_MS, memoryTrimmer());
  for (const watched of [trust, mapfile]) {
    void every(WATCH_MS, () => {
      if (watched.refresh()) access = accessOf(mapfile, config.trust.vomsdir);
    });
  }

  // Before any job is handed on: the list may have grown while the CE was down.
  if (bans) await every(WATCH_MS, banWatch({ bans, gate, store, lifecycle: services.lifecycle }));

  const auditLog = new AuditLog(join(stateDir, 'audit'), config.retention.auditDays, onProblem);
  void every(TIDY_MS, () => auditLog.tidy());
  onStop(() => auditLog.tidy().catch(() => undefined));

  await services.restored.recover();
  onStop(() => ldap.close());
  await using('ldap.listen', () => ldap.listen(config.ldap.listen.host, config.ldap.listen.port));
  onStop(() => services.usage.stop());
  onStop(() => https.close());
  const app = createApp(
    auditor({ services, gate, glue: () => publisher.latest, log }, auditLog),
    portalPages(config.portal.enabled, log),
  );
  const requests = new Drain();
  await using('https.listen', () => https.listen(config.https.listen, requests.watching(app)));

  for (const part of [services.submitter, services.conductor, services.renewer, services.retention]) {
    onStop(() => void part.stop());
    part.start();
  }
  services.sessions.recover().catch((error: unknown) => onProblem(messageOf(error)));
  void run(services.tracker.ticker);
  void run(services.sealer.ticker);
  void run(services.pools.ticker);
  void every(WATCH_MS, () => services.leases.sweep());
  void every(WATCH_MS, () => services.connections.sweep());
  const schedule = publishing && new PublishSchedule(publishing, log);
  onStop(() => schedule?.stop());
  log.info(
    { url: services.addresses.url, ldap: config.ldap.listen, batchSystem: config.lrms.type },
    'serving',
  );

  // The tracker goes on meanwhile: a request may be waiting for what it finds.
  const drain = async (signal: AbortSignal): Promise<void> => {
    const timeIsUp = once(signal, 'abort').then(() => false);
    const submits = Promise.race([services.submitter.stop().then(() => true), timeIsUp]);
    const answers = requests.finish(https.stopListening(), signal);
    log.info({ requests: requests.underWay, seconds: config.stopSeconds }, 'stopping');
    const [areRecorded] = await Promise.all([submits, answers, ldap.close()]);
    if (requests.underWay > 0) log.warn({ requests: requests.underWay }, 'requests were cut short');
    if (!areRecorded) log.warn('submits were still under way; the next server looks for their jobs');
    log.info('stopped');
  };
  return { url: services.addresses.url, drain };
}

/** Served as it is, it would run jobs again. */
function refuseBackup(store: Store): void {
  if (store.meta('backup') === '') return;
  throw new CremaError(
    'conflict',
    'its database was copied from a backup; use crema restore --replace instead',
  );
}

/** Gives the task that reads the inventory, publishes it, and keeps it for a start with no batch system. */
async function inventoryRefresher(cluster: Cluster, store: Store, publish: () => Promise<void>, log: Logger) {
  const stored = store.meta('inventory');
  if (stored !== '') cluster.assume(JSON.parse(stored) as Inventory);
  await publish();
  let [storedAt, lastComplaint] = [0, ''];

  return async (): Promise<void> => {
    await cluster.refresh();
    await publish();
    const { problem } = cluster.status;
    const complaint =
      problem ??
      cluster.missingQueues.map((name) => `queues: the batch system has no queue ${name}`).join('; ');
    if (complaint !== '' && complaint !== lastComplaint) log.warn(complaint);
    lastComplaint = complaint;
    if (problem !== undefined || Date.now() - storedAt < 600_000) return;
    storedAt = Date.now();
    await store.db.write(() => store.setMeta('inventory', JSON.stringify(cluster.inventory)));
  };
}
