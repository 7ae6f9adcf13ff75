import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';

export interface MpiLaunch {
  readonly launcher: string;
}

export function mpiPart(_launch: Launch): WrapperPart | undefined {
  return undefined;
}
