// Answers with a result for each job, of which one may fail without the others.
import { CremaError } from '../../base/errors.js';
import { together } from '../../base/turns.js';
import { formatBytes, MiB } from '../../base/units.js';
import { element, joined, type Markup } from '../../base/xml.js';
import type { JobState } from '../jobs/states.js';
import type { Job } from '../store/jobs.js';
import { faultOf } from './faults.js';
import { choose, chooseInParts, type Chosen, type Filter, onlyNames } from './filter.js';
import type { Call } from './operation.js';
import { jobIdOf } from './types.js';

const MAX_ANSWER_BYTES = 64 * MiB;

/** Renders the chosen jobs, and lets other requests in meanwhile. */
export function render(call: Call, filter: Filter, view: (chosen: Chosen) => Markup): Promise<Markup[]> {
  let bytes = 0;
  return chooseInParts(call, filter, (part) => {
    const results = joined(part.map(view));
    if ((bytes += results.toString().length) <= MAX_ANSWER_BYTES) return results;
    throw new CremaError(
      'too-large',
      `the answer would be over ${formatBytes(MAX_ANSWER_BYTES)}; ask for fewer jobs at a time`,
    );
  });
}

export function query(call: Call, filter: Filter, view: (call: Call, job: Job) => Markup): Promise<Markup[]> {
  const contentOf = (job: Job | CremaError): Markup => {
    try {
      return job instanceof CremaError ? faultOf('job', call.method, job) : view(call, job);
    } catch (error) {
      return contentOf(call.failureOf(error));
    }
  };
  // The original client prints this attribute as the job's id.
  return render(call, filter, ({ id, job }) =>
    element('result', { jobDescriptionId: call.addresses.jobUrl(id) }, contentOf(job)),
  );
}

/** If no job is named, it acts on those in one of `states`, and only real failures have a result. */
export async function command(
  call: Call,
  filter: Filter,
  states: readonly JobState[],
  act: (id: string) => Promise<unknown>,
): Promise<Markup[]> {
  const isNamed = filter.ids.length > 0;
  const narrowed = { ...filter, states: states.filter((state) => filter.states?.includes(state) ?? true) };
  // With nothing to test first, the command itself meets a wrong id, and the audit log tells what was tried.
  const chosen: readonly (Partial<Chosen> & { id: string })[] = onlyNames(filter)
    ? filter.ids.map((id) => ({ id }))
    : await choose(call, isNamed ? filter : narrowed);
  const results = await together(chosen, async ({ id, job }) => {
    const failure = job instanceof CremaError ? job : await act(id).then(() => undefined, call.failureOf);
    const wasOvertaken = failure?.code === 'conflict' || failure?.code === 'not-found';
    if (!isNamed && (!failure || wasOvertaken)) return [];
    const jobId = element('jobId', {}, jobIdOf(call.addresses, id));
    return element('result', {}, jobId, failure && faultOf('job', call.method, failure));
  });
  return results.flat();
}
