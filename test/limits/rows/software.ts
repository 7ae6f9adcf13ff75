import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkSoftware } from '../../../blah/placement/software.js';
import { InstalledSoftware } from '../../../ce-server/software/installed.js';
import { scratch } from '../../support/scratch.js';
import { ACCEPTED, many, outcomeOf } from '../rig.js';

const KEEPS = 'The list stays as it was, and the log says why';
const names = (count) => many(count, (index) => `m${index}/1`, '\n');

async function listing(options, stdout) {
  const installed = new InstalledSoftware(options, { query: async () => ({ exitCode: 0, stdout }) });
  return (await installed.refresh())[0] ?? ACCEPTED;
}

export const SOFTWARE = [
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
