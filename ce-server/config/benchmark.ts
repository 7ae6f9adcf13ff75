import { z } from 'zod';
import { modelsCalled } from '../../accelerators/names.js';
import { matchesGlob } from '../../base/glob.js';
import { count, text } from '../../base/settings.js';
import type { WorkerNode } from '../../blah/inventory.js';
import { listOf } from './list.js';

const score = z.number().positive().max(1e6);

const kind = z
  .strictObject({
    nodes: listOf(text, 'must be a list, such as ["gpu*", wn01]')
      .min(1)
      .max(1000)
      .optional()
      .describe("The batch system's names of the nodes, with `*` and `?`"),
    gpuModel: text.optional().describe('A GPU that they have, named as in `GPUModel`'),
    cpus: count.optional().describe('How many CPUs each has'),
    value: score.describe('The score of one of their cores. The first entry that fits a node counts'),
  })
  .refine(({ nodes, gpuModel, cpus }) => nodes ?? gpuModel ?? cpus, 'needs nodes, gpuModel or cpus');

export const benchmarkSchema = z.strictObject({
  type: z
    .enum(['HEPscore23', 'HEPSPEC', 'Si2k'])
    .describe('`HEPscore23`, `HEPSPEC` or `Si2k`. APEL refuses records with no benchmark'),
  value: score.describe('The score of one core, on a node of none of the `kinds`'),
  kinds: z.array(kind).max(100).optional(),
});

export type SiteBenchmark = z.output<typeof benchmarkSchema>;

/** Of one core. A node that has left the inventory is known by its name alone. */
export function scoreOf(
  { value, kinds = [] }: SiteBenchmark,
  node: Pick<WorkerNode, 'name'> & Partial<WorkerNode>,
): number {
  const gpus = (node.devices ?? []).flatMap(({ model }) => (model.type === 'GPU' ? model : []));
  const found = kinds.find(
    ({ nodes, gpuModel, cpus }) =>
      (nodes?.some((pattern) => matchesGlob(pattern, node.name)) ?? true) &&
      (cpus === undefined || cpus === node.cpus) &&
      (gpuModel === undefined || modelsCalled(gpuModel, gpus).length > 0),
  );
  return found?.value ?? value;
}
