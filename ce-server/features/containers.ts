import { CremaError, messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import type { Capabilities } from '../../blah/capabilities.js';
import {
  type Image,
  IMAGE_KINDS,
  type ImageKind,
  parseImage,
  parseImagePattern,
} from '../../blah/containers/image.js';
import { RUNTIMES } from '../../blah/containers/runtimes.js';
import type { ContainerLaunch, ContainerRuntime } from '../../blah/launch.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { JobSpec } from '../../jdl/spec.js';
import { quote } from '../../jdl/text.js';
import { matchesWildcard } from '../../jdl/wildcard.js';
import type { ContainerOptions } from '../config/containers.js';
import type { Feature } from './feature.js';

const MAX_LISTED = 20;
const NATIVE = { title: 'this back end', reads: ['docker'] as readonly ImageKind[] };

const refusal = (attribute: string, message: string) => new Refusal(attribute, `${attribute} ${message}`);

function misfitOf({ kind }: Image, { title, reads }: typeof NATIVE): string | undefined {
  if (reads.includes(kind)) return undefined;
  return `is ${IMAGE_KINDS[kind]}, which ${title} does not run; name ${reads.map((each) => IMAGE_KINDS[each]).join(' or ')}`;
}

function mountsOf(
  { mounts }: ContainerOptions,
  asked: readonly string[],
  vo?: string,
): ContainerLaunch['mounts'] {
  const offered = new Map<string, ContainerOptions['mounts'][number]>();
  for (const mount of mounts) {
    const isForVo = mount.vos === undefined || (vo !== undefined && mount.vos.includes(vo));
    if (isForVo && !offered.has(mount.name)) offered.set(mount.name, mount);
  }
  const unknown = asked.find((name) => !offered.has(name));
  if (unknown !== undefined) {
    const whom = vo === undefined ? 'users with no VO' : `the VO ${vo}`;
    const others = offered.size > 0 ? `there is ${listed([...offered.keys()], MAX_LISTED)}` : 'there is none';
    throw refusal('ContainerMounts', `${quote(unknown)} is not offered to ${whom}; ${others}`);
  }
  const names = new Map<string, string>();
  return [...offered.values()]
    .filter(({ name, always }) => always || asked.includes(name))
    .map(({ name, source, target = source, writable }) => {
      const other = names.get(target);
      if (other !== undefined)
        throw refusal(
          'ContainerMounts',
          `cannot have both ${other} and ${name}, which are mounted at ${target}`,
        );
      names.set(target, name);
      return { source, target, isWritable: writable };
    });
}

function runtimeOf(options: ContainerOptions): ContainerRuntime {
  const {
    runtime: name,
    command = name,
    environment,
    pullOptions,
    runOptions,
    pullSeconds,
    cacheDir,
  } = options;
  const cache = cacheDir === undefined ? undefined : { dir: cacheDir, hours: options.cacheHours };
  return { name, command, environment, pullOptions, runOptions, pullSeconds, cache };
}

/** What else a job asks for that does not go with a runtime's container. */
function checkCompany(spec: JobSpec, { name }: ContainerRuntime): void {
  const { title, isDetached } = RUNTIMES[name];
  if (spec.isMpi && isDetached)
    throw refusal(
      'JobType',
      `MPI cannot start its ranks in containers of ${title}; run mpirun inside a Normal job`,
    );
  const remedy = "is the node's software, which a container does not see; use an image that has it";
  if (spec.condaEnvironment !== undefined) throw refusal('CondaEnvironment', remedy);
  // The launcher of an MPI job runs on the node.
  if (spec.modules && !spec.isMpi) throw refusal('Modules', remedy);
}

const disabled: Feature = {
  provide({ spec: { container } }) {
    if (!container) return {};
    const attribute = container.image === undefined ? 'ContainerMounts' : 'ContainerImage';
    throw refusal(attribute, 'is not enabled at this site, which runs no containers');
  },
};

export function containerFeature(options: ContainerOptions | undefined, capabilities: Capabilities): Feature {
  if (!options) return disabled;
  const runtime = capabilities.features?.containers === 'native' ? undefined : runtimeOf(options);
  const engine = runtime ? RUNTIMES[runtime.name] : NATIVE;
  const patterns = options.images?.map(parseImagePattern);
  const usual = options.defaultImage === undefined ? undefined : parseImage(options.defaultImage);
  const fault = usual && misfitOf(usual, engine);
  if (fault) throw new CremaError('invalid-config', `containers.defaultImage ${fault}`);
  const allowed = listed([...(options.images ?? []), ...(usual ? [usual.name] : [])], MAX_LISTED) || 'none';

  function imageOf(text: string, { inputs }: JobSpec): Image {
    const refuse = (message: string) => refusal('ContainerImage', `${quote(text)} ${message}`);
    let image: Image;
    try {
      image = parseImage(text);
    } catch (error) {
      throw refuse(messageOf(error));
    }
    const misfit = misfitOf(image, engine);
    if (misfit) throw refuse(misfit);
    if (patterns && image.name !== usual?.name && !patterns.some((allows) => allows(image)))
      throw refuse(`is not allowed at this site, which takes ${allowed}`);
    const file = /^\.\/(.*)/.exec(image.name)?.[1];
    if (file !== undefined && !inputs.some(({ name }) => name === file || matchesWildcard(name, file)))
      throw refuse('is no file of InputSandbox; list it there, and name it here without its folder');
    return image;
  }

  return {
    provide({ spec, vo }) {
      if (!spec.container && !options.required) return {};
      const { image: named, mounts = [] } = spec.container ?? {};
      const image = named === undefined ? usual : imageOf(named, spec);
      if (!image) {
        const why = options.required
          ? 'this site runs every job in a container'
          : 'ContainerMounts needs one';
        throw refusal('ContainerImage', `is missing, and ${why}${patterns ? `; it takes ${allowed}` : ''}`);
      }
      if (runtime) checkCompany(spec, runtime);
      const name = runtime ? image.name : image.name.replace('docker://', '');
      const given = mountsOf(options, mounts, vo);
      for (const { source, target } of given) {
        const problem = capabilities.features?.mountProblem?.(source);
        if (problem !== undefined) throw refusal('ContainerMounts', `cannot give ${target}: ${problem}`);
      }
      return { container: { image: name, mounts: given, runtime } };
    },
  };
}

/** The configuration of a site that has what this job asks for, for a preview. */
export function containersFor({ container }: JobSpec): unknown {
  if (!container) return undefined;
  const names = (container.mounts ?? []).filter((name) => /^\w[\w.-]*$/.test(name));
  return {
    defaultImage: 'default-image',
    mounts: names.map((name) => ({ name, source: `/MOUNTS/${name}` })),
  };
}
