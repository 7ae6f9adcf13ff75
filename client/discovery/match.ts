// Whether a queue can run a job, and how well.
import type { AcceleratorModel } from '../../accelerators/model.js';
import { listed } from '../../base/listed.js';
import { sum } from '../../base/sum.js';
import { checkFeatures, checkWorkflow } from '../../blah/placement/features.js';
import { gpuChoices, modelsMeant } from '../../blah/placement/gpus.js';
import { countOn, Misfit, Refusal, sameModel } from '../../blah/placement/offer.js';
import { placeWith } from '../../blah/placement/requirements.js';
import { isNameOf } from '../../blah/types.js';
import { Evaluator } from '../../jdl/classad/evaluate.js';
import { asNumber, asTruth, describe, Unknown } from '../../jdl/classad/values.js';
import { admits, namesVo } from './access.js';
import { adOf } from './ad.js';
import type { Job } from './job.js';
import { type Candidate, capabilitiesOf, counter } from './offer.js';
import { batchSystemOf, healthOf, jobsOf, stateOf, vosOf } from './published.js';

const TAKES_JOBS = ['production', 'queueing'];
const WORKS = ['ok', 'warning'];
const SHOWN_VOS = 10;

export interface Match {
  readonly rank?: number;
  /** Why the JDL's Rank has no value here. */
  readonly rankProblem?: string;
  /** Compared in order; the lower, the sooner the job would start. */
  readonly delay: readonly number[];
}

type Resources = ReturnType<typeof placeWith>['resources'];

