import { readAdl, splitAdl } from './arc/adl.js';
import { Draft } from './arc/draft.js';
import { toSpec } from './arc/to-spec.js';
import { readXrsl, splitXrsl } from './arc/xrsl.js';
import { type Language, languageOf } from './language.js';
import { type ParsedJdl, parseJdl } from './parse.js';
import { Report } from './report.js';
import { readSource } from './source.js';

const ARC = {
  adl: { read: readAdl, split: splitAdl },
  xrsl: { read: readXrsl, split: splitXrsl },
};
const MAX_JOBS = 1000;

export interface ParsedDescription extends ParsedJdl {
  /** ADL and xRSL name the job's delegation themselves. */
  readonly delegationId?: string;
}

/**
 * As {@link parseJdl}, for one job in JDL, ADL or xRSL. In every language, `locate` takes the names of JDL.
 *
 * @example
 * parseDescription('&(executable="/bin/hostname")(runtimeenvironment="ENV/GPU" "2")').spec.resources.gpu; // { count: 2 }
 */
export function parseDescription(
  source: string,
  { file, language = languageOf(source) }: { file?: string; language?: Language } = {},
): ParsedDescription & { readonly language: Language } {
  if (language === 'jdl') return Object.assign(parseJdl(source, { file }), { language });
  const report = reportOn(source, file ?? `job.${language}`);
  const draft = new Draft(report);
  ARC[language].read(draft);
  return {
    language,
    spec: toSpec(draft),
    delegationId: draft.get('delegationId'),
    warnings: report.conclude(),
    locate(attribute, index) {
      const offset = draft.offsetOf(attribute, index);
      return offset === undefined ? undefined : report.position(offset);
    },
  };
}

/**
 * Each job of ADL's `<ActivityDescriptions>` or of xRSL's `+(&…)(&…)`, as a text of its own. Any other text is one job.
 *
 * @example
 * await splitDescriptions('+(&(executable=a))(&(executable=b))'); // ['&(executable=a)', '&(executable=b)']
 */
export async function splitDescriptions(body: string): Promise<string[]> {
  const language = languageOf(body);
  if (language === 'jdl') return [body];
  const report = reportOn(body, `jobs.${language}`);
  const jobs = (await ARC[language].split(report)) ?? [body];
  if (jobs.length === 0) report.fail(0, 'this list has no job; add one');
  if (jobs.length > MAX_JOBS)
    report.fail(0, `this list has over ${MAX_JOBS} jobs; send them in several requests`);
  return jobs;
}

const reportOn = (source: string, file: string): Report => new Report(file, readSource(source, file));
