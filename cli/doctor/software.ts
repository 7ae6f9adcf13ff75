import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { counted } from '../../base/counted.js';
import { listed } from '../../base/listed.js';
import { InstalledSoftware } from '../../ce-server/software/installed.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

export async function* checkSoftware(site: Site): AsyncGenerator<Finding> {
  const { software } = site.config;
  if (!software) return;
  const { adapter, runner } = await site.batch();
  const refused = adapter.capabilities.features?.refused?.software;
  if (refused !== undefined) {
    yield warning(`the section software has no effect: ${refused}`, 'remove it');
    return;
  }
  const installed = new InstalledSoftware(software, runner);
  await installed.refresh();
  const { modules, conda } = installed;
  if (!modules && !conda)
    yield warning('the section software enables nothing', 'add modules: {} or conda: {} to it');

  if (modules?.problem !== undefined) {
    const remedy = 'correct software.modules; if only the nodes have modules, list them in its key offered';
    yield failure(modules.problem, remedy);
  } else if (modules) yield ok(`${counted(modules.known.length, 'module')}: ${listed(modules.known)}`);

  if (conda?.problem !== undefined) {
    const remedy =
      'correct software.conda.folders; if only the nodes have them, name each in its key environments';
    yield failure(conda.problem, remedy);
  } else if (conda) {
    const names = [...conda.known.keys()];
    yield ok(`${counted(names.length, 'conda environment')}${names[0] ? `: ${listed(names)}` : ''}`);
    for (const [name, prefix] of conda.known) {
      if (existsSync(join(prefix, 'conda-meta'))) continue;
      const message = `this host has no conda environment in ${prefix}`;
      yield warning(message, `unless the worker nodes have, correct the prefix of ${name}`);
    }
  }
}
