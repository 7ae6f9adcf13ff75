// What a cell has and what of it is in use, from its configuration and a full listing.
import type { Catalogue } from '../../accelerators/catalogue.js';
import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import type { DeviceGroup, Inventory, Queue, WorkerNode } from '../inventory.js';
import { parseSeconds } from '../values.js';
import type { SgeOptions } from './options.js';
import type { Configuration } from './qconf.js';
import { type Instance, type JobRow, stateOf } from './qstat.js';
import { parseAmount, parseMiB, splitInstance } from './values.js';

/** A consumable that counts devices. */
interface Counter {
  readonly complex: string;
  readonly type: 'GPU' | 'MIC';
  /** The model, if the consumable is that model's own. */
  readonly batchName?: string;
}

export interface Stock extends Counter {
  readonly total: number;
  readonly used: number;
  /** Whether the count is the host's, and so the same for all of its queues. */
  readonly isShared: boolean;
}

/** What a queue can give on one host. */
export interface Place {
  readonly slots: number;
  readonly stocks: readonly Stock[];
}

export interface Cell extends Configuration {
  readonly places: ReadonlyMap<string, readonly Place[]>;
  /** Complexes that get their value from a load report. */
  readonly measured: ReadonlySet<string>;
}

export interface Survey {
  readonly configuration: Configuration;
  readonly rows: readonly (Instance | JobRow)[];
  /** For jobs on several queue instances: the first. */
  readonly masters: ReadonlyMap<string, string | undefined>;
}

export function countersOf({ gpu, byModel, mic }: SgeOptions['complexes']): Counter[] {
  const own = Object.entries(byModel).map(([batchName, complex]) => ({
    complex,
    type: 'GPU' as const,
    batchName,
  }));
  const others = [
    { complex: gpu, type: 'GPU' },
    { complex: mic, type: 'MIC' },
  ] as const;
  return [...others.filter(({ complex }) => !own.some((each) => each.complex === complex)), ...own];
}

/** For `qstat -F`. */
export function resourcesToList(names: SgeOptions['complexes']): string[] {
  const counters = countersOf(names).map(({ complex }) => complex);
  return [...counters, names.gpuModel, names.memory, 'h_rt', 's_rt', 'mem_total', 'm_socket'];
}

const largest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);

/** A queue instance with any other letter in its state starts no job until somebody acts. */
const takesJobs = ({ state }: Instance): boolean => /^[aA]*$/.test(state);

/** qstat tells only what is free, so the total is that and what the jobs on the host, or in the instance, hold. */
function stocksOf(
  instance: Instance,
  onHost: readonly JobRow[],
  survey: Survey,
  names: SgeOptions['complexes'],
) {
  return countersOf(names).flatMap((counter): Stock[] => {
    const { value, source = '' } = instance.resources.get(counter.complex) ?? {};
    const { per, byDefault = 0 } = survey.configuration.complexes.get(counter.complex) ?? {};
    if (per === undefined || !/^[hq]/.test(source)) return [];
    const isShared = source.startsWith('h');
    const held = onHost.map((job) => {
      if (!isShared && job.instance !== instance) return 0;
      const isFirst = (survey.masters.get(job.batchId) ?? job.instance?.name) === job.instance?.name;
      const asked = parseAmount(job.requests?.get(counter.complex)) ?? byDefault;
      return asked * (per === 'slot' ? job.slots : Number(isFirst));
    });
    const total = Math.round((parseAmount(value) ?? 0) + sum(held));
    const named = counter.type === 'GPU' ? instance.resources.get(names.gpuModel)?.value : undefined;
    const batchName = counter.batchName ?? (named === 'NONE' ? undefined : named);
    return total > 0 ? [{ ...counter, batchName, total, used: Math.round(sum(held)), isShared }] : [];
  });
}

/** Queues that each count a model on one host are taken to mean the same devices. */
function devicesOf(stocks: readonly Stock[], catalogue: Catalogue): DeviceGroup[] {
  const groups = new Map<string, DeviceGroup>();
  for (const { type, batchName, isShared, ...counts } of stocks) {
    const key = `${type}:${batchName ?? ''}`;
    const before = groups.get(key) ?? { total: 0, used: 0 };
    const total = Math.max(before.total, counts.total);
    const used = isShared ? Math.max(before.used, counts.used) : before.used + counts.used;
    groups.set(key, { model: catalogue.describe(type, batchName), total, used: Math.min(used, total) });
  }
  return [...groups.values()];
}

