import type { ImageKind } from './image.js';

interface Runtime {
  readonly title: string;
  readonly reads: readonly ImageKind[];
  /** Its containers are not its children: neither a batch system nor an MPI launcher can follow them. */
  readonly isDetached: boolean;
  /** It keeps images itself. */
  readonly hasOwnCache?: boolean;
}

export const RUNTIME_NAMES = ['apptainer', 'udocker', 'podman', 'docker'] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

/** Each has a file of sh in this folder. */
export const RUNTIMES: Readonly<Record<RuntimeName, Runtime>> = {
  apptainer: { title: 'Apptainer', reads: ['docker', 'oras', 'archive', 'file'], isDetached: false },
  udocker: { title: 'udocker', reads: ['docker', 'archive'], isDetached: false },
  podman: { title: 'Podman', reads: ['docker', 'archive'], isDetached: true },
  // An archive names its own tags, and would replace other users' images in the daemon.
  docker: { title: 'Docker', reads: ['docker'], isDetached: true, hasOwnCache: true },
};
