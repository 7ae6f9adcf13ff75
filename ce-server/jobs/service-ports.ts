import { randomInt } from 'node:crypto';
import { CremaError } from '../../base/errors.js';
import type { ServiceOptions } from '../config/services.js';

/**
 * A port of the site's range that is not taken. It is picked at random, so that two CEs of one cluster seldom pick
 * the same one before either job has begun to listen.
 */
export function freePort({ firstPort, lastPort }: ServiceOptions, taken: ReadonlySet<number>): number {
  const size = lastPort - firstPort + 1;
  for (let tried = 0, start = randomInt(size); tried < size; tried++) {
    const port = firstPort + ((start + tried) % size);
    if (!taken.has(port)) return port;
  }
  throw new CremaError(
    'limit-reached',
    `all of this site's ports for services, ${firstPort} to ${lastPort}, are in use; submit it again later`,
  );
}
