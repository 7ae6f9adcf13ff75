import { isoSeconds } from '../../base/iso-time.js';
import type { Inventory } from '../../blah/inventory.js';
import { asGlue20 } from './additions.js';
import { applicationEnvironment, applications } from './applications.js';
import { cloud } from './cloud.js';
import { endpoints } from './endpoints.js';
import { manager, service } from './entities.js';
import { type Entry, glueEntry, type GlueValues } from './entry.js';
import { acceleratorEnvironment, benchmark, executionEnvironment } from './environments.js';
import { installedApplications } from './features.js';
import { glue1Tree } from './glue1.js';
import { idPart } from './ids.js';
import { nodeKinds } from './node-kinds.js';
import { publishedQueues } from './queues.js';
import { keeperOf } from './renewal.js';
import { accessPolicy, shares } from './shares.js';
import type { Site, SiteInfo, SiteStatus } from './site.js';

/** The whole tree under `o=glue`, and then that under `o=grid`; parents first. It reuses entries of `previous`. */
export function buildTree(info: SiteInfo, status: SiteStatus, previous: readonly Entry[] = []): Entry[] {
  const site = withIds(info);
  const inventory = trustedInventory(status);
  const kinds = nodeKinds(inventory?.nodes ?? [], site);
  const queues = publishedQueues(site, inventory?.queues ?? [], kinds, status);
  const software = applications(site, kinds, queues);

  const root = { dn: 'o=glue', attributes: { objectClass: ['organization'], o: ['glue'] } };
  const group = glueEntry(root.dn, { Group: { ID: 'resource' } });
  const keep = keeperOf(previous, status.now, info.validitySeconds);
  const entries = [root, group].map(keep);
  const stamp = {
    CreationTime: isoSeconds(status.now),
    Validity: String(Math.ceil(info.validitySeconds)),
  };
  /** Gives the DN for its children. */
  const add = (parentDn: string, entity: GlueValues | undefined): string => {
    const values = entity && info.glue === '2.0' ? asGlue20(entity) : entity;
    if (!values) return parentDn;
    const { Entity, ...rest } = values;
    const entry = glueEntry(parentDn, { Entity: { ...stamp, ...Entity }, ...rest });
    // The service's time is always that of the last refresh.
    entries.push(values.ComputingService ? entry : keep(entry));
    return entry.dn;
  };

  const ce = add(group.dn, service(site, inventory && queues, kinds));
  for (const { id, endpoint } of endpoints(site, status))
    add(add(ce, endpoint), status.access && accessPolicy(id, status.access));
  add(ce, manager(site, inventory, kinds));
  for (const { share, policy } of queues.flatMap((queue) => shares(site, queue))) add(add(ce, share), policy);
  for (const kind of kinds) {
    add(add(ce, executionEnvironment(site, kind)), benchmark(site, kind));
    for (const device of kind.devices) add(ce, acceleratorEnvironment(kind, device));
  }
  for (const application of software) add(ce, applicationEnvironment(site, application));
  for (const application of installedApplications(site)) add(ce, application);
  if (status.flavours) {
    const openStack = cloud(site, status.flavours);
    const parent = add(group.dn, openStack.service);
    for (const child of openStack.children) add(parent, child);
  }
  return [...entries, ...glue1Tree(site, status, { inventory, queues, kinds, software }).map(keep)];
}

function withIds(info: SiteInfo): Site {
  // The port keeps the IDs of two CEs on one host apart.
  const idPrefix = `${idPart(info.hostname)}_${info.port}`;
  return {
    ...info,
    address: `${info.hostname.includes(':') ? `[${info.hostname}]` : info.hostname}:${info.port}`,
    idPrefix,
    serviceId: `${idPrefix}_ComputingElement`,
    managerId: `${idPrefix}_ComputingElement_Manager`,
  };
}

/** An old inventory still says what is installed, but no longer that any node can start a job. */
function trustedInventory({ inventory, problem }: SiteStatus): Inventory | undefined {
  if (!inventory || problem === undefined) return inventory;
  return { ...inventory, nodes: inventory.nodes.map((node) => ({ ...node, available: false })) };
}
