// Accelerators as device plugins count them, and as GPU Feature Discovery labels them.
import type { V1Node, V1PodSpec } from '@kubernetes/client-node';
import type { Catalogue } from '../../accelerators/catalogue.js';
import type { AcceleratorModel, AcceleratorType, DeviceFacts } from '../../accelerators/model.js';
import type { BatchUsage } from '../adapter.js';
import type { KubernetesOptions } from './options.js';
import { parseQuantity } from './quantity.js';

export type DeviceNames = Pick<KubernetesOptions, 'gpuResource' | 'modelLabel' | 'micResource'>;
type Strings = Readonly<Record<string, string>>;

/** With the MIG strategy `mixed` each profile is a resource. With `single` it is in the node's model label. */
const NVIDIA = 'nvidia.com/';
const PROFILE = /^mig-(\d+c\.)?\d+g\.\d+gb/;

/** @param labels A node's labels, or the selector of a pod. */
function deviceOf(
  resource: string,
  labels: Strings,
  names: DeviceNames,
): { type: AcceleratorType; batchName?: string } | undefined {
  if (resource === names.gpuResource)
    return { type: 'GPU', batchName: labels[names.modelLabel] || undefined };
  if (resource === names.micResource) return { type: 'MIC' };
  const profile = resource.startsWith(NVIDIA) ? resource.slice(NVIDIA.length) : '';
  return PROFILE.test(profile) ? { type: 'GPU', batchName: profile } : undefined;
}

function factsOf(resource: string, labels: Strings, { gpuResource }: DeviceNames): DeviceFacts {
  const whole = (label: string) => /^\d{1,9}$/.exec(labels[label] ?? '')?.[0];
  const memory = whole(`${resource}.memory`);
  const [major, minor] = ['major', 'minor'].map((part) => whole(`${gpuResource}.compute.${part}`));
  return {
    ...(resource.startsWith(NVIDIA) && { vendor: 'NVIDIA' }),
    ...(memory !== undefined && { memoryMiB: Number(memory) }),
    ...(major !== undefined && minor !== undefined && { capability: `${major}.${minor}` }),
  };
}

export function devicesOn({ metadata, status }: V1Node, names: DeviceNames, catalogue: Catalogue) {
  const labels = metadata?.labels ?? {};
  return Object.entries(status?.allocatable ?? {}).flatMap(([resource, amount]) => {
    const [device, total] = [deviceOf(resource, labels, names), parseQuantity(amount)];
    if (!device || total === 0) return [];
    const facts = device.type === 'GPU' ? factsOf(resource, labels, names) : {};
    return { resource, total, model: catalogue.describe(device.type, device.batchName, facts) };
  });
}

/** The resource to ask for, and the labels that a node must have. */
export function requestFor(model: AcceleratorModel | undefined, { gpuResource, modelLabel }: DeviceNames) {
  const name = model?.batchName;
  if (name !== undefined && PROFILE.test(name)) return { resource: NVIDIA + name, labels: {} };
  return { resource: gpuResource, labels: name === undefined ? {} : { [modelLabel]: name } };
}

export function devicesHeldBy(spec: V1PodSpec | undefined, names: DeviceNames): BatchUsage['devices'] {
  return Object.entries(spec?.containers[0]?.resources?.limits ?? {}).flatMap(([resource, amount]) => {
    const device = deviceOf(resource, spec?.nodeSelector ?? {}, names);
    return device ? { ...device, count: parseQuantity(amount) } : [];
  });
}
