/** A `failure` stops the server or somebody's jobs now. A `warning` may be intended, or will do harm later. */
export type Status = 'ok' | 'warning' | 'failure' | 'skipped';

export interface Finding {
  readonly status: Status;
  readonly message: string;
  readonly remedy?: string;
}

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const warning = (message: string, remedy: string): Finding => ({ status: 'warning', message, remedy });
export const failure = (message: string, remedy: string): Finding => ({ status: 'failure', message, remedy });

/** Ends a check that cannot go on, with the finding that says why. */
export class Halt extends Error {
  constructor(readonly finding: Finding) {
    super(finding.message);
  }
}
