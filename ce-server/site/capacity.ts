import type { AcceleratorModel } from '../../accelerators/model.js';
import type { Inventory, Queue, WorkerNode } from '../../blah/inventory.js';
import { sameModel } from '../../blah/placement/offer.js';

export type Stock = Record<'total' | 'free' | 'used' | 'down', number>;

/** What some nodes have, and the jobs of their queues. */
export interface Capacity {
  readonly nodes: { total: number; down: number };
  readonly cpus: Stock;
  readonly accelerators: { readonly model: AcceleratorModel; readonly stock: Stock }[];
  readonly jobs: Record<keyof Queue['jobs'], number>;
}

interface Capacities {
  readonly site: Capacity;
  readonly queues: readonly (readonly [Queue, Capacity])[];
}

const noStock = (): Stock => ({ total: 0, free: 0, used: 0, down: 0 });

const noCapacity = (): Capacity => ({
  nodes: { total: 0, down: 0 },
  cpus: noStock(),
  accelerators: [],
  jobs: { running: 0, waiting: 0, suspended: 0 },
});

/** A node that oversubscribes has no more in use than it has. */
function addStock(stock: Stock, { available }: WorkerNode, total: number, used: number): void {
  stock.total += total;
  stock.used += Math.min(used, total);
  stock[available ? 'free' : 'down'] += Math.max(total - used, 0);
}

function addNode({ nodes, cpus, accelerators }: Capacity, node: WorkerNode): void {
  nodes.total++;
  if (!node.available) nodes.down++;
  addStock(cpus, node, node.cpus, node.usedCpus);
  for (const { model, total, used } of node.devices) {
    let known = accelerators.find((each) => sameModel(each.model, model));
    if (!known) accelerators.push((known = { model, stock: noStock() }));
    addStock(known.stock, node, total, used);
  }
}

const summed = new WeakMap<Inventory, Capacities>();

/** Each inventory is summed up once. */
export function capacitiesOf(inventory: Inventory): Capacities {
  const known = summed.get(inventory);
  if (known) return known;
  const site = noCapacity();
  const queues = inventory.queues.map((queue) => [queue, { ...noCapacity(), jobs: queue.jobs }] as const);
  const byName = new Map(queues.map(([{ name }, capacity]) => [name, capacity]));
  for (const node of inventory.nodes)
    for (const capacity of [site, ...node.queues.flatMap((name) => byName.get(name) ?? [])])
      addNode(capacity, node);
  for (const { jobs } of inventory.queues)
    for (const stage of ['running', 'waiting', 'suspended'] as const) site.jobs[stage] += jobs[stage];
  summed.set(inventory, { site, queues });
  return { site, queues };
}
