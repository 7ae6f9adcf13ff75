// The metrics that are read off the CE at a scrape. Each reads memory or a few rows: no job is scanned, and no command is run.
import { VERSION } from '../../base/package.js';
import { sum } from '../../base/sum.js';
import type { Authority } from '../../security/authorities.js';
import type { Bans } from '../admin/bans.js';
import type { HealthParts, HealthService } from '../admin/health.js';
import { isFinal, JOB_STATES } from '../jobs/states.js';
import { capacitiesOf, type Capacity, type Stock } from '../site/capacity.js';
import { jobCounts } from '../store/job-counts.js';

export interface MetricParts extends HealthParts {
  readonly health: Pick<HealthService, 'summary'>;
  readonly bans: Pick<Bans, 'size'>;
  readonly batchSystem: string;
}

/** The labels' values, in their order, and then the value. Samples with the same labels add up. */
type Sample = readonly [...string[], number];

interface Reading {
  readonly help: string;
  readonly labels?: readonly string[];
  /** Nothing for a figure that is unknown. */
  readonly read: (ce: MetricParts) => readonly Sample[] | number | undefined;
}

/** With the zeros of each queue, so that its first job shows as an increase. */
function countsOf({ db, cluster }: MetricParts) {
  const queues = cluster.status.inventory?.queues ?? [];
  const zeros = queues.flatMap(({ name }) =>
    JOB_STATES.map((state) => ({ queue: name, state, jobs: 0, entered: 0 })),
  );
  return [...zeros, ...jobCounts(db)];
}

/** An inventory that could not be renewed is no news. */
const inventoryOf = ({ cluster: { status } }: MetricParts) =>
  status.problem === undefined ? status.inventory : undefined;

function capacityOf(ce: MetricParts): Capacity | undefined {
  const inventory = inventoryOf(ce);
  return inventory && capacitiesOf(inventory).site;
}

const byUse = (stock: Stock, ...labels: string[]): Sample[] =>
  (['used', 'free', 'down'] as const).map((state) => [...labels, state, stock[state]]);

/** The earliest of each name, in Unix seconds. A CA that has expired has no users left. */
function byCa({ trust }: MetricParts, timeOf: (ca: Authority) => number | undefined): Sample[] {
  const times = new Map<string, number>();
  for (const ca of trust.all.filter(({ certificate }) => Date.now() <= certificate.notAfter)) {
    const [name, time = Infinity] = [ca.certificate.subject.text, timeOf(ca)];
    if (time < (times.get(name) ?? Infinity)) times.set(name, time);
  }
  return [...times].map(([name, time]) => [name, time / 1000]);
}

const seconds = (ms: number | undefined) => ms && ms / 1000;

