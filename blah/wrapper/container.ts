import { createHash } from 'node:crypto';
import { shellWord } from '../../jdl/shell.js';
import type { EnvironmentVariable } from '../../jdl/spec.js';
import { RUNTIME_NAMES, RUNTIMES } from '../containers/runtimes.js';
import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';
import { USE_SOFTWARE } from './software.js';
import { read } from './text.js';

/** The node decides these. */
const GPU_VARIABLE = /^((CUDA|NVIDIA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL)$/;

/** A function of the wrapper that prints a script. */
function writerOf(name: string, files: readonly string[]): string {
  return [
    `crema_write_${name}() {`,
    "  cat <<'CREMA_END_OF_SCRIPT'",
    '. "${0%/*}/settings" && . "$crema_box/task" || exit',
    ...files.map((file) => read(`../containers/${file}`)),
    'crema_main "$@"',
    'CREMA_END_OF_SCRIPT',
    '}\n',
  ].join('\n');
}

const COMMON = `${read('container')}\n${writerOf('entry', ['entry'])}`;
const STARTS = new Map(RUNTIME_NAMES.map((name) => [name, writerOf('start', ['start', 'fetch', name])]));

function exportLine({ name, kind, value }: EnvironmentVariable, index: number): string {
  return kind === 'shell' && /[$`]/.test(value)
    ? `crema_set ${index} ${name} ${shellWord(value)}`
    : `export ${name}=${shellWord(value)}`;
}

export function containerPart({ container, job, resources, mpi, software }: Launch): WrapperPart | undefined {
  if (!container?.runtime) return undefined;
  const { image, mounts, runtime } = container;
  const overruled = new Set(
    job.environment.map(({ name }) => name).filter((name) => GPU_VARIABLE.test(name)),
  );
  return {
    variables: {
      image,
      mounts: mounts
        .map(({ source, target, isWritable }) => `${source}:${target}:${isWritable ? 'rw' : 'ro'}`)
        .join('\n'),
      runtime_command: runtime.command,
      runtime_environment: runtime.environment.join('\n'),
      pull_options: runtime.pullOptions.join('\n'),
      run_options: runtime.runOptions.join('\n'),
      pull_seconds: String(Math.ceil(runtime.pullSeconds)),
      cache_dir: runtime.cache?.dir,
      cache_key: runtime.cache && `${runtime.name}-${createHash('sha256').update(image).digest('hex')}`,
      cache_minutes: runtime.cache && String(Math.ceil(runtime.cache.hours * 60)),
      is_detached: RUNTIMES[runtime.name].isDetached,
      has_ranks: mpi !== undefined,
      memory_mib: resources.memoryMiB?.toString(),
      overruled: [...overruled].join(', '),
      container_environment: job.environment
        .filter(({ name }) => !overruled.has(name))
        .map(exportLine)
        .join('\n'),
    },
    // The job's variables are set in the container alone, where they cannot steer the runtime. The site's
    // modules are for an MPI launcher, which runs outside.
    functions: { environment: software ? [USE_SOFTWARE] : [] },
    shell: `${COMMON}\n${STARTS.get(runtime.name) ?? ''}`,
  };
}
