import type { Launch, ModuleSystem } from '../launch.js';
import type { WrapperPart } from './part.js';
import { call, orReturn, read } from './text.js';

const [SOFTWARE, LOADER] = [read('software'), read('loader')];

/** A script that runs these functions of loader.sh, until one fails. It is for bash, where there is one. */
export function loaderScript(system: ModuleSystem | undefined, steps: readonly string[]): string {
  const start = system && call('init_modules', [system.init ?? '', ...system.paths.toReversed()]);
  return [LOADER, ...[...(start ? [start] : []), ...steps].map((step) => `${step} || exit`)].join('\n');
}

export function softwarePart({ software }: Launch): WrapperPart | undefined {
  if (!software) return undefined;
  const { modules, conda } = software;
  const steps = [
    ...(modules?.names ?? []).map((name) => call('load_module', [name])),
    ...(conda ? [call('activate', [conda.name, conda.prefix])] : []),
    'crema_print_exports',
  ];
  return { variables: { loader: loaderScript(modules, steps) }, shell: SOFTWARE };
}

/** The first line of `crema_environment`: a job's own variables can build on its modules'. */
export const USE_SOFTWARE = orReturn('eval "$crema_software"');
