import type { Resources } from './launch.js';

/** So many nodes, with so many CPUs each. */
interface Chunk {
  readonly nodes: number;
  readonly cpus: number;
}

/**
 * A job's CPUs node by node, in one or two chunks, the fuller first. With SMPGranularity the last node takes what
 * is left; otherwise they are spread evenly.
 */
export function chunksOf({ nodes, cpus, cpusPerNode }: Resources): Chunk[] {
  const left = cpus - (nodes - 1) * (cpusPerNode ?? 0);
  const each = Math.floor(cpus / nodes);
  const chunks =
    cpusPerNode !== undefined && left > 0 && left < cpusPerNode
      ? [
          { nodes: nodes - 1, cpus: cpusPerNode },
          { nodes: 1, cpus: left },
        ]
      : [
          { nodes: cpus % nodes, cpus: each + 1 },
          { nodes: nodes - (cpus % nodes), cpus: each },
        ];
  return chunks.filter((chunk) => chunk.nodes > 0);
}
