import type { SoftwareOptions } from '../config/software.js';
import type { InstalledSoftware } from './installed.js';

/** After a failure, jobs may be waiting for the list. */
const RETRY_SECONDS = 15;

/** Gives the task that looks for the site's software whenever that is due, and publishes it. */
export function softwareRefresher(
  installed: InstalledSoftware,
  { refreshSeconds }: SoftwareOptions,
  publish: () => Promise<void>,
  onProblem: (message: string) => void,
): () => Promise<void> {
  let dueAt = 0;
  let known: string[] = [];
  return async () => {
    if (performance.now() < dueAt) return;
    const problems = await installed.refresh();
    dueAt = performance.now() + 1000 * Math.min(refreshSeconds, problems[0] ? RETRY_SECONDS : Infinity);
    for (const problem of problems) if (!known.includes(problem)) onProblem(problem);
    known = problems;
    await publish();
  };
}
