import { CremaError } from '../base/errors.js';

/** Refuses a credential. The message gives the cause and, after a semicolon, the remedy. */
export function refuse(message: string): never {
  throw new CremaError('unauthenticated', message);
}