/** Gives the reason, as text, if the queue cannot. `siblings` are all the queues of its CE. */
export function match(
  job: Job,
  queue: Candidate,
  siblings: readonly Candidate[],
  checkTime: () => void,
): Match | string {
  const obstacle = wrongQueue(job, queue) ?? outOfService(queue);
  if (obstacle !== undefined) return obstacle;
  // Another product hands every term to a script of the site's.
  const terms = job.terms.filter(({ means }) => means ?? queue.isCrema);
  let resources: Resources;
  try {
    ({ resources } = placeWith(terms, job.spec.resources, queue.name, {
      offers: siblings.map(({ offer }) => offer),
      capabilities: capabilitiesOf(queue),
      hasHook: queue.manager.otherInfo.SiteHook[0],
    }));
    if (job.workflow) checkWorkflow(job.workflow, queue.features);
    checkFeatures(job.spec, resources, queue.features);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  const usable = usableModels(job, queue);
  const verdict = evaluate(job, queue, usable, checkTime);
  if (typeof verdict === 'string') return verdict;
  // A queue that names only other VOs will likely refuse, unless the site knows the user by name.
  const isForOthers =
    job.vo !== undefined && vosOf(queue).length > 0 && !queue.access.some((one) => namesVo(one, job.vo));
  return { ...verdict, delay: [Number(isForOthers), ...delayOf(queue, resources, usable)] };
}

function wrongQueue({ spec, vo, hasNoVo }: Job, queue: Candidate): string | undefined {
  const batchSystem = batchSystemOf(queue) ?? 'an unknown batch system';
  if (spec.queue !== undefined && spec.queue !== queue.name)
    return `the job asks for queue ${JSON.stringify(spec.queue)}`;
  if (spec.batchSystem !== undefined && !isNameOf(batchSystem.toLowerCase(), spec.batchSystem))
    return `it runs ${batchSystem}, and BatchSystem is ${JSON.stringify(spec.batchSystem)}`;
  // Crema publishes ALL wherever a user may come with no VO. Other products may know a user by name and not say so.
  if (hasNoVo && queue.isCrema && !queue.access.some(({ isOpen }) => isOpen))
    return 'it serves only VOs, and your proxy has none; make one with voms-proxy-init --voms';
  if (queue.access.some((access) => admits(access, vo))) return undefined;
  const others = vosOf(queue).filter((name) => name !== vo);
  return `it does not serve the VO ${vo ?? ''}${others.length > 0 ? `, but ${listed(others, SHOWN_VOS)}` : ''}`;
}

function outOfService(queue: Candidate): string | undefined {
  const { endpoint } = queue;
  const [state, health] = [stateOf(queue), healthOf(queue)];
  if (state === 'unknown') return 'its state is unknown, as when a BDII has lost touch with the CE';
  if (!WORKS.includes(health))
    return [`the CE's health is ${health}`, ...endpoint.texts('EndpointHealthStateInfo').slice(0, 1)].join(
      ': ',
    );
  const ceState = endpoint.text('EndpointServingState')?.toLowerCase() ?? state;
  const stopped = [state, ceState].find((one) => !TAKES_JOBS.includes(one));
  return stopped === undefined ? undefined : `it is ${stopped}, and takes no jobs now`;
}

/** The models that the job could be given. */
function usableModels({ spec }: Job, { offer }: Candidate): AcceleratorModel[] {
  const { gpu, mics } = spec.resources;
  const ofType = (wanted: string) =>
    offer.stock.map(({ model }) => model).filter(({ type }) => type === wanted);
  if (!gpu) return mics ? ofType('MIC') : [];
  const choices = gpuChoices(
    gpu,
    gpu.model === undefined ? undefined : modelsMeant(gpu.model, [offer]),
    offer,
  );
  return choices instanceof Misfit ? [] : choices.flatMap((model) => model ?? ofType('GPU'));
}

/** Requirements must hold on some kind of node that the job could get, and the best of those gives the Rank. */
function evaluate(
  job: Job,
  queue: Candidate,
  usable: readonly AcceleratorModel[],
  checkTime: () => void,
): Omit<Match, 'delay'> | string {
  if (!job.definitions.some(({ name }) => /^(requirements|rank)$/i.test(name))) return {};
  const { gpu, mics = 0, memoryMiB = 0, cpusPerNode = 0 } = job.spec.resources;
  const nodes = queue.nodes.filter(
    ({ kind }) =>
      kind.memoryMiB >= memoryMiB &&
      kind.cpus >= cpusPerNode &&
      countOn(kind, 'MIC') >= mics &&
      sum(usable, (model) => countOn(kind, model)) >= (gpu?.count ?? 0),
  );
  let best: Omit<Match, 'delay'> | undefined;
  let reason = 'Requirements is false';
  for (const node of nodes) {
    const devices = node.kind.devices.filter(
      ({ model }) => usable.length === 0 || usable.some((one) => sameModel(one, model)),
    );
    for (const device of devices.length > 0 ? devices : [undefined]) {
      checkTime();
      const evaluator = new Evaluator(job.definitions, adOf(queue, node, device));
      const truth = asTruth(evaluator.attribute('Requirements') ?? true);
      if (truth instanceof Unknown) reason = `Requirements is ${truth.kind}: ${inOurWords(truth)}`;
      if (truth !== true) continue;
      const ranked = rankOf(evaluator);
      if (!best || (ranked.rank ?? -Infinity) > (best.rank ?? -Infinity)) best = ranked;
    }
  }
  return best ?? reason;
}

const inOurWords = ({ reason }: Unknown) => reason.replace(/^the record has no /, 'the queue publishes no ');

function rankOf(evaluator: Evaluator): Omit<Match, 'delay'> {
  const value = evaluator.attribute('Rank');
  if (value === undefined) return {};
  const rank = Number(asNumber(value));
  if (Number.isFinite(rank)) return { rank };
  return { rankProblem: value instanceof Unknown ? inOurWords(value) : `${describe(value)} is not a number` };
}

function delayOf(
  queue: Candidate,
  { nodes, cpus, gpu, mics }: Resources,
  usable: readonly AcceleratorModel[],
): number[] {
  const { share } = queue;
  const stock = queue.stock.filter(({ model }) => usable.includes(model));
  const inStock = (key: 'free' | 'total') => sum(stock, (one) => one[key] ?? 0);
  const freeCpus = share.number('ComputingShareFreeSlots') ?? 0;
  const wanted = (gpu?.count ?? mics ?? 0) * nodes;
  const isByModel = stock.every(({ free }) => free !== undefined);
  const freeDevices = isByModel
    ? inStock('free')
    : (counter(share, 'FreeAcceleratorSlots', gpu ? 'GPU' : 'MIC') ?? 0);
  const capacity = wanted > 0 ? inStock('total') : freeCpus + (share.number('ComputingShareUsedSlots') ?? 0);
  return [
    Number(stateOf(queue) !== 'production'),
    Number(freeCpus < cpus || freeDevices < wanted),
    (jobsOf(queue, 'Waiting') ?? Infinity) / Math.max(capacity, 1),
    share.number('ComputingShareEstimatedAverageWaitingTime') ?? 0,
    // A job that needs no accelerator should not take the CPUs beside one.
    wanted > 0 ? -freeDevices : Number(queue.stock.length > 0),
    -freeCpus,
  ];
}
