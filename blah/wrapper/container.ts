import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';

export interface ContainerLaunch {
  readonly image: string;
  readonly mounts: readonly {
    readonly source: string;
    readonly target: string;
    readonly isWritable: boolean;
  }[];
}

export function containerPart(_launch: Launch): WrapperPart | undefined {
  return undefined;
}
