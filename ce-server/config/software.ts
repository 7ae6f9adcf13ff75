import { z } from 'zod';
import { path, seconds, text } from '../../base/settings.js';
import { MAX_MODULES, SOFTWARE_NAME } from '../../blah/placement/software.js';
import { listOf } from './list.js';

/** These are used on the worker nodes too, where the configuration's folder means nothing. */
const onNodes = path.regex(/^\/[^:]*$/, 'must be an absolute path with no ":"');

export const softwareName = text.regex(
  SOFTWARE_NAME,
  'may hold only letters, digits and _ . + , = ~ / -, as in gromacs/2024.1',
);

const modules = z.strictObject({
  init: onNodes
    .optional()
    .describe('The file of sh that defines `module`. By default, the one in `/etc/profile.d`'),
  paths: z
    .array(onNodes)
    .max(100)
    .default([])
    .describe('Folders of [modules](software.md) to search before the usual ones'),
  hierarchy: z
    .boolean()
    .default(false)
    .describe(
      'Also offer the modules that appear only once others are loaded, as `module spider` finds them',
    ),
  offered: z
    .array(softwareName)
    .min(1)
    .max(MAX_MODULES)
    .optional()
    .describe("The modules to offer, in place of those that the CE's host has"),
});

const environment = z.strictObject({
  name: softwareName.describe('The name by which `CondaEnvironment` asks for it'),
  prefix: onNodes.describe('Its folder on the worker nodes'),
});

const conda = z.strictObject({
  folders: z
    .array(onNodes)
    .max(100)
    .default([])
    .describe("Folders, such as conda's `envs`, whose environments are offered under their own names"),
  environments: listOf(environment, 'must be a list, such as [{ name: pytorch, prefix: /sw/pytorch }]')
    .max(1000)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'has a name twice')
    .default([]),
});

export const softwareSchema = z
  .strictObject({
    modules: modules.optional(),
    conda: conda.optional(),
    refreshSeconds: seconds.default(600).describe('How often modules and conda environments are looked for'),
  })
  .optional();

export type SoftwareOptions = NonNullable<z.output<typeof softwareSchema>>;
