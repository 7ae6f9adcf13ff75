import type { Catalogue } from '../../accelerators/catalogue.js';
import { cardFractionOf } from '../../accelerators/mig.js';
import type { AcceleratorModel } from '../../accelerators/model.js';
import type { NodeReadings } from '../../accounting/attribution/node.js';
import { type Held, type Measured, useOf } from '../../accounting/attribution/use.js';
import type { Allocation, Benchmark, UsageRecord } from '../../accounting/record.js';
import { sum } from '../../base/sum.js';
import { toSeconds } from '../../base/units.js';
import type { BatchUsage } from '../../blah/adapter.js';
import type { Resources } from '../../blah/launch.js';
import type { Addresses } from '../addresses.js';
import type { Cluster } from '../cluster.js';
import { scoreOf, type SiteBenchmark } from '../config/benchmark.js';
import type { Attempt } from '../store/attempts.js';
import type { Description, Job } from '../store/jobs.js';

export interface UsageContext {
  readonly site: string;
  readonly benchmark?: SiteBenchmark;
  readonly defaultVo?: string;
  readonly addresses: Addresses;
  readonly catalogue: Catalogue;
  readonly cluster: Pick<Cluster, 'inventory'>;
}

/** The best record that can be made of an attempt now, or `undefined` if it never ran. */
export function usageRecordOf(
  job: Job,
  { resources, fqan }: Description,
  attempt: Attempt,
  context: UsageContext,
  epilogs: readonly NodeReadings[] = [],
): UsageRecord | undefined {
  const { result, batchId } = attempt;
  const usage = attempt.end?.usage;
  const times = usage ?? timesWithoutBatchSystem(attempt);
  if (times === undefined || batchId === undefined) return undefined;

  const { startTime, endTime, wallSeconds } = times;
  const cpus = usage?.cpus ?? resources.cpus;
  // A batch system that gathers no figures reports zero. The wrapper's figure is the job's own word, so it is bounded.
  const fromBatch = usage?.cpuSeconds !== undefined && (usage.cpuSeconds > 0 || !result);
  const cpuSeconds = fromBatch
    ? usage.cpuSeconds
    : result && Math.min(result.cpuSeconds, cpus * (wallSeconds + 1));
  return {
    id: attempt.tag,
    jobId: job.id,
    batchId,
    site: context.site,
    hostname: context.addresses.hostname,
    ceId: context.addresses.ceId(job.queue),
    batchSystem: context.addresses.batchSystem,
    queue: job.queue,
    account: job.account,
    dn: job.dn,
    fqan,
    vo: job.vo ?? context.defaultVo,
    startTime,
    endTime,
    wallSeconds,
    cpuSeconds,
    maxRssKiB: usage?.maxRssKiB,
    cpus,
    nodes: usage?.nodes.length ?? resources.nodes,
    accelerators: allocations(
      devicesHeld(resources, usage, context),
      wallSeconds,
      measuredOf(attempt, epilogs),
    ),
    benchmark: benchmarkOf(job, usage, context),
    sources: {
      wall: usage ? 'batch' : result ? 'wrapper' : 'estimate',
      cpu: fromBatch ? 'batch' : result && 'wrapper',
    },
    estimated: usage === undefined || usage.isEstimated === true,
  };
}

/** The wrapper's times, kept within what the CE saw; or else what the CE saw. */
function timesWithoutBatchSystem({ result, intendedAt, startedAt, goneSince, endedAt }: Attempt) {
  const [earliest, latest] = [toSeconds(intendedAt), toSeconds(goneSince ?? endedAt ?? Date.now())];
  const start = result?.startTime ?? (startedAt === undefined ? undefined : toSeconds(startedAt));
  if (start === undefined) return undefined;
  const startTime = Math.min(Math.max(start, earliest), latest);
  const endTime = Math.min(Math.max(result?.endTime ?? latest, startTime), latest);
  return { startTime, endTime, wallSeconds: endTime - startTime };
}