/** `1-9:2,12` is six tasks. */
function countTasks(tasks = '1'): number {
  const ranges = tasks.split(',').map((range) => range.split(/[-:]/).map(Number));
  return sum(ranges.map(([first = 1, last = first, step = 1]) => Math.floor((last - first) / step) + 1 || 1));
}

/** A job that names no queue, or names it by a pattern, counts as waiting for the first. */
function countJobs(queues: readonly string[], jobs: readonly JobRow[]): Map<string, Queue['jobs']> {
  const counts = new Map(queues.map((name) => [name, { running: 0, waiting: 0, suspended: 0 }]));
  const seen = new Set<string>();
  for (const job of jobs) {
    const { queue } = splitInstance(job.instance?.name ?? job.wantedQueue ?? '');
    const count = counts.get(queue) ?? (job.instance ? undefined : counts.get(queues[0] ?? ''));
    const key = `${job.batchId}.${job.tasks ?? ''}`;
    if (!count || seen.has(key)) continue;
    seen.add(key);
    const waits = ['queued', 'held'].includes(stateOf(job).state);
    count[waits ? 'waiting' : /[sST]/.test(job.state) ? 'suspended' : 'running'] += countTasks(job.tasks);
  }
  return counts;
}

function queuesOf(byQueue: ReadonlyMap<string, readonly Instance[]>, jobs: readonly JobRow[]): Queue[] {
  return [...countJobs([...byQueue.keys()], jobs)].map(([name, counts], i) => {
    const instances = byQueue.get(name) ?? [];
    const limits = instances.map(({ resources }) =>
      Math.min(...['h_rt', 's_rt'].map((limit) => parseSeconds(resources.get(limit)?.value) ?? Infinity)),
    );
    const maxWallSeconds = Number.isFinite(largest(limits)) ? largest(limits) : undefined;
    return {
      name,
      isDefault: i === 0,
      state: instances.every(({ state }) => /[dDsC]/.test(state)) ? 'queueing' : 'production',
      maxWallSeconds,
      defaultWallSeconds: maxWallSeconds,
      jobs: counts,
    };
  });
}

export function describeCell(
  survey: Survey,
  names: SgeOptions['complexes'],
  catalogue: Catalogue,
): { cell: Cell; inventory: Inventory } {
  const { configuration, rows } = survey;
  const jobs = rows.filter((row) => row.kind === 'job');
  const [byQueue, byHost] = [new Map<string, Instance[]>(), new Map<string, Instance[]>()];
  const running = new Map<string, JobRow[]>();
  const measured = new Set<string>();
  for (const job of jobs) if (job.instance) addTo(running, splitInstance(job.instance.name).host, job);
  for (const instance of rows.filter((row) => row.kind === 'instance')) {
    const { queue, host } = splitInstance(instance.name);
    for (const [name, { source }] of instance.resources) if (/l$/i.test(source)) measured.add(name);
    if (!configuration.environments.has(queue) || instance.slots === 0) continue;
    addTo(byQueue, queue, instance);
    addTo(byHost, host, instance);
  }

  const places = new Map<string, Place[]>();
  const nodes = [...byHost].map(([name, instances]): WorkerNode => {
    const stocks = instances.flatMap((instance) => {
      const own = stocksOf(instance, running.get(name) ?? [], survey, names);
      addTo(places, splitInstance(instance.name).queue, { slots: instance.slots, stocks: own });
      return own;
    });
    const reported = (resource: string) => instances[0]?.resources.get(resource)?.value;
    const cpus = largest(instances.map(({ slots }) => slots));
    // Such a job is debited only what it asked for, and keeps all others from the rest.
    const isTaken = running
      .get(name)
      ?.some(({ requests }) => /^(true|1)/i.test(requests?.get(names.exclusive) ?? ''));
    return {
      name,
      queues: instances.map((instance) => splitInstance(instance.name).queue),
      available: instances.some(takesJobs),
      sockets: parseAmount(reported('m_socket')) || undefined,
      cpus,
      usedCpus: isTaken ? cpus : Math.min(sum(instances.map(({ usedSlots }) => usedSlots)), cpus),
      memoryMiB: parseMiB(reported('mem_total')) ?? 0,
      devices: devicesOf(
        isTaken ? stocks.map((stock) => ({ ...stock, used: stock.total })) : stocks,
        catalogue,
      ),
    };
  });
  return {
    cell: { ...configuration, places, measured },
    inventory: { product: 'sge', version: configuration.version, queues: queuesOf(byQueue, jobs), nodes },
  };
}
