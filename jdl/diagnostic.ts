import { CremaError } from '../base/errors.js';

/**
 * A place in a JDL file. Lines and columns start at 1, and a column counts characters.
 *
 * @example
 * parseJdl(text, { file: 'dock.jdl' }).locate('GPUNumber'); // { file: 'dock.jdl', line: 4, column: 13 }
 */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/**
 * An error or a warning. Its message is one line, which says what is wrong and what would work.
 *
 * @example
 * for (const { line, message } of parseJdl(text).warnings) console.error(line, message);
 */
export interface Diagnostic extends Position {
  readonly message: string;
}

/**
 * A diagnostic in the form that editors can jump to.
 *
 * @example
 * formatDiagnostic(warning); // 'job.jdl:2:1: GPUNumbr is not an attribute and is ignored; did you mean GPUNumber?'
 */
export function formatDiagnostic({ file, line, column, message }: Diagnostic): string {
  return `${file}:${line}:${column}: ${message}`;
}

/**
 * A refused JDL. Its message has one line for each diagnostic.
 *
 * @example
 * if (error instanceof JdlError) for (const { line, message } of error.diagnostics) mark(line, message);
 */
export class JdlError extends CremaError {
  override readonly name: string = 'JdlError';

  constructor(
    code: 'invalid-jdl' | 'too-large',
    readonly diagnostics: readonly Diagnostic[],
  ) {
    super(code, diagnostics.map(formatDiagnostic).join('\n'));
  }
}
