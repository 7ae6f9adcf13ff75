import { z } from 'zod';
import { path } from '../../base/settings.js';
import { PLACEHOLDER, PLACEHOLDERS } from '../../blah/wrapper/mpi.js';
import { listOf } from './list.js';
import { softwareName } from './software.js';

const KNOWN = PLACEHOLDERS.map((name) => `{${name}}`);

const word = path.refine(
  (text) => [...text.matchAll(PLACEHOLDER)].every(([found]) => KNOWN.includes(found)),
  `has an unknown placeholder; there are ${KNOWN.join(', ')}`,
);
const words = listOf(word, 'must be a list of words, such as [--mpi=pmix] or [-n, "{ranks}"]').max(100);

export const mpiSchema = z
  .strictObject({
    launcher: z
      .enum(['srun', 'mpirun'])
      .optional()
      .describe(
        "What starts [MPI](mpi.md) ranks. By default `srun` under Slurm, and else Open MPI's `mpirun`",
      ),
    options: words.default([]).describe('More arguments for the launcher, such as `--mpi=pmix`'),
    command: words
      .min(1)
      .optional()
      .describe(
        `Another launcher and its arguments, which may hold ${KNOWN.map((one) => `\`${one}\``).join(', ')}`,
      ),
    modules: z
      .array(softwareName)
      .max(100)
      .default([])
      .describe("Modules that every MPI job loads before its own, such as the launcher's"),
  })
  .refine(({ launcher, command }) => !(launcher && command), {
    path: ['command'],
    error: 'takes the place of launcher; remove one of them',
  })
  .optional();

export type MpiOptions = NonNullable<z.output<typeof mpiSchema>>;
