import { CremaError, messageOf } from '../base/errors.js';

/**
 * A submission failed after the CE had taken the job, or may have. Repeating it with this key makes no second job.
 *
 * @example
 * if (error instanceof UnsettledSubmission) await ce.submit(jdl, { idempotencyKey: error.idempotencyKey });
 */
export class UnsettledSubmission extends CremaError {
  constructor(
    cause: unknown,
    readonly idempotencyKey: string,
    /** If the CE is known to have the job. */
    readonly jobUrl?: string,
  ) {
    super(cause instanceof CremaError ? cause.code : 'internal', messageOf(cause), { cause });
  }
}
