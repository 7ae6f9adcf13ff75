import type { AcceleratorModel } from '../../accelerators/model.js';
import { labelOf } from '../../accelerators/names.js';
import { counted } from '../../base/counted.js';
import { sum } from '../../base/sum.js';
import type { ResourceRequest } from '../../jdl/spec.js';
import type { Resources } from '../launch.js';
import { countOn, Misfit, type NodeKind, type Offer } from './offer.js';

const most = (kinds: readonly NodeKind[], amount: (kind: NodeKind) => number): number =>
  Math.max(0, ...kinds.map(amount));

/** The kinds of node that have all that the job needs on each of its nodes. */
function eligibleKinds(
  request: ResourceRequest,
  model: AcceleratorModel | undefined,
  offer: Offer,
): readonly NodeKind[] | Misfit {
  const needs = [
    [
      'GPUNumber',
      request.gpu?.count,
      model ? `× ${labelOf(model)}` : 'GPUs',
      (kind: NodeKind) => countOn(kind, model ?? 'GPU'),
    ],
    ['MICNumber', request.mics, 'MICs', (kind: NodeKind) => countOn(kind, 'MIC')],
    ['MaxMemory', request.memoryMiB, 'MiB', (kind: NodeKind) => kind.memoryMiB],
    ['SMPGranularity', request.cpusPerNode, 'CPUs', (kind: NodeKind) => kind.cpus],
  ] as const;
  let kinds = offer.kinds;
  for (const [attribute, asked, unit, amount] of needs) {
    if (asked === undefined) continue;
    const largest = most(kinds, amount);
    if (largest < asked) {
      const where =
        kinds.length < offer.kinds.length ? 'per node that meets the rest of the request' : 'per node';
      const models = kinds.flatMap((kind) => kind.devices).filter((device) => device.model.type === 'GPU');
      const listed = [...new Set(models.map((device) => `${device.total} × ${labelOf(device.model)}`))].join(
        ', ',
      );
      const has =
        largest === 0 && kinds === offer.kinds ? `no ${unit}` : `at most ${largest} ${unit} ${where}`;
      return new Misfit(attribute, asked, `has ${has}${unit === 'GPUs' ? ` (${listed})` : ''}`);
    }
    kinds = kinds.filter((kind) => amount(kind) >= asked);
  }
  return kinds;
}

/** The CPUs of the largest `nodes` nodes. */
function cpusOn(kinds: readonly NodeKind[], nodes: number, cpusPerNode = Infinity): number {
  let [cpus, left] = [0, nodes];
  for (const kind of kinds) {
    const taken = Math.min(kind.count, left);
    cpus += taken * Math.min(kind.cpus, cpusPerNode);
    left -= taken;
  }
  return cpus;
}

/** Left to itself, a batch system may spread four CPUs over four nodes, and give GPUNumber on each. */
function fewestNodes(kinds: readonly NodeKind[], cpus: number, cpusPerNode = Infinity): number {
  let [nodes, left] = [0, cpus];
  for (const kind of kinds) {
    const each = Math.min(kind.cpus, cpusPerNode);
    const taken = Math.min(kind.count, Math.ceil(Math.max(left, 0) / each));
    nodes += taken;
    left -= taken * each;
  }
  return nodes;
}

