// From GLUE back to what a CE's placement works on. Crema says in OtherInfo what GLUE cannot; of other products,
// an unknown size or limit counts as no obstacle.
import type { AcceleratorModel, AcceleratorType } from '../../accelerators/model.js';
import { sum } from '../../base/sum.js';
import { MiB } from '../../base/units.js';
import { type Capabilities, RESOURCE_ATTRIBUTES } from '../../blah/capabilities.js';
import type { FeatureOffer } from '../../blah/placement/features.js';
import { countOn, type NodeKind, type Offer, sameModel } from '../../blah/placement/offer.js';
import { readFeatures } from '../../infoprovider/glue/features.js';
import type { OtherInfo } from '../../infoprovider/glue/other-info.js';
import { GPU_MODES } from '../../jdl/attributes.js';
import type { Entity } from './directory.js';
import { type Environment, limit, type PublishedQueue } from './published.js';

const MAX_DEVICES_PER_NODE = 32;
const MAX_MODELS = 256;
const MAX_TAGS = 10_000;
const PLENTY = 1e9;

interface Stock {
  readonly model: AcceleratorModel;
  readonly perNode: number;
  readonly total?: number;
  readonly free?: number;
}

export interface Candidate extends PublishedQueue {
  readonly offer: Offer;
  readonly nodes: readonly (Environment & { readonly kind: NodeKind })[];
  readonly stock: readonly Stock[];
  readonly features: FeatureOffer;
}

/** GLUE's MB is 10^6 bytes, and so fine enough to give back a whole number of MiB. */
export const mebibytes = (megabytes: number | undefined) => megabytes && Math.round((megabytes * 1e6) / MiB);

export function withOffer(queue: PublishedQueue): Candidate {
  const { share, manager, environments, isCrema } = queue;
  const { Nodes, Limits, Defaults, Software } = share.otherInfo;
  const counts = new Map(Nodes.map(({ environment, count }) => [environment, count]));
  const nodes = environments.map((environment) => {
    const { entity } = environment;
    const kind = {
      count:
        counts.get(entity.text('ResourceID')) ??
        entity.number('ExecutionEnvironmentTotalInstances') ??
        (isCrema ? 0 : PLENTY),
      cpus: entity.number('ExecutionEnvironmentLogicalCPUs') ?? (isCrema ? 0 : PLENTY),
      memoryMiB: mebibytes(entity.number('ExecutionEnvironmentMainMemorySize')) ?? (isCrema ? 0 : PLENTY),
      devices: limit(devicesOf(environment), MAX_DEVICES_PER_NODE, 'models in a node'),
    };
    return Object.assign(environment, { kind });
  });
  const kinds = nodes.map(({ kind }) => kind).sort((a, b) => b.cpus - a.cpus);
  const stock = stockOf(share, kinds);
  const [limits = isCrema ? {} : standardLimits(share)] = Limits;
  const software = isCrema
    ? [...manager.otherInfo.Software, ...Software]
    : environments.flatMap(({ applications }) => tagsOf(applications));

  return {
    ...queue,
    nodes,
    stock,
    // Another product would ignore the attributes that ask for these.
    features: isCrema ? readFeatures(manager.otherInfo) : {},
    offer: {
      queue: {
        name: queue.name,
        isDefault: false,
        // GLUE has more states than placement, and they are judged apart.
        state: 'production',
        maxWallSeconds: share.number('ComputingShareMaxWallTime'),
        maxNodes: limits.nodes,
        maxCpus: limits.cpus,
        maxGpus: limits.gpus,
        maxMemoryMiB: limits.memoryMiB,
      },
      policy: {
        limits,
        defaults: Defaults[0],
        software: limit([...new Set(software)], MAX_TAGS, 'software tags'),
      },
      kinds,
      stock: stock.map(({ model, total = PLENTY, free = 0 }) => ({ model, total, free })),
    },
  };
}

/** CREAM publishes 0 for a limit that nobody has set. */
function standardLimits(share: Entity): OtherInfo['Limits'][number] {
  return {
    cpus: share.number('ComputingShareMaxSlotsPerJob') || undefined,
    gpus: counter(share, 'MaxAcceleratorSlotsPerJob', 'GPU') || undefined,
    memoryMiB: mebibytes(share.number('ComputingShareMaxMainMemory')) || undefined,
  };
}

