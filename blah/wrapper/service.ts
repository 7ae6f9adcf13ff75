import type { Launch } from '../launch.js';
import type { WrapperPart } from './part.js';
import { read } from './text.js';

const SHELL = read('service');

export function servicePart({ service }: Launch): WrapperPart | undefined {
  return (
    service && {
      variables: {
        first_port: String(service.firstPort),
        last_port: String(service.lastPort),
        idle_seconds: String(Math.ceil(service.idleSeconds)),
      },
      shell: SHELL,
    }
  );
}
