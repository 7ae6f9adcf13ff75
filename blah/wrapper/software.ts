import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';

export interface SoftwareLaunch {
  readonly modules: readonly string[];
}

export function softwarePart(_launch: Launch): WrapperPart | undefined {
  return undefined;
}