/** A GLUE 1 tag is `CUDA-11.4` where GLUE 2 has a name and a version. */
export function tagsOf(applications: readonly Entity[]): string[] {
  return limit(applications, MAX_TAGS, 'software tags').flatMap((application) => {
    const [name, version] = ['AppName', 'AppVersion'].map((key) =>
      application.text(`ApplicationEnvironment${key}`),
    );
    return name === undefined ? [] : [name, ...(version === undefined ? [] : [`${name}-${version}`])];
  });
}

/** One of the draft's `Type:n` counters, which a GLUE 2.0 tree has in OtherInfo. */
export function counter(
  share: Entity,
  name: 'MaxAcceleratorSlotsPerJob' | 'FreeAcceleratorSlots',
  type: string,
): number | undefined {
  const count = [...share.texts(`ComputingShare${name}`), ...share.otherInfo[name]]
    .find((text) => text.startsWith(`${type}:`))
    ?.slice(type.length + 1);
  return /^\d{1,9}$/.test(count ?? '') ? Number(count) : undefined;
}

function devicesOf({ entity, accelerators }: Environment): NodeKind['devices'] {
  if (entity.otherInfo.Accelerator.length > 0) {
    return entity.otherInfo.Accelerator.map(({ perNode = 0, type = 'GPU', ...facts }) => ({
      model: { type, ...facts },
      total: perNode,
    }));
  }
  return accelerators.map((accelerator) => {
    const text = (name: string) => accelerator.text(`AcceleratorEnvironment${name}`);
    const number = (name: string) => accelerator.number(`AcceleratorEnvironment${name}`);
    const { ComputeCapability, Alias, MIG } = accelerator.otherInfo;
    const model = {
      // The list of types is open, and one that we do not know matches no request.
      type: (text('Type') ?? 'GPU').toUpperCase() as AcceleratorType,
      name: text('Model'),
      batchName: text('Model'),
      aliases: Alias,
      vendor: text('Vendor'),
      memoryMiB: mebibytes(number('Memory')),
      clockMHz: number('ClockSpeed'),
      capability: ComputeCapability[0],
      isMig: MIG[0],
    };
    return { model, total: number('PhysicalAccelerators') ?? number('LogicalAccelerators') ?? 1 };
  });
}

function stockOf(share: Entity, kinds: readonly NodeKind[]): Stock[] {
  const keyed = kinds.flatMap(({ devices }) =>
    devices.map(({ model }) => [`${model.type}:${model.batchName ?? ''}`, model] as const),
  );
  const models = limit([...new Map(keyed).values()], MAX_MODELS, 'models in a queue');
  return models.map((model) => {
    const slots = share.otherInfo.AcceleratorSlots.find(({ type = 'GPU', batchName }) =>
      sameModel({ type, batchName }, model),
    );
    const total = sum(kinds, (kind) => kind.count * countOn(kind, model));
    // The draft's counter cannot tell two models of one type apart.
    const ofType = counter(share, 'FreeAcceleratorSlots', model.type);
    const isAlone = models.filter(({ type }) => type === model.type).length === 1;
    return {
      model,
      perNode: Math.max(...kinds.map((kind) => countOn(kind, model))),
      total: slots?.total ?? (total < PLENTY ? total : undefined),
      free: slots?.free ?? (isAlone || ofType === 0 ? ofType : undefined),
    };
  });
}

export function capabilitiesOf({ manager, isCrema }: PublishedQueue): Capabilities {
  const { RefusedAttribute, GPUMode } = manager.otherInfo;
  const attributes = RESOURCE_ATTRIBUTES.map((name) => [
    name,
    RefusedAttribute.includes(name) ? { refused: 'remove it' } : { how: '' },
  ]);
  return {
    attributes: Object.fromEntries(attributes) as Capabilities['attributes'],
    gpuModes: GPU_MODES.filter((mode) => !isCrema || GPUMode.includes(mode)),
    programs: [],
  };
}
