import { relative } from 'node:path/posix';
import type { V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import { CremaError } from '../../base/errors.js';
import type { ContainerLaunch } from '../launch.js';
import type { KubernetesOptions } from './options.js';

type Claims = Pick<KubernetesOptions, 'volumeClaims'>;

/** A pod without privileges cannot see its node's folders, so each source must lie in one of the site's claims. */
function claimOf(source: string, { volumeClaims }: Claims): [top: string, claimName: string] | undefined {
  return Object.entries(volumeClaims)
    .sort(([a], [b]) => b.length - a.length)
    .find(([top]) => !/^\.\.(\/|$)/.test(relative(top, source)));
}

const noClaim = (source: string) => `the site's lrms.volumeClaims has no claim for ${source}`;

export const mountProblem = (source: string, claims: Claims): string | undefined =>
  claimOf(source, claims) ? undefined : noClaim(source);

export function mountsOf(
  mounts: ContainerLaunch['mounts'],
  claims: Claims,
): { volumes: V1Volume[]; volumeMounts: V1VolumeMount[] } {
  // A kubelet cannot mount two volumes of one claim in a pod.
  const names = new Map<string, string>();
  const volumeMounts = mounts.map(({ source, target, isWritable }) => {
    const found = claimOf(source, claims);
    if (!found) throw new CremaError('unsatisfiable', noClaim(source));
    const [top, claimName] = found;
    const name = names.get(claimName) ?? `crema-mount-${names.size}`;
    names.set(claimName, name);
    return { name, mountPath: target, subPath: relative(top, source) || undefined, readOnly: !isWritable };
  });
  const volumes = [...names].map(([claimName, name]) => ({ name, persistentVolumeClaim: { claimName } }));
  return { volumes, volumeMounts };
}
