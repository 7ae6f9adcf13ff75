import { z } from 'zod';
import { path, text } from '../../base/settings.js';
import { BUILT_IN_ENVIRONMENTS } from '../../jdl/runtime-environments.js';
import { listOf } from './list.js';

const environment = z.strictObject({
  name: text
    .regex(/^[\w.+/-]+$/, 'may hold only letters, digits and _ . + / -, as in APPS/GROMACS-2024.1')
    .describe('The name by which ADL and xRSL ask for a [runtime environment](runtime-environments.md)'),
  script: path.describe("A file of sh on the CE's host, which is sourced in the job"),
});

export const runtimeEnvironmentsSchema = listOf(
  environment,
  'must be a list, such as [{ name: APPS/GROMACS-2024.1, script: gromacs.sh }]',
)
  .max(1000)
  .refine((all) => new Set(all.map(({ name }) => name.toLowerCase())).size === all.length, 'has a name twice')
  .default([]);

export type SiteEnvironment = z.output<typeof environment>;

/** Those that are built in, and the site's own. */
export function runtimeEnvironmentNames(site: {
  readonly runtimeEnvironments?: readonly SiteEnvironment[];
}): string[] {
  return [
    ...new Set([...BUILT_IN_ENVIRONMENTS, ...(site.runtimeEnvironments ?? []).map(({ name }) => name)]),
  ];
}
