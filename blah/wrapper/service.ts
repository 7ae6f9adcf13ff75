import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';

export interface ServiceLaunch {
  readonly ports: readonly [number, number];
}

export function servicePart(_launch: Launch): WrapperPart | undefined {
  return undefined;
}
