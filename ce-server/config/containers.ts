import { z } from 'zod';
import { messageOf } from '../../base/errors.js';
import { path, seconds, word } from '../../base/settings.js';
import { parseImage, parseImagePattern } from '../../blah/containers/image.js';
import { RUNTIME_NAMES, RUNTIMES } from '../../blah/containers/runtimes.js';
import { listOf } from './list.js';

const readBy = (parse: (text: string) => unknown) =>
  path.superRefine((text, context) => {
    try {
      parse(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  });

const folder = path.regex(/^\/[^:,"]+$/, 'must be an absolute path other than /, with none of : , "');
const options = listOf(path, 'must be a list, with one word in each item').max(100).default([]);

const mount = z.strictObject({
  name: word.describe('What `ContainerMounts` calls it. Several VOs may each have a mount of one name'),
  source: folder.describe('The folder on the worker nodes'),
  target: folder.optional().describe('Where the container sees it, if not at the same path'),
  writable: z.boolean().default(false).describe('Jobs may write there, as far as their accounts may'),
  vos: listOf(word, 'must be a list of VO names, such as [enmr.eu, dteam]')
    .min(1)
    .max(1000)
    .optional()
    .describe('The only VOs that get it'),
  always: z.boolean().default(false).describe('Containers get it without asking'),
});

export const containersSchema = z
  .strictObject({
    runtime: z
      .enum(RUNTIME_NAMES)
      .default('apptainer')
      .describe('What runs [containers](containers.md) on the nodes. Kubernetes needs none'),
    command: path
      .optional()
      .describe("The runtime's program on the nodes, if it is not in the PATH by that name"),
    images: listOf(readBy(parseImagePattern), 'must be a list, such as ["docker.io/library/*"]')
      .max(1000)
      .optional()
      .describe('The only images that jobs may name; `*` stands for any text'),
    required: z.boolean().default(false).describe('No job runs outside a container'),
    defaultImage: readBy(parseImage).optional().describe('For a job that needs an image and names none'),
    mounts: listOf(mount, 'must be a list').max(1000).default([]),
    cacheDir: folder.optional().describe('A folder of mode 1777 on the nodes, where pulled images are kept'),
    cacheHours: z.number().positive().max(720).default(24).describe('When a cached tag is pulled again'),
    pullSeconds: seconds.default(1800).describe('The longest that a job may take to fetch its image'),
    pullOptions: options.describe("More words for the runtime's `pull`"),
    runOptions: options.describe("More words for the runtime's `run` or `exec`"),
    environment: listOf(path.regex(/^[A-Za-z_]\w*=/, 'must be NAME=VALUE'), 'must be a list of NAME=VALUE')
      .max(100)
      .default([])
      .describe('Variables for the runtime, as `NAME=VALUE`. The container does not get them'),
  })
  .refine(({ runtime, cacheDir }) => cacheDir === undefined || !RUNTIMES[runtime].hasOwnCache, {
    path: ['cacheDir'],
    error: 'has no use with this runtime, whose daemon keeps the images',
  })
  .optional();

export type ContainerOptions = NonNullable<z.output<typeof containersSchema>>;
