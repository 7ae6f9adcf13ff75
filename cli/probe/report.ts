// What a Nagios plugin says: one line, and an exit code.
import { printable } from '../terminal.js';

/** Each one's place is its exit code. */
const STATES = ['OK', 'WARNING', 'CRITICAL', 'UNKNOWN'] as const;
type State = (typeof STATES)[number];

/** NRPE passes on a kilobyte, and the performance data comes last. */
const MAX_TEXT_LENGTH = 700;

export interface Verdict {
  readonly state: State;
  readonly text: string;
}

export interface Measure {
  readonly label: string;
  readonly seconds: number;
  readonly warning?: number;
  readonly critical?: number;
}

/** Prints the worst verdicts first, and sets the exit code by them. */
export function report(verdicts: readonly Verdict[], measures: readonly Measure[] = []): void {
  const worstFirst = (['CRITICAL', 'UNKNOWN', 'WARNING', 'OK'] as const).flatMap((each) =>
    verdicts.filter(({ state }) => state === each),
  );
  const state = worstFirst[0]?.state ?? 'UNKNOWN';
  // A bar would begin the performance data.
  const words = worstFirst
    .map(({ text }) => text.trim().replace(/\s+/g, ' ').replaceAll('|', '/'))
    .join('. ');
  const text = words.length > MAX_TEXT_LENGTH ? `${words.slice(0, MAX_TEXT_LENGTH)}...` : words;
  const data = measures.map(
    ({ label, seconds, warning = '', critical = '' }) =>
      `${label}=${seconds.toFixed(3)}s;${warning};${critical};0`,
  );
  process.stdout.write(
    `CREMA ${state} - ${printable(text)}${data.length > 0 ? ` | ${data.join(' ')}` : ''}\n`,
  );
  process.exitCode = STATES.indexOf(state);
}
