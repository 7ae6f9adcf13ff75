// Hosts, from their vnodes as `pbsnodes -a -v` prints them.
import type { Catalogue } from '../../accelerators/catalogue.js';
import type { AcceleratorType } from '../../accelerators/model.js';
import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import type { DeviceGroup, WorkerNode } from '../inventory.js';
import type { Listed, TextEntry } from '../pbs/listing.js';
import { isTrue, parseInteger, parseList, parseMiB } from '../pbs/values.js';
import type { PbsproOptions } from './options.js';

const TAKES_JOBS = /^(free|busy|job-busy|job-exclusive|provisioning|wait-provisioning|sleep)$/;

/** A value such as `@wn01` points to another vnode's, and so counts as none. */
const has = (vnode: Listed, resource: string) =>
  parseInteger(vnode.get(`resources_available.${resource}`)) ?? 0;

function inUse(vnode: Listed, resource: string): number {
  if (parseList(vnode.get('state')).includes('job-exclusive')) return has(vnode, resource);
  return Math.min(parseInteger(vnode.get(`resources_assigned.${resource}`)) ?? 0, has(vnode, resource));
}

/** Sites tie vnodes to queues by their `queue`, or by a text that the queue adds to every chunk, such as `Qlist`. */
export function runsOn(queue: TextEntry): (vnode: Listed) => boolean {
  const own = isTrue(queue.get('hasnodes')) ? queue.name : undefined;
  const texts = queue
    .resourcesOf('default_chunk')
    .map((name) => [name, queue.get(`default_chunk.${name}`) ?? ''] as const)
    .filter(([, value]) => !/^(\d+([kmgtp]?[bw])?|false)$/i.test(value));
  return (vnode) =>
    vnode.get('queue') === own &&
    texts.every(([name, value]) => parseList(vnode.get(`resources_available.${name}`)).includes(value));
}

function devicesOf(vnodes: readonly Listed[], options: PbsproOptions, catalogue: Catalogue): DeviceGroup[] {
  const groups = new Map<string, DeviceGroup>();
  const add = (vnode: Listed, type: AcceleratorType, resource: string, batchName?: string) => {
    const key = `${type}:${batchName ?? ''}`;
    const { total = 0, used = 0 } = groups.get(key) ?? {};
    if (has(vnode, resource) === 0) return;
    const model = catalogue.describe(type, batchName);
    groups.set(key, { model, total: total + has(vnode, resource), used: used + inUse(vnode, resource) });
  };
  // The model may be set on the host's first vnode alone, while its GPUs are on one for each socket.
  const modelOf = (vnode: Listed) =>
    parseList(vnode.get(`resources_available.${options.gpuModelResource}`))[0];
  const ofHost = vnodes.map(modelOf).find((name) => name !== undefined && !name.startsWith('@'));
  for (const vnode of vnodes) {
    const name = modelOf(vnode);
    add(vnode, 'GPU', options.gpuResource, name === undefined || name.startsWith('@') ? ofHost : name);
    add(vnode, 'MIC', options.micResource);
  }
  return [...groups.values()];
}

export function* hostsOf(
  all: readonly Listed[],
  options: PbsproOptions,
  catalogue: Catalogue,
  queuesOf: (vnodes: readonly Listed[]) => string[],
): Generator<WorkerNode> {
  const hosts = new Map<string, Listed[]>();
  for (const vnode of all) {
    const name = vnode.get('resources_available.host') ?? vnode.name;
    addTo(hosts, name, vnode);
  }
  for (const [name, vnodes] of hosts) {
    yield {
      name,
      queues: queuesOf(vnodes),
      available: vnodes.every((vnode) =>
        parseList(vnode.get('state')).every((state) => TAKES_JOBS.test(state)),
      ),
      cpus: sum(vnodes.map((vnode) => has(vnode, 'ncpus'))),
      usedCpus: sum(vnodes.map((vnode) => inUse(vnode, 'ncpus'))),
      memoryMiB: sum(vnodes.map((vnode) => parseMiB(vnode.get('resources_available.mem')) ?? 0)),
      devices: devicesOf(vnodes, options, catalogue),
    };
  }
}
