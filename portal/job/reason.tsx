import type { JobDetails } from '../../ce-server/rest/schemas.js';
import { sentence } from '../format.js';
import { lookOf, STATES } from '../jobs/states.js';
import { Notice } from '../ui/feedback.js';

const TITLES = {
  waiting: 'Why it waits',
  running: 'Of note',
  done: 'How it ended',
  failed: 'Why it failed',
  cancelled: 'Why it was cancelled',
};

/** Batch systems give the commonest reasons as one word. */
const MEANINGS = new Map([
  ['Resources', 'it is next in line, and what it asks for is in use'],
  ['Priority', 'other jobs are ahead of it in the queue'],
]);

/** For when the CE has no reason of its own to give. */
function usualReason({ state, exitCode, parent, workflow }: JobDetails): string | undefined {
  if (state === 'REGISTERED')
    return parent
      ? 'Its workflow starts it once the nodes before it have succeeded, and the limits allow.'
      : 'It has not been started. Its submitter may still be uploading its files.';
  if (workflow) return undefined;
  if (state === 'PENDING') return 'It is being handed to the batch system.';
  if (state === 'IDLE') return 'It is in the queue, and the batch system gives no reason.';
  if (state === 'HELD') return 'It is suspended.';
  if (state === 'DONE-OK' && exitCode)
    return `The payload ran to its end, with exit code ${exitCode}. Its standard error may say why.`;
  return undefined;
}

export function Reason({ job }: { job: JobDetails }) {
  const reason = job.reason ?? usualReason(job);
  return (
    <>
      {reason && (
        <Notice tone={lookOf(job).tone} title={TITLES[STATES[job.state].group]}>
          {sentence(reason)}
          {MEANINGS.has(reason) && `: ${MEANINGS.get(reason) ?? ''}.`}
        </Notice>
      )}
      {job.warnings.length > 0 && (
        <Notice tone="busy" title="Warnings">
          {job.warnings.map((warning, index) => (
            <p key={index}>{sentence(warning)}</p>
          ))}
        </Notice>
      )}
    </>
  );
}
