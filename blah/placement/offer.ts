import type { AcceleratorModel, AcceleratorType } from '../../accelerators/model.js';
import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import type { DeviceGroup, Inventory, Queue } from '../inventory.js';

/** A site's own rules for one queue, on top of the batch system's. */
export interface QueuePolicy {
  /** If set, the only VOs that may use it. */
  readonly vos?: readonly string[];
  /** Tags that the queue has, besides the site's. */
  readonly software?: readonly string[];
  readonly limits?: PerGpu & {
    readonly wallSeconds?: number;
    readonly cpus?: number;
    readonly gpus?: number;
    readonly memoryMiB?: number;
  };
  readonly defaults?: PerGpu & { readonly wallSeconds?: number };
}

interface PerGpu {
  readonly cpusPerGpu?: number;
  readonly memoryMiBPerGpu?: number;
}

/** Nodes that are alike. Those that are down count too: a job can wait for them. */
export interface NodeKind {
  readonly count: number;
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly devices: readonly Omit<DeviceGroup, 'used'>[];
}

/** What one queue can give a job. */
export interface Offer {
  /** With the policy's limits merged in. */
  readonly queue: Omit<Queue, 'jobs'>;
  readonly policy: QueuePolicy;
  /** Most CPUs first. */
  readonly kinds: readonly NodeKind[];
  /** Each model once, with its count in the queue. */
  readonly stock: readonly {
    readonly model: AcceleratorModel;
    readonly total: number;
    readonly free: number;
  }[];
}

/** A request that cannot be met, because of one JDL attribute. */
export class Refusal extends CremaError {
  constructor(
    readonly attribute: string,
    message: string,
    /** Of the offending part, in the attribute's text. */
    readonly offset?: number,
  ) {
    super('unsatisfiable', message);
  }
}

/** Why one queue cannot take a job: what was `asked`, and what the queue `has` instead. */
export class Misfit {
  constructor(
    readonly attribute: string,
    readonly asked: string | number,
    readonly has: string,
    readonly offset?: number,
  ) {}
}

export const sameModel = (a: AcceleratorModel, b: AcceleratorModel): boolean =>
  a.type === b.type && a.batchName === b.batchName;

/** How many devices a node has of one model, or else of one type. */
export function countOn(kind: NodeKind, wanted: AcceleratorModel | AcceleratorType): number {
  const fits = (model: AcceleratorModel) =>
    typeof wanted === 'string' ? model.type === wanted : sameModel(model, wanted);
  return sum(kind.devices, ({ model, total }) => (fits(model) ? total : 0));
}

const tighter = (a?: number, b?: number) => (a === undefined || b === undefined ? (a ?? b) : Math.min(a, b));

/** The part of an inventory that a site exposes, in the order in which queues are tried. */
export function expose(
  inventory: Inventory,
  policies: ReadonlyMap<string, QueuePolicy> | undefined,
): Inventory {
  const listed = policies
    ? [...policies.keys()].flatMap((name) => inventory.queues.filter((queue) => queue.name === name))
    : inventory.queues.toSorted((a, b) => Number(b.isDefault) - Number(a.isDefault));
  const queues = listed.map((queue) => {
    const { limits, defaults } = policies?.get(queue.name) ?? {};
    const maxWallSeconds = tighter(queue.maxWallSeconds, limits?.wallSeconds);
    const defaultWallSeconds = defaults?.wallSeconds ?? queue.defaultWallSeconds;
    return {
      ...queue,
      maxWallSeconds,
      defaultWallSeconds: defaultWallSeconds && tighter(defaultWallSeconds, maxWallSeconds),
      maxCpus: tighter(queue.maxCpus, limits?.cpus),
      maxGpus: tighter(queue.maxGpus, limits?.gpus),
      maxMemoryMiB: tighter(queue.maxMemoryMiB, limits?.memoryMiB),
    };
  });
  const names = new Set(queues.map(({ name }) => name));
  const nodes = inventory.nodes
    .map((node) => ({ ...node, queues: node.queues.filter((name) => names.has(name)) }))
    .filter((node) => node.queues.length > 0);
  return { ...inventory, queues, nodes };
}

/** Sums an exposed inventory up, so that placing a job costs the same on five nodes as on five thousand. */
export function offersOf(
  inventory: Inventory,
  policies: ReadonlyMap<string, QueuePolicy> | undefined,
): Offer[] {
  return inventory.queues.map((queue) => {
    const kinds = new Map<string, NodeKind>();
    const stock = new Map<string, Offer['stock'][number]>();
    for (const { cpus, memoryMiB, devices, available } of inventory.nodes.filter((node) =>
      node.queues.includes(queue.name),
    )) {
      const key = JSON.stringify([
        cpus,
        memoryMiB,
        devices.map(({ model, total }) => [model.type, model.batchName, total]),
      ]);
      kinds.set(key, { cpus, memoryMiB, devices, count: (kinds.get(key)?.count ?? 0) + 1 });
      for (const { model, total, used } of devices) {
        const modelKey = `${model.type}:${model.batchName ?? ''}`;
        const before = stock.get(modelKey) ?? { total: 0, free: 0 };
        stock.set(modelKey, {
          model,
          total: before.total + total,
          free: before.free + (available ? total - used : 0),
        });
      }
    }
    const policy = policies?.get(queue.name) ?? {};
    return {
      queue,
      policy,
      kinds: [...kinds.values()].sort((a, b) => b.cpus - a.cpus),
      stock: [...stock.values()],
    };
  });
}
