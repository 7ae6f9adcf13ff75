import { CremaError, type ErrorCode } from './errors.js';

/**
 * A refusal that says when the same request is worth sending again.
 *
 * @example
 * if (error instanceof TryLater) setTimeout(submitAgain, error.retryAfterSeconds * 1000);
 */
export class TryLater extends CremaError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly retryAfterSeconds: number,
  ) {
    super(code, message);
  }
}
