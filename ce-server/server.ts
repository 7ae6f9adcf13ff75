import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CremaError, messageOf } from '../base/errors.js';
import { inTurns } from '../base/turns.js';
import type { Entry } from '../infoprovider/glue/entry.js';
import { LdapServer } from '../infoprovider/ldap/server.js';
import { PeerAuthenticator } from '../security/tls.js';
import { TrustStore } from '../security/trust-store.js';
import { createAdminServices } from './admin-services.js';
import { Bans } from './admin/bans.js';
import { HostGate, listenOnHost } from './admin/socket.js';
import { createApp } from './app.js';
import { banWatch } from './ban-watch.js';
import { openBatchSystem, queuePoliciesOf } from './batch-system.js';
import type { LoadedConfig } from './config/load.js';
import { Drain } from './drain.js';
import { closedFolderOf, makeSandboxDir, makeStateDir } from './folders-setup.js';
import { Gate } from './gate.js';
import { gatePartsOf } from './gate-setup.js';
import { HttpsListener } from './https.js';
import { inventoryRefresher } from './inventory-refresher.js';
import { Live } from './live.js';
import { openLog } from './log.js';
import { boundHeapGrowth, memoryTrimmer } from './memory.js';
import { BatchMeter } from './metrics/batch-meter.js';
import { auditor } from './policy/audit.js';
import { AuditLog } from './policy/audit-log.js';
import { portalPages } from './web/pages.js';
import { SignIns } from './web/sign-ins.js';
import { accessOf, gridJobsOf } from './publisher.js';
import { createServices } from './services.js';
import { completeSettings, readAccess, renewSettings, type Settings } from './settings.js';
import { SAMPLE_MS } from './site/history.js';
import { softwareRefresher } from './software/refresher.js';
import { Database } from './store/database.js';
import { Store } from './store/store.js';
import { Ticker } from './ticker.js';

interface RunningServer {
  readonly url: string;
  /** Reads the configuration again, and logs what came of it. */
  readonly reload: () => Promise<void>;
  /** Lets what is under way finish, for `stopSeconds` or until `hurry`. Jobs run on, and the next server takes them up. */
  readonly stop: (hurry?: AbortSignal) => Promise<void>;
}

interface Serving extends Pick<RunningServer, 'url' | 'reload'> {
  readonly settings: Live<Settings>;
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
  const logging = openLog(loaded.config.logLevel);
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    // Work that is cut short now would only complain of that.
    logging.log.level = 'silent';
    for (const step of undo.splice(0).reverse()) await step();
  };
  const { url, reload, settings, drain } = await start(loaded, logging, (step) => undo.push(step)).catch(
    async (error: unknown) => {
      await close();
      throw error;
    },
  );
  let isStopping = false;
  const stop = async (hurry?: AbortSignal): Promise<void> => {
    isStopping = true;
    const patience = new AbortController();
    const timer = setTimeout(
      () => patience.abort(),
      hurry?.aborted ? 0 : settings.current.config.stopSeconds * 1000,
    );
    hurry?.addEventListener('abort', () => patience.abort());
    await drain(patience.signal);
    clearTimeout(timer);
    await close();
  };
  return { url, stop, reload: () => (isStopping ? Promise.resolve() : reload()) };
}

