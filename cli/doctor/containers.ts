import { existsSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { counted } from '../../base/counted.js';
import { codeOf, messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { RUNTIMES } from '../../blah/containers/runtimes.js';
import type { ContainerOptions } from '../../ce-server/config/containers.js';
import { containerFeature } from '../../ce-server/features/containers.js';
import { isProgram } from '../programs.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

const OPEN_TO_ALL = 0o1777;

/** Only the CE's own host can be looked at. Under `local` that is the node, and elsewhere a hint of what nodes have. */
function* checkHost({ runtime, command = runtime, mounts, cacheDir }: ContainerOptions, isNode: boolean) {
  const places = command.includes('/')
    ? [command]
    : (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, command));
  const lacking = [
    ...(places.some((place) => isProgram(place)) ? [] : [command]),
    ...new Set(mounts.map(({ source }) => source).filter((source) => !existsSync(source))),
  ];
  if (lacking.length > 0) {
    yield isNode
      ? failure(
          `this host runs the jobs, and lacks ${listed(lacking)}`,
          'install or make what is missing, or correct the section containers',
        )
      : warning(
          `this host lacks ${listed(lacking)}`,
          'see that the worker nodes do not; the CE itself needs none of it',
        );
  }
  if (cacheDir === undefined) return;
  const mode = statSync(cacheDir, { throwIfNoEntry: false })?.mode;
  if (mode === undefined ? isNode : (mode & OPEN_TO_ALL) !== OPEN_TO_ALL)
    yield warning(
      `${cacheDir} is no folder of mode 1777, so accounts may be unable to cache images`,
      `install -d -m 1777 ${cacheDir}`,
    );
}

function* checkRuntime({ runtime, environment, cacheDir }: ContainerOptions) {
  if (runtime === 'docker')
    yield warning(
      "whoever may use Docker's daemon can become root on the node, and so can every mapped account",
      'prefer apptainer or podman, unless all users are trusted',
    );
  if (
    runtime === 'udocker' &&
    !environment.some((line) => /^UDOCKER_(BIN|TARBALL|USE_\w+_EXECUTABLE)=/.test(line))
  )
    yield warning(
      'udocker is not told where its tools are, and jobs do not download them',
      'put UDOCKER_BIN and UDOCKER_LIB in containers.environment',
    );
  if (cacheDir === undefined && !RUNTIMES[runtime].hasOwnCache)
    yield warning(
      'every job pulls its image anew',
      'set containers.cacheDir, unless all images are files on the nodes',
    );
}

export async function* checkContainers(site: Site): AsyncGenerator<Finding> {
  const { containers, lrms } = site.config;
  if (!containers) return;
  const { capabilities } = (await site.batch()).adapter;
  try {
    containerFeature(containers, capabilities);
  } catch (error) {
    if (codeOf(error) !== 'invalid-config') throw error;
    yield failure(messageOf(error), 'mend it; the server does not start like this');
    return;
  }
  const { runtime, images, required, defaultImage, mounts } = containers;
  const isNative = capabilities.features?.containers === 'native';
  const which = images ? `images that fit ${counted(images.length, 'pattern')}` : 'any image';
  yield ok(
    `${isNative ? lrms.type : RUNTIMES[runtime].title} runs ${which}, with ${counted(mounts.length, 'mount')} on offer`,
  );
  if (required && defaultImage === undefined)
    yield warning(
      "every job that names no image is refused, ARC's and the VOs' probes among them",
      'set containers.defaultImage',
    );
  const problems = mounts.flatMap(({ source }) => capabilities.features?.mountProblem?.(source) ?? []);
  if (problems.length > 0)
    yield failure(
      listed([...new Set(problems)]),
      'mend that, or remove the mount; jobs that get it are refused',
    );
  if (isNative) return;
  yield* checkRuntime(containers);
  yield* checkHost(containers, lrms.type === 'local');
}
