import type { Logger } from 'pino';
import type { Adapter } from '../blah/adapter.js';
import type { TrustStore } from '../security/trust-store.js';
import type { Bans } from './admin/bans.js';
import { type HealthParts, HealthService } from './admin/health.js';
import { OutboxService } from './admin/outbox.js';
import { Reloader, type ReloaderParts } from './admin/reloader.js';
import { Stories } from './admin/stories.js';
import { PublishSchedule } from './apel/schedule.js';
import type { Live } from './live.js';
import type { BatchMeter } from './metrics/batch-meter.js';
import { MetricsService } from './metrics/service.js';
import type { JobServices } from './services.js';
import type { Settings } from './settings.js';
import { StoredOutbox } from './store/outbox.js';
import type { Store } from './store/store.js';

interface Foundations extends Pick<ReloaderParts, 'file' | 'renew'> {
  readonly store: Store;
  readonly trust: TrustStore;
  readonly adapter: Adapter;
  readonly bans: Bans;
  readonly hostKey: HealthParts['hostKey'];
  readonly meter: BatchMeter;
  readonly auditFolder: string;
  readonly log: Logger;
}

export type AdminServices = ReturnType<typeof createAdminServices>;

/** Wires what a site's administrators and its monitoring use. */
export function createAdminServices(
  settings: Live<Settings>,
  services: JobServices,
  foundations: Foundations,
) {
  const { store, bans, meter, log } = foundations;
  const { intake, cluster, space, launches, tracker, addresses } = services;
  const stored = new StoredOutbox(store.db);
  const schedule = new PublishSchedule(stored, log);
  const partsWith = <More extends object>(more: More) =>
    settings.view(({ publishing, tokens, mayScrape }) => ({
      ...foundations,
      stored,
      publishing,
      mayScrape,
      takesTokens: tokens !== undefined,
      ...more,
    }));

  const reloader = new Reloader({ ...foundations, settings });
  const outbox = new OutboxService(partsWith({ schedule }));
  const watched = { db: store.db, intake, cluster, space, polls: tracker.ticker, outbox, reloader };
  const health = new HealthService(partsWith(watched));
  const { batchSystem } = addresses;
  return {
    bans,
    reloader,
    schedule,
    outbox,
    health,
    stories: new Stories(partsWith({ launches })),
    metrics: new MetricsService(partsWith({ ...watched, health, batchSystem, counted: meter.registry })),
  };
}
