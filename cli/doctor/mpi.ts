import { messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { hasModule } from '../../blah/placement/software.js';
import type { Runner } from '../../blah/runner.js';
import { launcherOf } from '../../ce-server/features/mpi.js';
import { InstalledSoftware } from '../../ce-server/software/installed.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** Whether the launcher is on the nodes shows only in a job. */
export async function* checkMpi(site: Site): AsyncGenerator<Finding> {
  const { config } = site;
  if (!config.mpi) return;
  const { adapter, runner } = await site.batch();
  const refused = adapter.capabilities.features?.refused?.mpi;
  if (refused !== undefined) {
    yield warning(`the section mpi has no effect: ${refused}`, 'remove it');
    return;
  }
  let command: string[];
  try {
    command = launcherOf(config.mpi, config, adapter.capabilities);
  } catch (error) {
    yield failure(messageOf(error), 'mend the section mpi; the server does not start like this');
    return;
  }
  yield ok(`ranks are started with ${command.join(' ')}`);
  if (!config.lrms.sharedFileSystem)
    yield warning(
      'MPI jobs on several nodes are refused',
      'if they are wanted, share sandboxDir with the nodes',
    );
  if (command[0] === 'srun') yield* checkPlugin(command, runner);

  if (config.mpi.modules.length === 0 || config.software?.modules?.offered) return;
  const installed = new InstalledSoftware({ modules: config.software?.modules }, runner);
  await installed.refresh();
  const known = installed.modules?.latest;
  const unknown = config.mpi.modules.filter((name) => known && !hasModule(known, name));
  if (unknown.length > 0) {
    const message = `this host does not list ${listed(unknown)}, which every MPI job loads`;
    yield warning(message, 'unless it is a hidden module, correct mpi.modules');
  }
}

/** With no plug-in, the ranks do not find each other: each fails, or believes that it is alone. */
async function* checkPlugin(command: readonly string[], runner: Runner): AsyncGenerator<Finding> {
  const { stdout, stderr } = await runner.query({ argv: ['srun', '--mpi=list'] });
  const plugins: string[] = `${stdout}${stderr}`.match(/\b(pmi\w+|cray_\w+|none)\b/g) ?? [];
  const offered = `srun has ${listed([...new Set(plugins)])}`;
  const given = /(?:^| )--mpi[= ](\S+)/.exec(command.join(' '))?.[1];
  if (given !== undefined) {
    if (!plugins.includes(given))
      yield failure(`--mpi=${given} is not installed; ${offered}`, 'correct mpi.options');
    return;
  }
  const settings = await runner.output({ argv: ['scontrol', 'show', 'config'] });
  if (!/^MpiDefault\s*= (none|\(null\))$/m.test(settings)) return;
  yield warning(
    `Slurm has no MpiDefault, so ranks would not find each other; ${offered}`,
    'set mpi.options to [--mpi=pmix] for Open MPI, or [--mpi=pmi2] for MPICH',
  );
}
