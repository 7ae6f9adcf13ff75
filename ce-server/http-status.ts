// How a failure shows in HTTP, on every face.
import { CremaError, type ErrorCode } from '../base/errors.js';
import { TryLater } from '../base/try-later.js';
import { unreadable } from './body.js';

export const HTTP_STATUS: Readonly<Record<ErrorCode, number>> = {
  'invalid-jdl': 400,
  'invalid-input': 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  unsatisfiable: 422,
  'limit-reached': 429,
  'invalid-config': 500,
  internal: 500,
  unavailable: 503,
  'not-accepting': 503,
  'no-space': 507,
};

/** Room for more jobs comes only as jobs end, which takes longer than a hiccup. */
const RETRY_AFTER_SECONDS: Readonly<Partial<Record<ErrorCode, number>>> = {
  unavailable: 5,
  'limit-reached': 60,
  'not-accepting': 60,
};

/** For the header Retry-After. Nothing if waiting would not help. */
export const retryAfterOf = (failure: CremaError): number | undefined =>
  failure instanceof TryLater ? failure.retryAfterSeconds : RETRY_AFTER_SECONDS[failure.code];

/** `undefined` for an error that nobody expected, whose words are for the log alone. */
export function expected(error: unknown): CremaError | undefined {
  if (error instanceof CremaError) return error;
  // Those of express, such as a path that is not percent-encoded.
  if (!(
    error instanceof Error &&
    'status' in error &&
    typeof error.status === 'number' &&
    error.status < 500
  ))
    return undefined;
  return unreadable(error.message);
}
