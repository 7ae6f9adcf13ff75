// What batch commands answer, as a value or as the right kind of failure.
import { CremaError } from '../base/errors.js';
import type { Completed } from './execute.js';

/** What a failed command said, on one line. Some say it on standard output. */
export function complaintOf({ exitCode, stdout, stderr }: Completed): string {
  return (stderr.trim() || stdout.trim()).slice(0, 1000).replaceAll('\n', '; ') || `exit code ${exitCode}`;
}

/** Status commands print nothing when they fail, which must never be read as "no jobs". */
export function outputOf(program: string, completed: Completed): string {
  if (completed.exitCode === 0) return completed.stdout;
  throw new CremaError('unavailable', `${program} failed: ${complaintOf(completed)}`);
}

/** For output that cannot be parsed. Like any failed query, it is logged and changes no job. */
export function unreadable(source: string, output: string): CremaError {
  const sample = JSON.stringify(output.slice(0, 200));
  return new CremaError('unavailable', `${source}'s output has an unknown form: ${sample}`);
}

export interface SubmitReplies {
  /** Its first group is the batch id. */
  readonly id: RegExp;
  /** Whether a failure is a verdict on the job. A controller that is away, or a queue that is full, is none. */
  readonly isRefusal: (complaint: string, exitCode: number) => boolean;
}

/** The id that a submit command printed. Only a refusal is `unsatisfiable`; after anything else the job may exist. */
export function batchIdOf(program: string, completed: Completed, { id, isRefusal }: SubmitReplies): string {
  const { exitCode, stdout, stderr } = completed;
  const batchId = id.exec(stdout)?.[1];
  if (exitCode === 0 && batchId !== undefined) return batchId;
  if (exitCode === 0) throw new CremaError('unavailable', `${program} printed no job id`);
  const code = isRefusal(`${stderr}\n${stdout}`, exitCode) ? 'unsatisfiable' : 'unavailable';
  throw new CremaError(code, complaintOf(completed));
}

/** For suspending or resuming a job that is no longer there. */
export function hasEnded(system: string, { batchId }: { readonly batchId: string }): CremaError {
  return new CremaError('conflict', `${system} job ${batchId} has ended`);
}

/** Asking again does not help where a job's owner lacks the right, so that must not look like an outage. */
export function checkPermitted(system: string, completed: Completed): void {
  const said = complaintOf(completed);
  if (/permission denied/i.test(said))
    throw new CremaError('forbidden', `${system} leaves this to the site's administrators: ${said}`);
}
