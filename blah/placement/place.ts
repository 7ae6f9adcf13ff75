import type { AcceleratorModel } from '../../accelerators/model.js';
import type { ResourceRequest } from '../../jdl/spec.js';
import { type Capabilities, RESOURCE_ATTRIBUTES, type ResourceAttribute } from '../capabilities.js';
import type { Resources } from '../launch.js';
import { gpuChoices, modelsMeant } from './gpus.js';
import { fitNodes } from './nodes.js';
import { Misfit, type Offer, Refusal } from './offer.js';

export interface Placement {
  readonly queue: string;
  readonly resources: Resources;
}

/**
 * Finds the first queue that can ever run a request, or the named one, and decides all that the request leaves
 * open. Otherwise it throws a {@link Refusal} that says what the queues have.
 *
 * @param lack Rules a queue out for something other than its resources.
 */
export function place(
  request: ResourceRequest,
  queueName: string | undefined,
  offers: readonly Offer[],
  capabilities: Capabilities,
  lack?: (offer: Offer) => Misfit | undefined,
): Placement {
  checkAttributes(request, capabilities);
  const candidates = offers.filter(({ queue }) => queueName === undefined || queue.name === queueName);
  if (candidates.length === 0) {
    const asked = queueName === undefined ? 'no queue' : `no queue ${JSON.stringify(queueName)}`;
    throw new Refusal(
      'QueueName',
      `this CE has ${asked}; it offers ${offers.map(({ queue }) => queue.name).join(', ') || 'none'}`,
    );
  }

  const meant = request.gpu?.model === undefined ? undefined : modelsMeant(request.gpu.model, candidates);
  const misfits = new Map<string, Misfit>();
  const isRunning = ({ queue }: Offer) => Number(queue.state === 'production');
  for (const offer of candidates.toSorted((a, b) => isRunning(b) - isRunning(a))) {
    const fit = lack?.(offer) ?? fitQueue(request, meant, offer, capabilities);
    if (!(fit instanceof Misfit)) return { queue: offer.queue.name, resources: fit };
    misfits.set(offer.queue.name, fit);
  }
  throw refusalFor(misfits);
}

function checkAttributes({ gpu, ...request }: ResourceRequest, { attributes, gpuModes }: Capabilities): void {
  const asked: Record<ResourceAttribute, string | number | boolean | undefined> = {
    GPUNumber: gpu?.count,
    GPUModel: gpu?.model,
    GPUMode: gpu?.mode,
    GPUMemory: gpu?.minMemoryMiB,
    GPUMinCapability: gpu?.minCapability,
    MICNumber: request.mics,
    CPUNumber: request.cpus,
    SMPGranularity: request.cpusPerNode,
    HostNumber: request.nodes,
    WholeNodes: request.wholeNodes || undefined,
    MaxMemory: request.memoryMiB,
    MaxWallTime: request.wallSeconds,
  };
  const refusal = (name: ResourceAttribute, why: string) =>
    new Refusal(name, `${name} ${JSON.stringify(asked[name])} cannot be asked of this batch system; ${why}`);
  for (const name of RESOURCE_ATTRIBUTES) {
    const support = attributes[name];
    if (asked[name] !== undefined && 'refused' in support) throw refusal(name, support.refused);
  }
  if (gpu?.mode !== undefined && !gpuModes.includes(gpu.mode))
    throw refusal('GPUMode', `remove it, or write ${gpuModes.map((mode) => `"${mode}"`).join(' or ')}`);
}

function fitQueue(
  request: ResourceRequest,
  meant: AcceleratorModel[] | undefined,
  offer: Offer,
  capabilities: Capabilities,
): Resources | Misfit {
  const { queue, policy } = offer;
  if (queue.state === 'draining' || queue.state === 'closed')
    return new Misfit('QueueName', '', `is ${queue.state}`);
  if ((request.wallSeconds ?? 0) > (queue.maxWallSeconds ?? Infinity)) {
    return new Misfit(
      'MaxWallTime',
      request.wallSeconds ?? 0,
      `allows at most ${queue.maxWallSeconds ?? 0} s`,
    );
  }
  // The batch system applies its own default and limit, but knows nothing of the site's.
  const hasTimePolicy = (policy.defaults?.wallSeconds ?? policy.limits?.wallSeconds) !== undefined;
  const wallSeconds =
    request.wallSeconds ?? (hasTimePolicy ? (queue.defaultWallSeconds ?? queue.maxWallSeconds) : undefined);

  const choices = request.gpu ? gpuChoices(request.gpu, meant, offer) : [undefined];
  if (choices instanceof Misfit) return choices;
  const isLeftToBatchSystem =
    capabilities.filtersGpus === true && meant === undefined && !offer.stock.some(({ model }) => model.isMig);
  const fits = choices.map((model) => {
    const fit = fitNodes(request, model, offer);
    if (fit instanceof Misfit) return fit;
    const gpu = fit.gpu && isLeftToBatchSystem ? { ...fit.gpu, model: undefined } : fit.gpu;
    const resources = { ...fit, gpu, wallSeconds };
    return capabilities.misfit?.(resources, queue.name) ?? resources;
  });
  return fits.reduce((best, next) => (best instanceof Misfit && !(next instanceof Misfit) ? next : best));
}

/** Says each cause once, with all the queues that it holds for. */
function refusalFor(misfits: ReadonlyMap<string, Misfit>): Refusal {
  const causes = new Map<string, { misfit: Misfit; queues: string[] }>();
  for (const [queue, misfit] of misfits) {
    const key = JSON.stringify(misfit);
    causes.set(key, { misfit, queues: [...(causes.get(key)?.queues ?? []), queue] });
  }
  // A preview with no site has a queue with no name.
  const named = (queues: string[]) => (queues[0] ? `queue ${queues.join(' or ')}` : 'this batch system');
  const sentences = [...causes.values()].map(({ misfit: { attribute, asked, has }, queues }) =>
    attribute === 'QueueName'
      ? `queue ${queues.join(' and ')} ${has}, and takes no jobs now`
      : `${attribute} ${asked} is not offered by ${named(queues)}; ${queues.length > 1 ? 'each' : 'it'} ${has}`,
  );
  const [first] = misfits.values();
  return new Refusal(
    first?.attribute ?? 'QueueName',
    sentences.join('. ').replaceAll('. queue ', '. Queue '),
    first?.offset,
  );
}
