import type { AcceleratorModel } from '../../accelerators/model.js';
import { CremaError } from '../../base/errors.js';
import type { Inventory, WorkerNode } from '../../blah/inventory.js';
import { servesVo } from '../../infoprovider/glue/queues.js';
import { capacitiesOf, type Capacity } from '../site/capacity.js';
import { API, type Call, route } from './route.js';
import * as schemas from './site-schemas.js';

/** Until the batch system has first answered. */
const NOTHING: Inventory = { product: '', queues: [], nodes: [] };

const inventoryOf = ({ cluster }: Call) => cluster.status.inventory ?? NOTHING;
const modelView = ({ type, name }: AcceleratorModel) => ({ type, model: name ?? null });

const capacityView = ({ accelerators, ...rest }: Capacity) => ({
  ...rest,
  accelerators: accelerators.map(({ model, stock }) => ({
    ...modelView(model),
    memoryMiB: model.memoryMiB ?? null,
    ...stock,
  })),
});

const nodeView = (node: WorkerNode): schemas.SiteNode => ({
  name: node.name,
  queues: node.queues,
  isUp: node.available,
  cpus: { total: node.cpus, used: node.usedCpus },
  memoryMiB: node.memoryMiB,
  accelerators: node.devices.map(({ model, total, used }) => ({ ...modelView(model), total, used })),
});

function siteView(call: Call): schemas.Site {
  const { addresses, cluster, intake, caller } = call;
  const { site, queues } = capacitiesOf(inventoryOf(call));
  return {
    name: call.site.name,
    batchSystem: addresses.batchSystem,
    submissionEnabled: intake.isOpen,
    problem: cluster.status.problem ?? null,
    ...capacityView(site),
    queues: queues.map(([queue, capacity]) => {
      const { name, isDefault, state, maxWallSeconds = null, maxCpus = null, maxGpus = null } = queue;
      const policy = cluster.policies?.get(name) ?? {};
      return {
        name,
        ceId: addresses.ceId(name),
        isDefault,
        state,
        vos: policy.vos ?? null,
        isOpenToYou: servesVo(policy, caller().identity.vo),
        maxWallSeconds,
        maxCpus,
        maxGpus,
        ...capacityView(capacity),
      };
    }),
  };
}

export const siteRoutes = [
  route({
    method: 'get',
    path: `${API}/site`,
    summary: 'Each queue and accelerator model, with what is free, used and down',
    result: schemas.site,
    handle: siteView,
  }),
  route({
    method: 'get',
    path: `${API}/site/nodes`,
    summary: 'The worker nodes, and what is in use on each',
    result: schemas.siteNodes,
    handle: (call) => ({ nodes: inventoryOf(call).nodes.map(nodeView) }),
  }),
  route({
    method: 'get',
    path: `${API}/site/history`,
    summary: 'Jobs and GPUs over time, of the site or of one queue',
    query: schemas.historyQuery,
    result: schemas.siteHistory,
    handle(call) {
      const { range, queue } = call.query;
      const names = inventoryOf(call).queues.map(({ name }) => name);
      if (queue !== undefined && !names.includes(queue))
        throw new CremaError('not-found', `this CE has no queue ${queue}; it has ${names.join(', ')}`);
      return call.queueHistory.over(range, queue);
    },
  }),
];