/** Without its accounting service, Slurm tells a job's nodes but not its devices. The inventory fills the gap. */
function devicesHeld(
  resources: Resources,
  usage: BatchUsage | undefined,
  { catalogue, cluster }: UsageContext,
): Held[] {
  const nodes = (usage?.nodes ?? Array.from({ length: resources.nodes }, () => '')).map(
    (name) => cluster.inventory?.nodes.find((node) => node.name === name)?.devices,
  );
  const modelOn = (devices: (typeof nodes)[number], type: AcceleratorModel['type']): AcceleratorModel => {
    // A job gets a MIG slice only by naming it.
    const [only, ...others] = devices?.filter(({ model }) => model.type === type && !model.isMig) ?? [];
    return only && others.length === 0 ? only.model : { type };
  };
  const asked = [
    { type: 'GPU', count: resources.gpu?.count ?? 0, model: resources.gpu?.model },
    { type: 'MIC', count: resources.mics ?? 0, model: undefined },
  ] as const;
  const inferred = nodes.flatMap((devices) =>
    resources.wholeNodes && devices
      ? devices.map(({ model, total }) => ({ model, count: total }))
      : asked.map(({ type, count, model }) => ({ model: model ?? modelOn(devices, type), count })),
  );

  // A site may have the batch system track some types of device and not others, or counts and not models.
  const tracked = usage?.devices ?? [];
  const told = tracked.flatMap(({ type, batchName, count }) => {
    const ofType = inferred.filter(({ model }) => model.type === type);
    const agrees = batchName === undefined && sum(ofType, (held) => held.count) === count;
    return agrees ? ofType : [{ model: catalogue.describe(type, batchName), count }];
  });
  return [...told, ...inferred.filter(({ model }) => !tracked.some(({ type }) => type === model.type))];
}

function allocations(devices: readonly Held[], wallSeconds: number, measured: Measured): Allocation[] {
  const byModel = new Map<string, Held>();
  for (const { model, count } of devices.filter((held) => held.count > 0)) {
    const key = `${model.type}:${model.name ?? ''}`;
    byModel.set(key, { model, count: (byModel.get(key)?.count ?? 0) + count });
  }
  return [...byModel.values()].map((held, _, all) => {
    const { model, count } = held;
    const cardFraction = cardFractionOf(model);
    return {
      type: model.type,
      model: model.name,
      count,
      cardFraction,
      allocatedSeconds: thousandths(count * (cardFraction ?? 1) * wallSeconds),
      use: useOf(held, all, measured, wallSeconds),
    };
  });
}

/** Where the site's epilog has seen a job's cards, nothing that the job says of them counts. */
function measuredOf({ sampled }: Attempt, epilogs: readonly NodeReadings[]): Measured {
  const cards = epilogs.flatMap((node) => node.cards);
  return cards.length > 0 ? { source: 'epilog', cards } : { source: 'wrapper', cards: sampled?.cards ?? [] };
}

/** The mean over the job's nodes. If the batch system has not named them, any node of the queue may have been one. */
function benchmarkOf(
  { queue }: Job,
  usage: BatchUsage | undefined,
  { benchmark, cluster }: UsageContext,
): Benchmark | undefined {
  if (!benchmark?.kinds) return benchmark;
  const known = cluster.inventory?.nodes ?? [];
  const nodes = usage?.nodes.length
    ? usage.nodes.map((name) => known.find((node) => node.name === name) ?? { name })
    : known.filter(({ queues }) => queues.includes(queue));
  const scores = nodes.map((node) => scoreOf(benchmark, node));
  const value = new Set(scores).size > 1 ? thousandths(sum(scores) / scores.length) : scores[0];
  return { type: benchmark.type, value: value ?? benchmark.value };
}

const thousandths = (value: number): number => Math.round(value * 1000) / 1000;