/** A name that ends in `_total` is a counter's, and any other a gauge's. */
export const READINGS: Readonly<Record<string, Reading>> = {
  crema_build_info: {
    help: 'Always 1',
    labels: ['version', 'batch_system'],
    read: ({ batchSystem }) => [[VERSION, batchSystem, 1]],
  },
  crema_health: {
    help: 'Each check of /health: 0 is ok, 1 degraded and 2 failing',
    labels: ['check'],
    read: ({ health }) =>
      Object.entries(health.summary().checks).map(([name, status]) => [
        name,
        { ok: 0, degraded: 1, failing: 2 }[status],
      ]),
  },
  crema_submission_enabled: {
    help: '0 while the CE is drained',
    read: ({ intake }) => Number(intake.isOpen),
  },
  crema_bans: { help: "Bans in force, the file's included", read: ({ bans }) => bans.size },
  crema_jobs: {
    help: 'Jobs that the CE has; those that have ended count until they are purged',
    labels: ['queue', 'state'],
    read: (ce) => countsOf(ce).map(({ queue, state, jobs }) => [queue, state, jobs]),
  },
  crema_jobs_accepted_total: {
    help: 'Jobs that the CE has accepted',
    labels: ['queue'],
    read: (ce) =>
      countsOf(ce).flatMap(({ queue, state, entered }) => (state === 'REGISTERED' ? [[queue, entered]] : [])),
  },
  crema_jobs_ended_total: {
    help: 'Jobs that have ended',
    labels: ['queue', 'state'],
    read: (ce) =>
      countsOf(ce).flatMap(({ queue, state, entered }) => (isFinal(state) ? [[queue, state, entered]] : [])),
  },
  crema_batch_up: {
    help: '1 if the latest inventory and the latest poll succeeded',
    read: (ce) => Number(inventoryOf(ce) !== undefined && ce.polls.problem === undefined),
  },
  crema_batch_jobs: {
    help: "Everybody's jobs in the batch system, local ones included",
    labels: ['queue', 'state'],
    read: (ce) =>
      inventoryOf(ce)?.queues.flatMap(({ name, jobs }) =>
        Object.entries(jobs).map(([state, count]): Sample => [name, state, count]),
      ),
  },
  crema_accelerators: {
    help: 'GPUs and other devices: used, free, or idle on a node that is down',
    labels: ['type', 'model', 'state'],
    read: (ce) =>
      capacityOf(ce)?.accelerators.flatMap(({ model, stock }) =>
        byUse(stock, model.type, model.name ?? 'unnamed'),
      ),
  },
  crema_cpus: {
    help: 'CPUs: used, free, or idle on a node that is down',
    labels: ['state'],
    read(ce) {
      const cpus = capacityOf(ce)?.cpus;
      return cpus && byUse(cpus);
    },
  },
  crema_nodes: {
    help: 'Worker nodes: up, or down if they start no jobs',
    labels: ['state'],
    read: (ce) =>
      inventoryOf(ce)?.nodes.flatMap(({ available }): Sample[] => [
        ['up', Number(available)],
        ['down', Number(!available)],
      ]),
  },
  crema_disk_free_bytes: {
    help: 'Free space in stateDir and in sandboxDir',
    labels: ['folder'],
    read: ({ space }) =>
      space.readings.flatMap(({ folder, freeBytes }) =>
        freeBytes === undefined ? [] : [[folder, freeBytes]],
      ),
  },
  crema_disk_reserve_bytes: {
    help: 'With less free space, jobs are refused',
    read: ({ space }) => space.reserveBytes,
  },
  crema_outbox_records: {
    help: 'Usage records that APEL has not had yet',
    read: ({ outbox }) => outbox.summary()?.records,
  },
  crema_outbox_age_seconds: {
    help: 'Time since the job of the first record that waits ended; 0 if none waits',
    read({ outbox }) {
      const [summary, now] = [outbox.summary(), Date.now() / 1000];
      return summary && Math.max(0, now - (summary.oldestEndTime ?? now));
    },
  },
  crema_outbox_last_run_successful: {
    help: '0 if the latest publication failed',
    read({ outbox }) {
      const last = outbox.summary()?.last;
      return last && Number(last.failures.length === 0);
    },
  },
  crema_outbox_last_success_timestamp_seconds: {
    help: 'When a publication last succeeded',
    read: ({ outbox }) => seconds(outbox.summary()?.lastSuccessAt),
  },
  crema_host_certificate_expiry_timestamp_seconds: {
    help: 'When the host certificate that is being served expires',
    read: ({ hostKey }) => seconds(hostKey.validity.notAfter),
  },
  crema_ca_expiry_timestamp_seconds: {
    help: 'When a trusted CA expires',
    labels: ['ca'],
    read: (ce) => byCa(ce, ({ certificate }) => certificate.notAfter),
  },
  crema_crl_expiry_timestamp_seconds: {
    help: "When a CA's CRL runs out, after which its users are refused",
    labels: ['ca'],
    read: (ce) => byCa(ce, ({ crl }) => crl?.nextUpdate),
  },
  crema_config_last_reload_successful: {
    help: '0 if the latest reload was refused',
    read: ({ reloader }) => Number(reloader.failure === undefined),
  },
  crema_config_keys_needing_restart: {
    help: 'Changed keys that are not in force',
    read: ({ reloader }) => reloader.needRestart.length,
  },
  crema_event_loop_busy_seconds_total: {
    help: "Time that the server's main thread has worked; at a rate near 1, requests wait",
    read: () => performance.eventLoopUtilization().active / 1000,
  },
  process_cpu_seconds_total: {
    help: "The server's CPU time, without its workers'",
    read: () => sum(Object.values(process.cpuUsage()) as number[]) / 1e6,
  },
  process_resident_memory_bytes: { help: "The server's memory", read: () => process.memoryUsage.rss() },
  process_start_time_seconds: { help: 'When the server started', read: () => performance.timeOrigin / 1000 },
};