/** Lays the request out on a queue's nodes, with the queue's defaults and within its limits. */
export function fitNodes(
  request: ResourceRequest,
  model: AcceleratorModel | undefined,
  offer: Offer,
): Resources | Misfit {
  const { queue, policy } = offer;
  const { gpu, wholeNodes, cpusPerNode } = request;
  const kinds = eligibleKinds(request, model, offer);
  if (kinds instanceof Misfit) return kinds;

  const maxNodes = Math.min(
    sum(kinds, ({ count }) => count),
    queue.maxNodes ?? Infinity,
  );
  const nodes = request.nodes ?? Math.min(fewestNodes(kinds, request.cpus ?? 1, cpusPerNode), maxNodes);
  if (nodes > maxNodes)
    return new Misfit('HostNumber', nodes, `gives such a job at most ${counted(maxNodes, 'node')}`);
  const maxCpus = cpusOn(kinds, nodes, cpusPerNode);
  const maxMemoryMiB = most(kinds, (kind) => kind.memoryMiB);

  // Defaults are for jobs that share a node, and shrink to what is there rather than cause a refusal.
  const perGpu = (amount: number | undefined, ...caps: (number | undefined)[]) =>
    gpu && amount !== undefined && !wholeNodes
      ? Math.min(amount * gpu.count, ...caps.map((cap) => cap ?? Infinity))
      : undefined;
  const defaultCpus = perGpu(
    policy.defaults?.cpusPerGpu,
    Math.floor(Math.min(maxCpus, queue.maxCpus ?? Infinity) / nodes),
  );
  const cpus = request.cpus ?? nodes * (cpusPerNode ?? Math.max(defaultCpus ?? 1, 1));
  const memoryMiB =
    request.memoryMiB ?? perGpu(policy.defaults?.memoryMiBPerGpu, maxMemoryMiB, queue.maxMemoryMiB);
  if (cpus > maxCpus || nodes === 0) {
    const layout = cpusPerNode ? `, on ${counted(nodes, 'node')} with SMPGranularity ${cpusPerNode}` : '';
    return new Misfit('CPUNumber', cpus, `gives such a job at most ${counted(maxCpus, 'CPU')}${layout}`);
  }

  // A whole-node job holds all that its nodes have, whatever it asks for.
  const held = wholeNodes
    ? {
        cpus: cpusOn(kinds, nodes),
        gpus: most(kinds, (kind) => countOn(kind, 'GPU')),
        memoryMiB: memoryMiB ?? maxMemoryMiB,
      }
    : { cpus, gpus: gpu?.count ?? 0, memoryMiB: memoryMiB ?? 0 };
  const limits = [
    ['GPUNumber', gpu?.count, held.gpus * nodes, queue.maxGpus, 'GPUs in a job'],
    ['CPUNumber', cpus, held.cpus, queue.maxCpus, 'CPUs in a job'],
    ['MaxMemory', memoryMiB, held.memoryMiB, queue.maxMemoryMiB, 'MiB per node'],
    [
      'CPUNumber',
      cpus,
      held.gpus && held.cpus / (held.gpus * nodes),
      policy.limits?.cpusPerGpu,
      'CPUs per GPU',
    ],
    [
      'MaxMemory',
      memoryMiB,
      held.gpus && held.memoryMiB / held.gpus,
      policy.limits?.memoryMiBPerGpu,
      'MiB per GPU',
    ],
  ] as const;
  for (const [attribute, asked = 0, amount, limit = Infinity, unit] of limits) {
    if (amount <= limit) continue;
    const has = `allows at most ${limit} ${unit}`;
    return wholeNodes ? new Misfit('WholeNodes', 'true', has) : new Misfit(attribute, asked, has);
  }

  return {
    nodes,
    maySpread: (nodes > 1 && request.nodes === undefined && cpusPerNode === undefined) || undefined,
    cpus,
    cpusPerNode,
    wholeNodes,
    memoryMiB,
    mics: request.mics,
    gpu: gpu && { ...gpu, model },
    nodeSize: wholeNodes ? smallestOf(kinds, model) : undefined,
  };
}

function smallestOf(kinds: readonly NodeKind[], model: AcceleratorModel | undefined): Resources['nodeSize'] {
  const least = (amount: (kind: NodeKind) => number) => Math.min(...kinds.map(amount));
  return {
    cpus: least((kind) => kind.cpus),
    memoryMiB: least((kind) => kind.memoryMiB),
    gpus: least((kind) => countOn(kind, model ?? 'GPU')),
    mics: least((kind) => countOn(kind, 'MIC')),
  };
}
