import { sum } from '../../base/sum.js';
import { DAY_SECONDS, toSeconds } from '../../base/units.js';
import type { Cluster } from '../cluster.js';
import type { HistoryRange, SiteHistory } from '../rest/site-schemas.js';
import type { Sample } from '../store/site-samples.js';
import type { Store } from '../store/store.js';
import { capacitiesOf, type Capacity, type Stock } from './capacity.js';

export const SAMPLE_MS = 20_000;

/** Each range has its own sums, which go when they have left it. */
const RANGES: Readonly<Record<HistoryRange, { readonly step: number; readonly points: number }>> = {
  hour: { step: 60, points: 60 },
  day: { step: 300, points: 288 },
  week: { step: 1800, points: 336 },
  month: { step: 7200, points: 372 },
  year: { step: DAY_SECONDS, points: 366 },
};

const startOf = (step: number, seconds: number) => seconds - (seconds % step);

function sampleOf({ jobs, accelerators }: Capacity): Sample {
  const gpus = (part: keyof Stock) =>
    sum(accelerators, ({ model, stock }) => (model.type === 'GPU' ? stock[part] : 0));
  const { running, waiting } = jobs;
  return { running, waiting, gpusUsed: gpus('used'), gpusFree: gpus('free'), gpusDown: gpus('down') };
}

/** The queues over time. */
export class QueueHistory {
  constructor(
    private readonly store: Store,
    private readonly cluster: Pick<Cluster, 'status'>,
    private readonly retention: { readonly historyDays: number },
  ) {}

  /** While the batch system is away it leaves a gap, and does not repeat the last reading. */
  async sample(): Promise<void> {
    const { inventory, problem, now } = this.cluster.status;
    if (!inventory || problem !== undefined) return;
    const { site, queues } = capacitiesOf(inventory);
    const samples = [
      ['', sampleOf(site)] as const,
      ...queues.map(([{ name }, own]) => [name, sampleOf(own)] as const),
    ];
    const { db, siteSamples } = this.store;
    await db.write(() => {
      for (const { step, points } of Object.values(RANGES)) {
        const at = startOf(step, toSeconds(now));
        for (const [queue, sample] of samples) siteSamples.add({ step, at, queue }, sample);
        siteSamples.removeBefore(
          step,
          at - Math.min(step * (points - 1), this.retention.historyDays * DAY_SECONDS),
        );
      }
    });
  }

  /** Of one queue, or of the site. */
  over(range: HistoryRange, queue = ''): SiteHistory {
    const { step, points } = RANGES[range];
    const last = startOf(step, toSeconds(this.cluster.status.now));
    const times = Array.from({ length: points }, (_, point) => last - (points - 1 - point) * step);
    const means = times.map((at) => this.store.siteSamples.meanOf({ step, at, queue }));
    const series = (figure: keyof Sample) => means.map((mean) => mean?.[figure] ?? null);
    return {
      stepSeconds: step,
      times,
      running: series('running'),
      waiting: series('waiting'),
      gpusUsed: series('gpusUsed'),
      gpusFree: series('gpusFree'),
      gpusDown: series('gpusDown'),
    };
  }
}
