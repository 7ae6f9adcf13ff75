// Counts of slots. A slot is one CPU, or one device that the batch system can give to a job.
import type { AcceleratorModel, AcceleratorType } from '../../accelerators/model.js';
import { sum } from '../../base/sum.js';
import type { DeviceGroup, Queue, WorkerNode } from '../../blah/inventory.js';
import { modelKey } from './node-kinds.js';

type Limits = Pick<Queue, 'maxNodes' | 'maxCpus' | 'maxGpus'>;

export function freeCpus(node: WorkerNode): number {
  return node.available ? Math.max(node.cpus - node.usedCpus, 0) : 0;
}

/** A job needs a CPU too, so the idle devices of a full node are out of its reach. */
export function freeDevices(group: DeviceGroup, node: WorkerNode): number {
  return freeCpus(node) > 0 ? Math.max(group.total - group.used, 0) : 0;
}

/** The draft schema's counters: a `Type:n` value for each type of device in `nodes`. */
function perType(nodes: readonly WorkerNode[], count: (type: AcceleratorType) => number): string[] {
  const types = new Set<AcceleratorType>();
  for (const node of nodes) for (const { model } of node.devices) types.add(model.type);
  return [...types].sort().map((type) => `${type}:${count(type)}`);
}

export function countDevices(
  nodes: readonly WorkerNode[],
  count: (group: DeviceGroup, node: WorkerNode) => number,
): string[] {
  return perType(nodes, (type) =>
    sum(nodes, (node) => sum(node.devices, (group) => (group.model.type === type ? count(group, node) : 0))),
  );
}

/** The counts of each model in `nodes`. */
export function perModel(nodes: readonly WorkerNode[], free: typeof freeDevices) {
  const models = new Map<string, AcceleratorModel & Record<'total' | 'free' | 'used' | 'perNode', number>>();
  for (const node of nodes) {
    const onNode = new Map<string, number>();
    for (const group of node.devices.filter(({ total }) => total > 0)) {
      const key = modelKey(group.model);
      const counts = models.get(key) ?? { ...group.model, total: 0, free: 0, used: 0, perNode: 0 };
      const perNode = (onNode.get(key) ?? 0) + group.total;
      counts.total += group.total;
      counts.free += free(group, node);
      counts.used += group.used;
      counts.perNode = Math.max(counts.perNode, perNode);
      onNode.set(key, perNode);
      models.set(key, counts);
    }
  }
  return [...models.values()];
}

/** The largest GPUNumber or MICNumber that `queue` can meet. Both count per node. */
export function maxDevicesPerNode(queue: Limits, nodes: readonly WorkerNode[]): string[] {
  return perType(nodes, (type) => Math.min(offers(nodes, type)[0] ?? 0, deviceLimit(queue, type)));
}

/** The most devices that one job can hold, when it takes the same number on each of its nodes. */
export function maxDevicesOverNodes(queue: Limits, nodes: readonly WorkerNode[]): string[] {
  return perType(nodes, (type) =>
    offers(nodes, type)
      .slice(0, Math.min(queue.maxNodes ?? Infinity, queue.maxCpus ?? Infinity))
      .reduce((most, smallestOffer, index) => {
        const nodeCount = index + 1;
        const perNode = Math.min(smallestOffer, Math.floor(deviceLimit(queue, type) / nodeCount));
        return Math.max(most, perNode * nodeCount);
      }, 0),
  );
}

export function maxCpusPerJob(queue: Limits, nodes: readonly WorkerNode[]): number {
  const largest = descending(nodes.map((node) => node.cpus)).slice(0, queue.maxNodes);
  return Math.min(sum(largest), queue.maxCpus ?? Infinity);
}

function deviceLimit(queue: Limits, type: AcceleratorType): number {
  return type === 'GPU' ? (queue.maxGpus ?? Infinity) : Infinity;
}

/** What one request can get from each node, most first. A MIG profile never mixes with another model. */
function offers(nodes: readonly WorkerNode[], type: AcceleratorType): number[] {
  return descending(
    nodes.map((node) => {
      const groups = node.devices.filter((group) => group.model.type === type);
      const wholeDevices = sum(groups, (group) => (group.model.isMig ? 0 : group.total));
      return Math.max(wholeDevices, ...groups.map((group) => group.total));
    }),
  );
}

function descending(numbers: number[]): number[] {
  return numbers.sort((a, b) => b - a);
}
