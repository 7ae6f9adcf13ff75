import type { JobStatus } from '../../ce-server/rest/schemas.js';
import { secondsBetween } from '../format.js';

const EVERY_MS = 1500;
/** A job's files and usage record are completed a little after its end. */
const SETTLING_SECONDS = 90;

/** How soon a job's page looks again; never, once nothing can change. */
export function refreshOf({ endedAt }: JobStatus): number | undefined {
  if (endedAt === null) return EVERY_MS;
  return secondsBetween(endedAt) < SETTLING_SECONDS ? 2 * EVERY_MS : undefined;
}
