// Nodes, pods and quotas as an inventory.
import type { V1Container, V1Job, V1Node, V1Pod, V1ResourceQuota } from '@kubernetes/client-node';
import type { Catalogue } from '../../accelerators/catalogue.js';
import { sum } from '../../base/sum.js';
import { MiB } from '../../base/units.js';
import type { Queue, WorkerNode } from '../inventory.js';
import { devicesOn } from './devices.js';
import { LABELS, NOTES } from './names.js';
import type { KubernetesOptions } from './options.js';
import { parseQuantity } from './quantity.js';
import { isFinished } from './state.js';

/** Taints that Kubernetes and its autoscaler put on a node for a while. */
const PASSING = /^(node(\.cloudprovider)?\.kubernetes\.io\/|ToBeDeletedByClusterAutoscaler$)/;

/** As the scheduler counts: init containers run one by one, but for sidecars, which stay. */
function requestOf({ spec }: V1Pod, resource: string): number {
  const of = ({ resources }: V1Container) => parseQuantity(resources?.requests?.[resource]);
  const { containers = [], initContainers = [], overhead, resources } = spec ?? {};
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
  const most = Math.max(
    sum([...containers, ...sidecars].map(of)),
    parseQuantity(resources?.requests?.[resource]),
    ...initContainers.map(of),
  );
  return most + parseQuantity(overhead?.[resource]);
}

/** It never leaves its node, so what it asks for is never a job's. */
const isResident = ({ metadata }: V1Pod) =>
  metadata?.ownerReferences?.some(({ kind }) => kind === 'DaemonSet' || kind === 'Node') === true;

/** Gives nothing for a node on which no job can ever run. */
export function nodeOf(
  node: V1Node,
  pods: readonly V1Pod[],
  options: KubernetesOptions,
  catalogue: Catalogue,
): WorkerNode | undefined {
  const { name = '', labels = {} } = node.metadata ?? {};
  const taints = (node.spec?.taints ?? []).filter(
    ({ key, effect }) => effect !== 'PreferNoSchedule' && !options.tolerate.includes(key),
  );
  if (labels['kubernetes.io/os'] !== 'linux' || taints.some(({ key }) => !PASSING.test(key)))
    return undefined;

  // In thousandths, since tenths of a CPU do not add up exactly.
  const asked = (some: readonly V1Pod[], resource: string) =>
    Math.round(1000 * sum(some.map((pod) => requestOf(pod, resource)))) / 1000;
  const [residents, others] = [pods.filter(isResident), pods.filter((pod) => !isResident(pod))];
  const left = (resource: string, some = residents) =>
    Math.max(0, parseQuantity(node.status?.allocatable?.[resource]) - asked(some, resource)) + 1e-6;
  const cpus = Math.floor(left('cpu'));
  if (cpus === 0) return undefined;
  const isReady = node.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  return {
    name,
    queues: Object.entries(options.queueLabels)
      .filter(([, wanted]) => Object.entries(wanted).every(([key, value]) => labels[key] === value))
      .map(([queue]) => queue),
    available: isReady === true && node.spec?.unschedulable !== true && taints.length === 0,
    cpus,
    usedCpus: cpus - Math.floor(left('cpu', [...residents, ...others])),
    memoryMiB: Math.floor(left('memory') / MiB),
    devices: devicesOn(node, options, catalogue).map(({ resource, model, total }) => ({
      model,
      total,
      used: Math.min(total, asked(pods, resource)),
    })),
  };
}

/** No job can have more than its whole namespace. A quota with scopes may not apply, and is left to Kubernetes. */
function limitsOf(quotas: readonly V1ResourceQuota[], { gpuResource }: KubernetesOptions) {
  const least = (unit: number, ...keys: string[]) => {
    const amounts = quotas
      .filter(({ spec }) => !spec?.scopes?.length && !spec?.scopeSelector)
      .flatMap(({ spec }) => keys.flatMap((key) => spec?.hard?.[key] ?? []));
    return amounts.length === 0 ? undefined : Math.floor(Math.min(...amounts.map(parseQuantity)) / unit);
  };
  return {
    maxGpus: least(1, `requests.${gpuResource}`),
    maxCpus: least(1, 'cpu', 'requests.cpu', 'limits.cpu'),
    maxMemoryMiB: least(MiB, 'memory', 'requests.memory', 'limits.memory'),
  };
}

export function queuesOf(
  jobs: readonly V1Job[],
  quotas: readonly V1ResourceQuota[],
  options: KubernetesOptions,
): Queue[] {
  const live = jobs.filter((job) => !isFinished(job) && !job.metadata?.annotations?.[NOTES.incomplete]);
  return Object.keys(options.queueLabels).map((name, index) => {
    const own = live.filter(({ spec }) => spec?.template.metadata?.labels?.[LABELS.queue] === name);
    const running = own.filter(({ status }) => status?.ready).length;
    const suspended = own.filter(({ spec, status }) => spec?.suspend && !status?.ready).length;
    return {
      name,
      isDefault: index === 0,
      state: 'production',
      maxNodes: 1,
      ...limitsOf(quotas, options),
      jobs: { running, waiting: own.length - running - suspended, suspended },
    };
  });
}
