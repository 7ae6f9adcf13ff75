import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CremaError, messageOf } from '../../base/errors.js';
import { MAX_MODULES, SOFTWARE_NAME } from '../../blah/placement/software.js';
import type { Runner } from '../../blah/runner.js';
import { loaderScript } from '../../blah/wrapper/software.js';
import type { SoftwareOptions } from '../config/software.js';
import { parseModuleList } from './module-list.js';

const MAX_IN_FOLDER = 1000;

/** What was found last, and why the latest search failed if it did. */
class Finding<T> {
  problem?: string;

  constructor(
    private readonly what: string,
    public latest: T | undefined,
    private readonly search: (() => Promise<T>) | undefined,
  ) {}

  async refresh(): Promise<void> {
    try {
      if (this.search) this.latest = await this.search();
      this.problem = undefined;
    } catch (error) {
      this.problem = `the site's ${this.what} cannot be listed: ${messageOf(error)}`;
    }
  }

  /** Until one search has succeeded, a job can be neither accepted nor refused. */
  get known(): T {
    if (this.latest !== undefined) return this.latest;
    throw new CremaError('unavailable', this.problem ?? `the site's ${this.what} have not been listed yet`);
  }
}

/** The site's modules and conda environments. Requests read this, and never look for them. */
export class InstalledSoftware {
  readonly modules?: Finding<readonly string[]>;
  /** Prefixes, by name. */
  readonly conda?: Finding<ReadonlyMap<string, string>>;

  constructor({ modules, conda }: Partial<SoftwareOptions> = {}, runner: Pick<Runner, 'query'>) {
    this.modules =
      modules &&
      new Finding(
        'modules',
        modules.offered,
        modules.offered ? undefined : () => listModules(modules, runner),
      );
    const named = new Map(conda?.environments.map(({ name, prefix }) => [name, prefix]));
    const search = async () => new Map([...(await listEnvironments(conda?.folders ?? [])), ...named]);
    this.conda = conda && new Finding('conda environments', conda.folders[0] ? undefined : named, search);
  }

  /** Gives the problems. What cannot be listed now stays as it was. */
  async refresh(): Promise<string[]> {
    const findings = [this.modules, this.conda].flatMap((finding) => finding ?? []);
    await Promise.all(findings.map((finding) => finding.refresh()));
    return findings.flatMap(({ problem }) => problem ?? []);
  }
}

async function listModules(
  options: NonNullable<SoftwareOptions['modules']>,
  runner: Pick<Runner, 'query'>,
): Promise<string[]> {
  const steps = ['avail', ...(options.hierarchy ? ['spider'] : [])].map((how) => `crema_list_modules ${how}`);
  const { exitCode, stdout, stderr } = await runner.query({
    argv: [
      '/bin/sh',
      '-c',
      'exec "$(command -v bash || echo /bin/sh)" -c "$0" sh',
      loaderScript(options, steps),
    ],
    // Lmod would keep a cache of its own in a home folder, and miss new modules for a day.
    env: { HOME: '/nonexistent' },
  });
  if (exitCode !== 0)
    throw new Error(
      /^crema: (.*)\n$/m.exec(stderr)?.[1] ?? `the module command exited with code ${exitCode}`,
    );
  const names = parseModuleList(stdout);
  if (names.length === 0) throw new Error('module avail shows none');
  if (names.length > MAX_MODULES)
    throw new Error(`there are ${names.length}, and the limit is ${MAX_MODULES}`);
  return names;
}

/** Of two with one name, that in the earlier folder comes later, and so counts. */
async function listEnvironments(folders: readonly string[]): Promise<[string, string][]> {
  const found: [string, string][] = [];
  for (const folder of folders.toReversed()) {
    const names = await readdir(folder);
    if (names.length > MAX_IN_FOLDER)
      throw new Error(`${folder} has ${names.length} entries, and the limit is ${MAX_IN_FOLDER}`);
    for (const name of names.filter((one) => SOFTWARE_NAME.test(one)).sort()) {
      const meta = await stat(join(folder, name, 'conda-meta')).catch(() => undefined);
      if (meta?.isDirectory()) found.push([name, join(folder, name)]);
    }
  }
  return found;
}
