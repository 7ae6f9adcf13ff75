import { sum } from '../../base/sum.js';
import { endpointIds } from './endpoints.js';
import { type GlueValues, megabytes } from './entry.js';
import { jobAttributes } from './job-counts.js';
import { writeOtherInfo } from './other-info.js';
import { accessRules, type PublishedQueue } from './queues.js';
import type { Access, Site } from './site.js';
import * as slots from './slots.js';

/** A queue's shares, each with its policy. They differ only in VO and job counts. */
export function shares(site: Site, queue: PublishedQueue): { share: GlueValues; policy?: GlueValues }[] {
  const { nodes } = queue;
  const kindIds = queue.kinds.map((kind) => kind.id);
  const free = queue.state === 'production' ? slots.freeDevices : () => 0;
  const Entity = { Name: queue.name, OtherInfo: otherInfo(site, queue, free) };
  const common = {
    MappingQueue: queue.name,
    ServingState: queue.state,
    MaxWallTime: queue.maxWallSeconds,
    DefaultWallTime: queue.defaultWallSeconds,
    MaxSlotsPerJob: slots.maxCpusPerJob(queue, nodes),
    MaxMainMemory: megabytes(queue.maxMemoryMiB),
    FreeSlots: queue.freeCpus,
    UsedSlots: sum(nodes, (node) => node.usedCpus),
    MaxAcceleratorSlotsPerJob: slots.maxDevicesPerNode(queue, nodes),
    FreeAcceleratorSlots: slots.countDevices(nodes, free),
    UsedAcceleratorSlots: slots.countDevices(nodes, ({ used }) => used),
    ComputingServiceForeignKey: site.serviceId,
    ComputingEndpointForeignKey: endpointIds(site),
    ExecutionEnvironmentForeignKey: kindIds,
  };
  return queue.shares.map(({ vo, rule, jobs, localJobs }) => {
    const id = `${queue.idPart}_${site.serviceId}${vo ? `_${vo.idPart}` : ''}`;
    const share = {
      Entity,
      Share: {
        ID: id,
        Description: vo ? `For the VO ${vo.name}` : 'For local jobs, and users outside the published VOs',
        ServiceForeignKey: site.serviceId,
        EndpointForeignKey: endpointIds(site),
        ResourceForeignKey: kindIds,
      },
      ComputingShare: {
        ...common,
        ...(jobs && jobAttributes(jobs)),
        LocalRunningJobs: localJobs?.running,
        LocalWaitingJobs: localJobs?.waiting,
        LocalSuspendedJobs: localJobs?.suspended,
      },
    };
    if (rule === undefined) return { share };
    return { share, policy: { Policy: policy(id, [rule]), MappingPolicy: { ShareForeignKey: [id] } } };
  });
}

export function accessPolicy(endpointId: string, access: Access): GlueValues {
  return {
    Policy: policy(endpointId, accessRules(access)),
    AccessPolicy: { EndpointForeignKey: [endpointId] },
  };
}

function policy(ownerId: string, rules: readonly string[]): GlueValues['Policy'] {
  return {
    ID: `${ownerId}~policy`,
    Scheme: 'org.glite.standard',
    Rule: rules,
    UserDomainForeignKey: rules.filter((rule) => rule.startsWith('VO:')).map((rule) => rule.slice(3)),
  };
}

function otherInfo(site: Site, queue: PublishedQueue, free: typeof slots.freeDevices): string[] {
  const { maxNodes, maxCpus, maxGpus, maxMemoryMiB, policy } = queue;
  return writeOtherInfo({
    CREAMCEId: [`${site.address}/cream-${site.batchSystem}-${queue.name}`],
    MaxAcceleratorSlotsOverAllNodes: slots.maxDevicesOverNodes(queue, queue.nodes),
    AcceleratorSlots: slots.perModel(queue.nodes, free),
    Nodes: queue.kinds.map(({ id, nodes }) => ({ environment: id, count: nodes.length })),
    Limits: [{ ...policy.limits, nodes: maxNodes, cpus: maxCpus, gpus: maxGpus, memoryMiB: maxMemoryMiB }],
    Defaults: [policy.defaults],
    Software: policy.software ?? [],
  });
}
