// Whether a site has the modules and the conda environment that a job names. The CE and discovery both ask here.
import { listed } from '../../base/listed.js';
import type { JobSpec } from '../../jdl/spec.js';
import { nearMisses } from '../../jdl/spelling.js';
import { quote } from '../../jdl/text.js';
import { Refusal } from './offer.js';

/** No name begins as an option does, or as Lmod's `-NAME`, which unloads. */
export const SOFTWARE_NAME = /^\w[\w.+,=~/-]{0,254}$/;
/** What conda builds an environment from. */
export const CONDA_FILE = /\.(ya?ml|txt|lock)$/i;
export const MAX_MODULES = 10_000;
const MAX_ASKED = 100;
const MAX_LISTED = 20;

/** What is absent is not enabled. */
export interface SoftwareOffer {
  readonly modules?: readonly string[];
  readonly condaEnvironments?: readonly string[];
}

const spellings = new WeakMap<readonly string[], ReadonlySet<string>>();

/** As `module load` has it, `gromacs` and `gromacs/2024` both lead to `gromacs/2024.1`. */
function spellingsOf(modules: readonly string[]): ReadonlySet<string> {
  const known = spellings.get(modules);
  if (known) return known;
  const all = new Set(modules);
  for (const name of modules) {
    const versionAt = name.indexOf('/');
    if (versionAt < 0) continue;
    for (const { index } of name.matchAll(/[/.]/g)) if (index >= versionAt) all.add(name.slice(0, index));
  }
  spellings.set(modules, all);
  return all;
}

export const hasModule = (modules: readonly string[], name: string): boolean =>
  spellingsOf(modules).has(name);

const orNone = (names: readonly string[]): string => listed(names, MAX_LISTED) || 'none';

const packageOf = (name: string) => name.replace(/\/.*/s, '');

/** Other versions, or the packages that are spelt much the same, or else all. */
function nearest(asked: string, offered: readonly string[]): readonly string[] {
  const near = nearMisses(packageOf(asked), [...new Set(offered.map(packageOf))]);
  return near.length > 0 ? offered.filter((name) => near.includes(packageOf(name))) : offered;
}

function checkModules(asked: readonly string[], offered: SoftwareOffer['modules']): void {
  if (!offered) {
    const remedy = 'remove it, and bring the software in the input sandbox';
    throw new Refusal('Modules', `Modules is not enabled at this site; ${remedy}`);
  }
  if (asked.length > MAX_ASKED)
    throw new Refusal('Modules', `Modules has ${asked.length} entries, and the limit is ${MAX_ASKED}`);
  const missing = asked.find((name) => !hasModule(offered, name));
  if (missing === undefined) return;
  const remedy = /\s/.test(missing)
    ? 'give each module a string of its own: {"gcc", "openmpi"}'
    : `it has ${orNone(nearest(missing, offered))}`;
  throw new Refusal('Modules', `module ${quote(missing)} is not offered by this site; ${remedy}`);
}

function checkConda(asked: string, offered: SoftwareOffer['condaEnvironments']): void {
  const refusal = (why: string) => new Refusal('CondaEnvironment', `CondaEnvironment ${why}`);
  if (!offered)
    throw refusal('is not enabled at this site; remove it, and bring the software in the input sandbox');
  if (offered.includes(asked)) return;
  const has = `this site has ${orNone(nearest(asked, offered))}`;
  if (CONDA_FILE.test(asked))
    throw refusal(`${quote(asked)} is a file, and no environment is built for a job; ${has}`);
  if (!asked.startsWith('/'))
    throw refusal(`${quote(asked)} is not offered; ${has}, and takes the absolute path of another`);
  if (asked.includes(':')) throw refusal(`${quote(asked)} holds a ":", and so cannot be put in PATH`);
}

export function checkSoftware(
  { modules, condaEnvironment }: Pick<JobSpec, 'modules' | 'condaEnvironment'>,
  offer: SoftwareOffer,
): void {
  if (modules) checkModules(modules, offer.modules);
  if (condaEnvironment !== undefined) checkConda(condaEnvironment, offer.condaEnvironments);
}
