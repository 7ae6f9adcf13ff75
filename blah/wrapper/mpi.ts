import type { Launch } from '../launch.js';
import { chunksOf } from '../layout.js';
import type { WrapperPart } from './part.js';
import { quote, read } from './text.js';

export const PLACEHOLDERS = ['ranks', 'nodes', 'hostfile'] as const;
export const PLACEHOLDER = /(\{[A-Za-z]+\})/g;

const [MPI, RANK] = [read('mpi'), read('rank')];

export function mpiPart({ mpi, resources, job }: Launch): WrapperPart | undefined {
  if (!mpi) return undefined;
  const { cpus, nodes, wholeNodes } = resources;
  const values = new Map([
    ['{ranks}', String(cpus)],
    ['{nodes}', String(nodes)],
    ['{hostfile}', '"$crema_hostfile"'],
  ]);
  const words = mpi.command.map((word) =>
    word
      .split(PLACEHOLDER)
      .map((piece) => values.get(piece) ?? (piece && quote(piece)))
      .join(''),
  );
  const chunks = chunksOf(resources);
  return {
    variables: {
      ranks: String(cpus),
      nodes: String(nodes),
      needs_hostfile: mpi.command.some((word) => word.includes('{hostfile}')),
      // On whole nodes the batch system lists every CPU, and the job may want fewer ranks.
      layout: wholeNodes && [chunks[0]?.nodes, chunks[0]?.cpus, chunks.at(-1)?.cpus].join(' '),
      // Left alone, each rank would start a thread for every CPU of its node.
      is_one_thread: !wholeNodes && !job.environment.some(({ name }) => name === 'OMP_NUM_THREADS'),
      rank_script: RANK,
    },
    functions: { with_launcher: [`"$1" ${words.join(' ')} || return`] },
    shell: MPI,
  };
}