async function start(
  loaded: LoadedConfig,
  { log, knowJobsOf }: ReturnType<typeof openLog>,
  onStop: (step: () => unknown) => void,
): Promise<Serving> {
  const onProblem = (message: string, attempt?: string) => log.warn({ attempt }, message);
  const run = (ticker: Ticker) => {
    onStop(() => ticker.stop());
    return ticker.start();
  };
  const tickerOf = (interval: number | (() => number), task: () => Promise<void> | void) =>
    new Ticker(interval, task, (error, isRepeat) => {
      if (!isRepeat) onProblem(messageOf(error));
    });
  const every = (intervalMs: number, task: () => Promise<void> | void) => run(tickerOf(intervalMs, task));

  boundHeapGrowth();
  // As it was at the start: only the keys that need a restart may be taken from it later.
  const { config, using } = loaded;
  const { stateDir, sandboxDir } = config;
  const trust = await using(
    'trust.certificates',
    () => new TrustStore({ ...config.trust, hostname: config.site.hostname, onProblem }),
  );
  const access = await readAccess(loaded, onProblem);
  await using('stateDir', () => makeStateDir(stateDir, sandboxDir));
  const store = new Store(await using('stateDir', () => Database.open(stateDir)));
  onStop(() => store.db.close());
  knowJobsOf(store);
  await using('stateDir', () => refuseBackup(store));
  await using('sandboxDir', () => makeSandboxDir(sandboxDir));
  const closed = closedFolderOf(sandboxDir);
  if (closed !== undefined && process.getuid?.() === 0)
    onProblem(`${closed} is closed to other accounts, so jobs may not reach ${sandboxDir}`);

  const meter = new BatchMeter();
  const batch = await using('lrms', () => openBatchSystem(config, onProblem, meter));
  onStop(() => batch.accounts.close());
  onStop(() => batch.adapter.close?.());
  const settings = new Live(await completeSettings(loaded, access, batch, onProblem));
  batch.adapter.recover?.();
  const peers = new PeerAuthenticator(trust);
  const https = await using(
    'https',
    () =>
      new HttpsListener(
        settings.view((now) => now.config.https),
        peers,
      ),
  );
  const bans = new Bans(
    store.db,
    settings.view(({ banFile }) => ({ banFile })),
  );
  const signIns = new SignIns(config.portal);
  const gateParts = gatePartsOf(settings, { peers, bans, signIns });
  const gate = new Gate(gateParts);
  const foundations = { ...batch, store, trust, bans, signIns, hostKey: https, log };
  const jobServices = createServices(settings, foundations);
  const auditFolder = join(stateDir, 'audit');
  const services = {
    ...jobServices,
    ...createAdminServices(settings, jobServices, {
      ...foundations,
      meter,
      auditFolder,
      file: loaded.file,
      renew: (next, before) => renewSettings(next, before, batch, onProblem),
    }),
  };
  access.mapfile.leaseFrom(services.pools);

  const ldap = new LdapServer({ onProblem });
  const whoMaySubmit = () => accessOf(settings.current.mapfile, config.trust.vomsdir);
  let submitters = whoMaySubmit();
  let glue: readonly Entry[] = [];
  const publish = async () => {
    const gridJobs = (await inTurns(gridJobsOf(store.db))).flat();
    const tree = settings.current.publisher.tree({
      access: submitters,
      gridJobs,
      isDraining: !services.intake.isOpen,
    });
    ldap.publish((glue = tree));
  };
  const inventory = tickerOf(
    () => settings.current.config.ldap.refreshSeconds * 1000,
    await inventoryRefresher(batch.cluster, store, publish, log),
  );
  const software = settings.view(({ features, config: now }) => ({
    refresh: now.software && softwareRefresher(features.installed, now.software, publish, onProblem),
  }));
  const firstReadings = [
    run(inventory),
    every(WATCH_MS, () => services.space.measure()),
    every(WATCH_MS, () => software.refresh?.()),
  ];
  await Promise.race([Promise.all(firstReadings), sleep(FIRST_INVENTORY_MS, undefined, { ref: false })]);
  void every(WATCH_MS, () => https.refresh());
  void every(TRIM_MS, memoryTrimmer());
  for (const hasChanged of [() => trust.refresh(), () => settings.current.mapfile.refresh()]) {
    void every(WATCH_MS, () => {
      if (hasChanged()) submitters = whoMaySubmit();
    });
  }

  // Before any job is handed on: the list may have grown while the CE was down.
  await every(WATCH_MS, banWatch({ bans, gate, store, lifecycle: services.lifecycle }));

  const auditLog = new AuditLog(auditFolder, config.retention.auditDays, onProblem);
  void every(TIDY_MS, () => auditLog.tidy());
  onStop(() => auditLog.tidy().catch(() => undefined));

  // What no view reaches.
  settings.onChange(({ config: now, mapfile, publishing }, before) => {
    log.level = now.logLevel;
    auditLog.keepDays = now.retention.auditDays;
    mapfile.leaseFrom(services.pools);
    batch.cluster.restrictTo(queuePoliciesOf(now));
    services.schedule.follow(publishing);
    if (now.retention.schedule !== before.config.retention.schedule) {
      void services.retention.stop();
      services.retention.start();
    }
    for (const ticker of [inventory, services.tracker.ticker, services.sealer.ticker]) ticker.hurry();
    try {
      https.refresh();
      submitters = whoMaySubmit();
    } catch (error) {
      onProblem(messageOf(error));
    }
  });

  await services.restored.recover();
  onStop(() => ldap.close());
  await using('ldap.listen', () => ldap.listen(config.ldap.listen.host, config.ldap.listen.port));
  onStop(() => services.usage.stop());
  onStop(() => services.searches.stop());
  onStop(() => https.close());
  const facesBehind = (door: Gate) => auditor({ services, gate: door, glue: () => glue, log }, auditLog);
  const app = createApp(facesBehind(gate), portalPages(config.portal.enabled, log));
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
  void every(SAMPLE_MS, () => services.queueHistory.sample());
  void every(WATCH_MS, () => services.leases.sweep());
  void every(WATCH_MS, () => services.connections.sweep());
  services.schedule.follow(settings.current.publishing);
  onStop(() => services.schedule.stop());
  onStop(await using('stateDir', () => listenOnHost(stateDir, facesBehind(new HostGate(gateParts))('host'))));
  log.info(
    { url: services.addresses.url, ldap: config.ldap.listen, batchSystem: config.lrms.type },
    'serving',
  );

  // The tracker goes on meanwhile: a request may be waiting for what it finds.
  const drain = async (signal: AbortSignal): Promise<void> => {
    const timeIsUp = once(signal, 'abort').then(() => false);
    const submits = Promise.race([services.submitter.stop().then(() => true), timeIsUp]);
    const answers = requests.finish(https.stopListening(), signal);
    log.info({ requests: requests.underWay, seconds: settings.current.config.stopSeconds }, 'stopping');
    const [areRecorded] = await Promise.all([submits, answers, ldap.close()]);
    if (requests.underWay > 0) log.warn({ requests: requests.underWay }, 'requests were cut short');
    if (!areRecorded) log.warn('submits were still under way; the next server looks for their jobs');
    log.info('stopped');
  };
  // A refusal is in the log already.
  const reload = () =>
    services.reloader.run().then(
      () => undefined,
      () => undefined,
    );
  return { url: services.addresses.url, settings, reload, drain };
}

/** Served as it is, it would run jobs again. */
function refuseBackup(store: Store): void {
  if (store.meta('backup') === '') return;
  throw new CremaError(
    'conflict',
    'its database was copied from a backup; use crema restore --replace instead',
  );
}
