import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseImage } from '../../../blah/containers/image.js';
import { checkSoftware } from '../../../blah/placement/software.js';
import { containersSchema } from '../../../ce-server/config/containers.js';
import { InstalledSoftware } from '../../../ce-server/software/installed.js';
import { scratch } from '../../support/scratch.js';
import { ACCEPTED, many, outcomeOf } from '../rig.js';

const KEEPS = 'The list stays as it was, and the log says why';
const names = (count) => many(count, (index) => `m${index}/1`, '\n');
const configuring = (section) => containersSchema.safeParse(section).error?.issues[0].message ?? ACCEPTED;

async function listing(options, stdout) {
  const installed = new InstalledSoftware(options, { query: async () => ({ exitCode: 0, stdout }) });
  return (await installed.refresh())[0] ?? ACCEPTED;
}

export const SOFTWARE = [
  {
    what: 'Characters of `ContainerImage`',
    most: 512,
    past: 'The job is refused',
    refusal: /limit of 512 characters$/,
    attempt: (n) => outcomeOf(() => parseImage('docker://'.padEnd(n, 'a'))),
  },
  {
    what: "A site's patterns of images",
    most: 1000,
    past: 'The server does not start',
    refusal: /1000/,
    attempt: (n) => configuring({ images: Array(n).fill('debian') }),
  },
  {
    what: "A site's mounts for containers",
    most: 1000,
    past: 'The server does not start',
    refusal: /1000/,
    attempt: (n) => configuring({ mounts: Array(n).fill({ name: 'data', source: '/data' }) }),
  },
  {
    what: 'Entries of `Modules`',
    most: 100,
    past: 'The job is refused',
    refusal: /^unsatisfiable .*limit is 100$/,
    attempt(n) {
      const modules = names(n).split('\n');
      return outcomeOf(() => checkSoftware({ modules }, { modules }));
    },
  },
  {
    what: "A site's modules",
    most: 10_000,
    past: KEEPS,
    refusal: /limit is 10000$/,
    attempt: (n) => listing({ modules: { paths: [] } }, names(n)),
  },
  {
    what: 'Entries of a folder of conda environments',
    most: 1000,
    past: KEEPS,
    refusal: /limit is 1000$/,
    attempt(n) {
      const folder = scratch();
      for (let index = 0; index < n; index++) mkdirSync(join(folder, `e${index}`));
      return listing({ conda: { folders: [folder], environments: [] } });
    },
  },
];
