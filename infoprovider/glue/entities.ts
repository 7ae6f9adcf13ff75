// The entities that a CE has one of. Clients join on either the base or the Computing foreign keys, so both
// are published.
import { sum } from '../../base/sum.js';
import type { Inventory, WorkerNode } from '../../blah/inventory.js';
import { CAPABILITIES, endpointIds } from './endpoints.js';
import type { GlueValues } from './entry.js';
import { writeFeatures } from './features.js';
import { addUp, jobAttributes } from './job-counts.js';
import type { NodeKind } from './node-kinds.js';
import { writeOtherInfo } from './other-info.js';
import type { PublishedQueue } from './queues.js';
import type { Site } from './site.js';
import * as slots from './slots.js';

export function service(
  site: Site,
  queues: readonly PublishedQueue[] | undefined,
  kinds: readonly NodeKind[],
): GlueValues {
  const shares = sum(queues ?? [], (queue) => queue.shares.length);
  return {
    Entity: { Name: `Computing element of ${site.name}` },
    Service: {
      ID: site.serviceId,
      Type: 'crema.ce',
      Capability: CAPABILITIES,
      QualityLevel: 'production',
      Complexity: `endpointType=${endpointIds(site).length}, share=${shares}, resource=${kinds.length}`,
      AdminDomainForeignKey: [site.name],
    },
    ComputingService: queues ? jobAttributes(addUp(queues.map(({ jobs }) => jobs))) : {},
  };
}

export function manager(
  site: Site,
  inventory: Inventory | undefined,
  kinds: readonly NodeKind[],
): GlueValues {
  const attributes = Object.entries(site.capabilities?.attributes ?? {});
  return {
    Entity: {
      OtherInfo: writeOtherInfo({
        Software: site.software ?? [],
        GPUMode: site.capabilities?.gpuModes ?? [],
        RefusedAttribute: attributes.filter(([, support]) => 'refused' in support).map(([name]) => name),
        SiteHook: [site.hasHook],
        ...writeFeatures(site.features ?? {}),
      }),
    },
    Manager: {
      ID: site.managerId,
      ProductName: inventory?.product ?? site.batchSystem,
      ProductVersion: inventory?.version,
      ServiceForeignKey: site.serviceId,
    },
    ComputingManager: {
      ...(inventory && { ...capacity(inventory.nodes), Homogeneous: kinds.length > 1 ? 'FALSE' : 'TRUE' }),
      ComputingServiceForeignKey: site.serviceId,
    },
  };
}

/** A draining node keeps the slots that its jobs hold, so that the used slots never exceed the total. */
function capacity(nodes: readonly WorkerNode[]): GlueValues['ComputingManager'] {
  const knowsSockets = nodes.every((node) => node.sockets !== undefined);
  return {
    TotalPhysicalCPUs: knowsSockets ? sum(nodes, (node) => node.sockets ?? 0) : undefined,
    TotalLogicalCPUs: sum(nodes, (node) => node.cpus),
    TotalSlots: sum(nodes, (node) => (node.available ? node.cpus : node.usedCpus)),
    TotalPhysicalAccelerators: slots.countDevices(nodes, ({ total }) => total),
    TotalAcceleratorSlots: slots.countDevices(nodes, ({ total, used }, node) =>
      node.available ? total : used,
    ),
    UsedAcceleratorSlots: slots.countDevices(nodes, ({ used }) => used),
  };
}
