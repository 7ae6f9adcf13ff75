import { expect, it, onTestFinished } from 'vitest';
import { capacitiesOf } from '../../ce-server/site/capacity.js';
import { QueueHistory } from '../../ce-server/site/history.js';
import { Database } from '../../ce-server/store/database.js';
import { Store } from '../../ce-server/store/store.js';
import { scratch } from '../support/scratch.js';

const A100 = { type: 'GPU', name: 'A100', batchName: 'a100' };
const node = (queues, available, used) => ({
  queues,
  available,
  cpus: 8,
  usedCpus: used,
  devices: [
    { model: A100, total: 4, used },
    { model: { type: 'MIC' }, total: 1, used: 1 },
  ],
});
const inventoryWith = (waiting) => ({
  queues: [
    { name: 'short', jobs: { running: 1, waiting, suspended: 0 } },
    { name: 'long', jobs: { running: 2, waiting: 0, suspended: 0 } },
  ],
  nodes: [node(['short', 'long'], true, 1), node(['long'], false, 3)],
});

const [MINUTE, DAY] = [60_000, 86_400_000];
const START = Date.UTC(2026, 0, 1);

function rig(historyDays = 366) {
  const store = new Store(Database.open(scratch()));
  onTestFinished(() => store.db.close());
  const cluster = {};
  const history = new QueueHistory(store, cluster, { historyDays });
  const sampleAt = (ms, waiting, problem) => {
    cluster.status = { inventory: inventoryWith(waiting), problem, now: START + ms };
    return history.sample();
  };
  return { store, history, sampleAt };
}

it('counts a shared node once for the site, and what a drained node still runs as used', () => {
  const { site, queues } = capacitiesOf(inventoryWith(5));
  expect(site).toMatchObject({ nodes: { total: 2, down: 1 }, jobs: { running: 3, waiting: 5 } });
  expect(site.cpus).toEqual({ total: 16, used: 4, free: 7, down: 5 });
  expect(site.accelerators[0]).toEqual({ model: A100, stock: { total: 8, used: 4, free: 3, down: 1 } });
  expect(queues[0][1].accelerators[0].stock).toEqual({ total: 4, used: 1, free: 3, down: 0 });
});

it('gives the mean of each step, and a gap where the batch system was away', async () => {
  const { history, sampleAt } = rig();
  await sampleAt(0, 1);
  await sampleAt(20_000, 2);
  await sampleAt(MINUTE, 100, 'away');
  await sampleAt(2 * MINUTE, 6);
  const hour = history.over('hour');
  expect(hour.times.slice(-3)).toEqual([0, 60, 120].map((seconds) => START / 1000 + seconds));
  expect(hour.waiting.slice(-4)).toEqual([null, 1.5, null, 6]);
  expect([hour.gpusUsed.at(-1), history.over('hour', 'short').gpusUsed.at(-1)]).toEqual([4, 1]);
  expect(history.over('day').waiting.at(-1)).toBe(3);
});

it('keeps a sample only while a range shows it, and no longer than the site says', async () => {
  const { store, history, sampleAt } = rig(10);
  await sampleAt(0, 7);
  await sampleAt(9 * DAY, 0);
  const steps = store.db.sql("SELECT step FROM site_samples WHERE at = ? AND queue = ''").pluck();
  expect(steps.all(START / 1000)).toEqual([7200, 86_400]);
  expect(history.over('year').waiting).toContain(7);
  await sampleAt(11 * DAY, 0);
  expect(steps.all(START / 1000)).toEqual([]);
});
