// The public entry `crema/jdl`. Each export is described, with an example, where it is defined.
export { type Diagnostic, formatDiagnostic, JdlError, type Position } from './diagnostic.js';
export { type ParsedJdl, parseJdl } from './parse.js';
export type { JobSpec } from './spec.js';
