/**
 * Why something was refused. Codes are stable: each protocol face maps them to its own faults.
 *
 * @example
 * const passing: ErrorCode[] = ['unavailable', 'limit-reached', 'not-accepting'];
 */
export type ErrorCode =
  /** The JDL does not parse, or breaks a rule of the attribute table. */
  | 'invalid-jdl'
  /** A request, argument or input file is malformed. */
  | 'invalid-input'
  | 'invalid-config'
  /** The credential is missing, expired or untrusted. */
  | 'unauthenticated'
  /** The identity is sound, but the site does not let it do this. */
  | 'forbidden'
  | 'not-found'
  /** The object is not in a state that allows the operation. */
  | 'conflict'
  /** The request is well formed, but this site can never meet it. */
  | 'unsatisfiable'
  | 'too-large'
  | 'no-space'
  /** The caller has as much as the site allows at once: the same request works when some of that has ended. */
  | 'limit-reached'
  /** The CE takes no new jobs from anybody for now: submission is disabled, or it is full. */
  | 'not-accepting'
  /** A passing failure: the same request may work later. */
  | 'unavailable'
  | 'internal';

/**
 * An expected failure. Its message is for people: what went wrong, where, and what would work.
 *
 * @example
 * if (error instanceof CremaError && error.code === 'not-found') forget(id);
 */
export class CremaError extends Error {
  override readonly name: string = 'CremaError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  // With several addresses for a name, Node gathers the failures in an error that has no message.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error (`ENOENT`) or of a {@link CremaError}. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** For `catch`: turns an error with one of these codes into `undefined`, and throws any other. */
export function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (codes.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  };
}

/** Runs `action`, and gives whatever it throws a code and a context: `context: cause`. */
export function within<T>(code: ErrorCode, context: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new CremaError(code, `${context}: ${messageOf(cause)}`, { cause });
  }
}
