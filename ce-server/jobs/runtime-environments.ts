// What a site makes of the runtime environments that a job asks for.
import { readFile, stat } from 'node:fs/promises';
import { CremaError, messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { decodeText } from '../../base/text.js';
import { formatBytes, KiB } from '../../base/units.js';
import type { Launch } from '../../blah/launch.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { Site } from '../../blah/placement/requirements.js';
import { withInterfaces } from '../../accelerators/interfaces.js';
import type { Term } from '../../jdl/requirements.js';
import {
  BUILT_IN_ENVIRONMENTS,
  chooseEnvironment,
  PROXY_ENVIRONMENT,
} from '../../jdl/runtime-environments.js';
import type { JobSpec, RuntimeEnvironment } from '../../jdl/spec.js';
import { quote } from '../../jdl/text.js';
import { runtimeEnvironmentNames, type SiteEnvironment } from '../config/runtime-environments.js';

const MAX_LISTED = 50;
const MAX_SCRIPT_BYTES = 256 * KiB;

/** Software tags are published as environments too. They have no script, and may narrow the choice of queue. */
export function meetEnvironments(
  { runtimeEnvironments: asked = [] }: JobSpec,
  site: Site & { readonly runtimeEnvironments?: readonly SiteEnvironment[] },
  hasProxy: boolean,
): { scripted: RuntimeEnvironment[]; terms: Term[]; warnings: string[] } {
  const met: ReturnType<typeof meetEnvironments> = { scripted: [], terms: [], warnings: [] };
  if (asked.length === 0) return met;
  const tags = site.offers.flatMap(({ policy, stock }) =>
    withInterfaces(
      [...(site.software ?? []), ...(policy.software ?? [])],
      stock.map(({ model }) => model),
    ),
  );
  const offered = [...new Set([...runtimeEnvironmentNames(site), ...tags])];
  for (const [index, request] of asked.entries()) {
    const name = chooseEnvironment(request, offered);
    const shown = `runtime environment ${quote(request.name)}`;
    if (name === undefined && !request.isOptional) {
      const has = listed(offered, MAX_LISTED);
      throw new Refusal('RuntimeEnvironment', `${shown} is not offered by this site; it has ${has}`, index);
    }
    if (name === undefined)
      met.warnings.push(`${shown} is optional and not offered by this site, and so is ignored`);
    else if (site.runtimeEnvironments?.some((known) => known.name === name))
      met.scripted.push({ name, arguments: request.arguments });
    else if (!BUILT_IN_ENVIRONMENTS.includes(name)) {
      if (!request.isOptional) met.terms.push({ text: name, offset: 0, means: { software: [name] } });
      if (request.arguments.length > 0)
        met.warnings.push(`${shown} has no script here, so its arguments are ignored`);
    }
    if (name === PROXY_ENVIRONMENT && !hasProxy)
      met.warnings.push(`${shown} gives this job no proxy, since it names no delegation`);
  }
  return met;
}

/** Read for each attempt, so that a site's changes need no restart. */
export function readEnvironments(
  { runtimeEnvironments: asked = [] }: JobSpec,
  known: readonly SiteEnvironment[] = [],
): Promise<Launch['environments']> {
  return Promise.all(
    asked.map(async ({ name, arguments: given }) => {
      const fail = (why: string): never => {
        throw new CremaError('unsatisfiable', `the site's runtime environment ${name} ${why}`);
      };
      const file = known.find((environment) => environment.name === name)?.script ?? fail('has been removed');
      const script = await readScript(file).catch((error: unknown) => fail(`is broken: ${messageOf(error)}`));
      return { name, script, arguments: given };
    }),
  );
}

async function readScript(file: string): Promise<string> {
  const stats = await stat(file);
  if (!stats.isFile() || stats.size > MAX_SCRIPT_BYTES)
    throw new Error(`${file} is not a plain file of at most ${formatBytes(MAX_SCRIPT_BYTES)}`);
  const text = decodeText(await readFile(file));
  if (text.includes('\0')) throw new Error(`${file} is not text`);
  return text;
}
