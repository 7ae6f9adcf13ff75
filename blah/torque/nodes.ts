// Nodes as `pbsnodes -a` prints them.
import { CARDS } from '../../accelerators/cards.js';
import type { Catalogue } from '../../accelerators/catalogue.js';
import type { AcceleratorModel, AcceleratorType } from '../../accelerators/model.js';
import { modelsCalled } from '../../accelerators/names.js';
import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import type { WorkerNode } from '../inventory.js';
import type { Listed } from '../pbs/listing.js';
import { parseInteger, parseList, parseMiB, parseSlots } from '../pbs/values.js';
import { devicesOf, parseXml } from './jobs.js';

const TAKES_JOBS = /^(free|busy|job-exclusive|job-sharing|time-shared)$/;

/** One entry of `gpu_status`, which only a pbs_mom built for NVIDIA reports. */
interface ReportedGpu {
  readonly product?: string;
  readonly memoryMiB?: number;
  readonly isTaken: boolean;
}

export interface TorqueNode extends Omit<WorkerNode, 'queues' | 'devices'> {
  readonly properties: readonly string[];
  readonly gpus: number;
  readonly mics: number;
  readonly reported: readonly ReportedGpu[];
}

export function nodeOf(node: Listed): TorqueNode {
  const cpus = parseInteger(node.get('np')) ?? 0;
  const states = parseList(node.get('state'));
  // `0-3,6/42.server,4/43.server`, or in older releases `0/42.server, 1/42.server`.
  const slots = (node.get('jobs') ?? '')
    .match(/\d[\d,-]*(\/[^,]*)?/g)
    ?.flatMap((part) => part.split('/').slice(0, -1).slice(0, 1));
  return {
    name: node.name,
    available:
      states.every((state) => TAKES_JOBS.test(state)) && (node.get('power_state') ?? 'Running') === 'Running',
    sockets: parseInteger(node.get('total_sockets')),
    cpus,
    usedCpus: states.includes('job-exclusive')
      ? cpus
      : sum(parseSlots(slots && `node/${slots.join()}`).values()),
    memoryMiB: parseMiB(/(?:^|,)physmem=(\w+)/.exec(node.get('status') ?? '')?.[1]) ?? 0,
    properties: parseList(node.get('properties')),
    gpus: parseInteger(node.get('gpus')) ?? 0,
    mics: parseInteger(node.get('mics')) ?? 0,
    reported: (node.get('gpu_status') ?? '')
      .split(/gpu\[\d+\]=/)
      .slice(1)
      .map((fields) => ({
        product: /gpu_product_name=([^;,]+)/.exec(fields)?.[1],
        memoryMiB: parseInteger(/gpu_memory_total=(\d+) MB/.exec(fields)?.[1]),
        isTaken: /gpu_state=(Shared|Exclusive|Unavailable)/.test(fields),
      })),
  };
}

/** What each running job holds. Jobs that have ended keep their exec_gpus. */
export function* parseHeldDevices(output: string) {
  for (const job of parseXml(output))
    yield /^[RES]$/.test(job.get('job_state') ?? '') ? [...devicesOf(job)] : [];
}

/** The property that names a node's GPUs: one that fits what they report, or else one that the catalogue knows. */
function modelProperty({ properties, reported }: TorqueNode, catalogue: Catalogue): string | undefined {
  const name = reported[0]?.product;
  const isKnown = (property: string) => {
    const model = catalogue.describe('GPU', property);
    return model.vendor !== undefined || model.name !== property;
  };
  if (name === undefined) return properties.find(isKnown);
  return (
    properties.find(
      (property) => /\d/.test(property) && modelsCalled(property, [{ type: 'GPU', name }]).length > 0,
    ) ??
    // A rack may be called a10.
    properties.find((property) => isKnown(property) && !CARDS.has(property.toLowerCase()))
  );
}

/** Torque cannot be asked for some of these nodes and not others, so the model claims only what holds for all. */
function modelOf(
  property: string | undefined,
  nodes: readonly TorqueNode[],
  catalogue: Catalogue,
): AcceleratorModel {
  const named = catalogue.describe('GPU', property);
  const reported = nodes.flatMap((node) => node.reported);
  // A node that is down reports nothing, and must not change what the others are called.
  const isComplete = nodes.every((node) => node.reported.length > 0 || !node.available);
  if (!isComplete || reported.length === 0) return named;
  const [product, ...others] = new Set(reported.map((gpu) => gpu.product));
  const memoryMiB = reported.reduce((least, gpu) => Math.min(least, gpu.memoryMiB ?? 0), Infinity);
  const isNamedByProduct = product !== undefined && others.length === 0 && named.vendor === undefined;
  return catalogue.describe('GPU', property, {
    ...(isNamedByProduct && catalogue.describe('GPU', product)),
    ...(memoryMiB > 0 && { memoryMiB }),
  });
}

export function withDevices(
  nodes: readonly TorqueNode[],
  held: readonly { type: AcceleratorType; host: string; count: number }[],
  catalogue: Catalogue,
  queuesOf: (node: TorqueNode) => string[],
): WorkerNode[] {
  const used = new Map<string, number>();
  for (const { type, host, count } of held)
    used.set(`${type} ${host}`, (used.get(`${type} ${host}`) ?? 0) + count);

  const byProperty = new Map<string | undefined, TorqueNode[]>();
  for (const node of nodes.filter(({ gpus }) => gpus > 0)) {
    const property = modelProperty(node, catalogue);
    addTo(byProperty, property, node);
  }
  const models = new Map<TorqueNode, AcceleratorModel>();
  for (const [property, alike] of byProperty) {
    const model = modelOf(property, alike, catalogue);
    for (const node of alike) models.set(node, model);
  }

  return nodes.map((node) => {
    const { name, available, sockets, cpus, usedCpus, memoryMiB, reported } = node;
    const group = (model: AcceleratorModel | undefined, total: number, taken = 0) =>
      model && total > 0
        ? [{ model, total, used: Math.min(total, Math.max(taken, used.get(`${model.type} ${name}`) ?? 0)) }]
        : [];
    // gpu_status lags behind the jobs, but knows of those that the CE's account may not see.
    const devices = [
      ...group(models.get(node), node.gpus, reported.filter(({ isTaken }) => isTaken).length),
      ...group(catalogue.describe('MIC', undefined), node.mics),
    ];
    return { name, queues: queuesOf(node), available, sockets, cpus, usedCpus, memoryMiB, devices };
  });
}
