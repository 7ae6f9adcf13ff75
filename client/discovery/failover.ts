import { CremaError, messageOf } from '../../base/errors.js';
import { parseCeAddress } from '../address.js';
import type { JobStatus } from '../answers.js';
import { Client, type ClientOptions, type SubmitOptions } from '../client.js';
import type { DiscoveredQueue } from '../discover.js';
import { prepare } from '../preparation.js';
import { ConnectionError } from '../transport.js';
import { UnsettledSubmission } from '../unsettled.js';
import { isAboutMatchmaking } from './job.js';

const MAX_TRIES = 20;

/** An idempotency key means something to one CE only. */
interface Options extends ClientOptions, Omit<SubmitOptions, 'idempotencyKey'> {
  readonly onTry: (id: string) => void;
  readonly onFailure: (id: string, reason: string) => void;
}

/** Goes on to the next queue only when it is certain that the one before has no job. */
export async function submitToFirst(
  queues: readonly DiscoveredQueue[],
  jdl: string,
  { onTry, onFailure, ...options }: Options,
): Promise<JobStatus> {
  // A missing input file is no fault of any CE.
  await prepare(jdl, options.file, options.folders ?? ['.']);
  const unreachable = new Set<string>();
  let tries = 0;
  const submittable = queues.filter((queue) => queue.submittable);
  for (const { id } of submittable) {
    const { url } = parseCeAddress(id);
    if (unreachable.has(url)) continue;
    if (++tries > MAX_TRIES)
      throw new CremaError('unavailable', `none of the ${MAX_TRIES} best queues took the job`);
    // Another queue is a better answer to a busy CE than waiting, for as long as there is one.
    const isLast = id === submittable.at(-1)?.id;
    const client = new Client(id, isLast ? options : { ...options, retrySeconds: 0 });
    onTry(id);
    try {
      const job = await client.submit(jdl, options);
      return { ...job, warnings: job.warnings.filter((warning) => !isAboutMatchmaking(warning)) };
    } catch (error) {
      if (error instanceof UnsettledSubmission) throw error;
      if (error instanceof ConnectionError) unreachable.add(url);
      onFailure(id, messageOf(error));
    } finally {
      client.close();
    }
  }
  if (tries > 0) throw new CremaError('unavailable', 'no queue took the job');
  throw new CremaError('unsatisfiable', 'no Crema CE can run the job, and crema submits only to Crema');
}
