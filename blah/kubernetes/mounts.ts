import { relative } from 'node:path/posix';
import type { V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import type { ContainerLaunch } from '../launch.js';
import { Refusal } from '../placement/offer.js';
import type { KubernetesOptions } from './options.js';

/** A pod without privileges cannot see its node's folders, so each source must lie in one of the site's claims. */
export function mountsOf(
  mounts: ContainerLaunch['mounts'],
  { volumeClaims }: Pick<KubernetesOptions, 'volumeClaims'>,
): { volumes: V1Volume[]; volumeMounts: V1VolumeMount[] } {
  const deepestFirst = Object.entries(volumeClaims).sort(([a], [b]) => b.length - a.length);
  // A kubelet cannot mount two volumes of one claim in a pod.
  const names = new Map<string, string>();
  const volumeMounts = mounts.map(({ source, target, isWritable }) => {
    const found = deepestFirst.find(([top]) => !/^\.\.(\/|$)/.test(relative(top, source)));
    if (!found)
      throw new Refusal(
        'ContainerMounts',
        `ContainerMounts cannot give ${target}: the site's lrms.volumeClaims has no claim for ${source}`,
      );
    const [top, claimName] = found;
    const name = names.get(claimName) ?? `crema-mount-${names.size}`;
    names.set(claimName, name);
    return { name, mountPath: target, subPath: relative(top, source) || undefined, readOnly: !isWritable };
  });
  const volumes = [...names].map(([claimName, name]) => ({ name, persistentVolumeClaim: { claimName } }));
  return { volumes, volumeMounts };
}
