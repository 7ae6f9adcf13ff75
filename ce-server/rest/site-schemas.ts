import { z } from 'zod';

export const HISTORY_RANGES = ['hour', 'day', 'week', 'month', 'year'] as const;

const stock = z.object({
  total: z.int(),
  free: z.int(),
  used: z.int(),
  down: z.int().describe('Unused, on nodes that start no jobs. With free and used, it adds up to total'),
});

const model = z.object({
  type: z.string().describe('GPU, MIC, FPGA or DSP'),
  model: z.string().nullable().describe('As GPUModel takes it; null if the batch system does not name it'),
});

const capacity = z.object({
  nodes: z.object({ total: z.int(), down: z.int() }),
  cpus: stock,
  accelerators: z.array(stock.extend({ ...model.shape, memoryMiB: z.number().nullable() })),
  jobs: z
    .object({ running: z.int(), waiting: z.int(), suspended: z.int() })
    .describe("Everybody's in the batch system, local ones included"),
});

const queue = capacity.extend({
  name: z.string(),
  ceId: z.string(),
  isDefault: z.boolean(),
  state: z.enum(['production', 'draining', 'queueing', 'closed']),
  vos: z.array(z.string()).readonly().nullable().describe('The only VOs that may use it; null for all'),
  isOpenToYou: z.boolean(),
  maxWallSeconds: z.number().nullable(),
  maxCpus: z.int().nullable(),
  maxGpus: z.int().nullable(),
});

export const site = capacity.extend({
  name: z.string(),
  batchSystem: z.string(),
  submissionEnabled: z.boolean().describe('False while submission is disabled'),
  problem: z.string().nullable().describe('Why the batch system cannot be read; the figures are then old'),
  queues: z.array(queue).describe('They may share nodes, which the totals of the site count once'),
});

const node = z.object({
  name: z.string(),
  queues: z.array(z.string()).readonly(),
  isUp: z.boolean().describe('False while it starts no jobs; it may still be running some'),
  cpus: z.object({ total: z.int(), used: z.int() }),
  memoryMiB: z.number(),
  accelerators: z.array(model.extend({ total: z.int(), used: z.int() })),
});

export const siteNodes = z.object({ nodes: z.array(node) });

export const historyQuery = z.strictObject({
  range: z.enum(HISTORY_RANGES).default('day').describe('Up to now'),
  queue: z.string().min(1).max(255).optional().describe('By default the whole site'),
});

const series = z.array(z.number().nullable());

export const siteHistory = z
  .object({
    stepSeconds: z.int(),
    times: z.array(z.int()).describe('When each step begins, in Unix seconds'),
    running: series,
    waiting: series,
    gpusUsed: series,
    gpusFree: series,
    gpusDown: series,
  })
  .describe('The mean in each step; null where the CE or the batch system was away');

export type Site = z.infer<typeof site>;
export type SiteQueue = z.infer<typeof queue>;
export type SiteNode = z.infer<typeof node>;
export type SiteHistory = z.infer<typeof siteHistory>;
export type HistoryRange = (typeof HISTORY_RANGES)[number];
