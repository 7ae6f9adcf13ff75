import { parseClassAd } from './classad/parser.js';
import type { Definition } from './classad/syntax.js';
import { Description } from './description.js';
import type { Diagnostic, Position } from './diagnostic.js';
import { foreignDialect, foreignLanguage } from './foreign.js';
import { Report } from './report.js';
import { compact } from './rules/compact.js';
import { readEnvironment } from './rules/environment.js';
import { readFeatures } from './rules/features.js';
import { readInputs } from './rules/inputs.js';
import { checkJobType } from './rules/job-type.js';
import { readOutputs } from './rules/outputs.js';
import { readPerusal } from './rules/perusal.js';
import { readPrograms } from './rules/programs.js';
import { readResources } from './rules/resources.js';
import { readSource } from './source.js';
import type { JobSpec } from './spec.js';

/**
 * What {@link parseJdl} makes of a JDL that it accepts.
 *
 * @example
 * const { spec, warnings, locate } = parseJdl(text);
 */
export interface ParsedJdl {
  readonly spec: JobSpec;
  /** What was ignored or looks like a mistake, in the order of the file. */
  readonly warnings: Diagnostic[];
  /**
   * Where an attribute's value starts, if the file has the attribute. With `index`, where that character of a string is.
   *
   * @example
   * locate('gpumodel'); // { file: 'disvis.jdl', line: 8, column: 14 }
   */
  readonly locate: (attribute: string, index?: number) => Position | undefined;
}

/**
 * Reads and validates one job, from text or from a file's bytes. It opens no files: `file` is only for
 * messages. Throws a `JdlError` if the JDL is refused, as a compound or scheduled job is.
 *
 * @example
 * const { spec } = parseJdl('[ Executable = "/usr/bin/nvidia-smi"; GPUNumber = 2; ]');
 * spec.resources.gpu; // { count: 2 }
 */
export function parseJdl(source: string | Uint8Array, options: { file?: string } = {}): ParsedJdl {
  return readJob(readFile(source, options.file));
}

/** One file's attributes, not yet evaluated. */
export interface JdlFile {
  readonly definitions: readonly Definition[];
  readonly report: Report;
}

export function readFile(source: string | Uint8Array, file = 'job.jdl'): JdlFile {
  const text = readSource(source, file);
  const report = new Report(file, text);
  return { definitions: readDefinitions(text, report), report };
}

export function readJob({ definitions, report }: JdlFile): ParsedJdl {
  const job = new Description(definitions, report);
  return { spec: toSpec(job), warnings: report.conclude(), locate: locatorOf(job) };
}

export function locatorOf(job: Description): ParsedJdl['locate'] {
  return (attribute, index) => {
    const offset = job.offsetOf(attribute, index);
    return offset === undefined ? undefined : job.report.position(offset);
  };
}

function readDefinitions(text: string, report: Report): Definition[] {
  const definitions = parseClassAd(text, {
    warn: (offset, message) => report.warn(offset, message),
    hint: (offset, message) => report.hint(offset, message),
    fail(offset, message) {
      const language = foreignLanguage(text);
      return language ? report.fail(0, language) : report.fail(offset, message);
    },
  });
  if (definitions.length === 0) {
    report.fail(0, 'this file has no attributes; the least job is [ Executable = "/bin/hostname"; ]');
  }
  const dialect = foreignDialect(definitions);
  return dialect ? report.fail(0, dialect) : definitions;
}

export function toSpec(job: Description): JobSpec {
  checkJobType(job);
  const inputs = readInputs(job);
  return compact({
    name: job.get('JobName'),
    ...readPrograms(job, inputs),
    environment: readEnvironment(job),
    inputs,
    outputs: readOutputs(job),
    resources: readResources(job),
    retries: job.get('RetryCount') || undefined,
    queue: job.get('QueueName'),
    batchSystem: job.get('BatchSystem'),
    virtualOrganisation: job.get('VirtualOrganisation'),
    gridJobId: job.get('edg_jobid'),
    ceRequirements: job.get('CERequirements'),
    perusal: readPerusal(job),
    ...readFeatures(job),
  });
}
