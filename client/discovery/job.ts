// A job as matchmaking sees it.
import { existsSync } from 'node:fs';
import { CremaError, messageOf } from '../../base/errors.js';
import { parseClassAd } from '../../jdl/classad/parser.js';
import type { Definition } from '../../jdl/classad/syntax.js';
import { formatDiagnostic, type JobSpec, type ParsedJdl } from '../../jdl/index.js';
import { Report } from '../../jdl/report.js';
import { type Term, termsOf } from '../../jdl/requirements.js';
import { readSource } from '../../jdl/source.js';
import { parseJobOrWorkflow } from '../../jdl/workflow/parse.js';
import { isWorkflow, type WorkflowKind } from '../../jdl/workflow/workflow.js';
import { readAttributeCertificates } from '../../security/attribute-certificate.js';
import { readChain } from '../../security/certificate.js';
import { readCredential } from '../../security/credential.js';
import type { DiscoverOptions } from '../discover.js';
import { gridEnvironment } from '../environment.js';

export interface Job {
  readonly spec: JobSpec;
  /** What `spec` is the first job of, if anything. */
  readonly workflow?: WorkflowKind;
  /** Of CERequirements. */
  readonly terms: readonly Term[];
  /** All of its attributes, since Requirements and Rank may refer to any. */
  readonly definitions: readonly Definition[];
  readonly vo?: string;
  /** The proxy was read, and has none. Otherwise a missing VO is merely unknown. */
  readonly hasNoVo?: boolean;
}

/** The parser's warning that a CE ignores them, which would mislead where they chose the CE. */
export const isAboutMatchmaking = (warning: string): boolean =>
  /: (Requirements|Rank) is ignored: /i.test(warning);

export function readJob(jdl: string, options: DiscoverOptions, warn: (message: string) => void): Job {
  const { file = 'job.jdl', proxyFile = gridEnvironment().proxyFile } = options;
  const { spec, warnings, workflow } = jobToMatch(jdl, file);
  for (const warning of warnings.map(formatDiagnostic)) if (!isAboutMatchmaking(warning)) warn(warning);
  const text = readSource(jdl, file);
  return {
    spec: { ...spec, queue: options.queue ?? spec.queue },
    workflow,
    terms: termsOf(spec.ceRequirements),
    definitions: parseClassAd(text, new Report(file, text)),
    ...(existsSync(proxyFile) ? voOf(proxyFile, warn) : { vo: spec.virtualOrganisation }),
  };
}

/** A sweep or a schedule is matched by its first job. */
function jobToMatch(jdl: string, file: string): Pick<ParsedJdl, 'spec' | 'warnings'> & Pick<Job, 'workflow'> {
  const parsed = parseJobOrWorkflow(jdl, { file });
  if (!isWorkflow(parsed)) return parsed;
  const [first] = parsed.kind === 'parametric' || parsed.kind === 'schedule' ? parsed.expand() : [];
  if (first) return { spec: first.spec, warnings: parsed.warnings(), workflow: parsed.kind };
  const remedy = "discover a CE with one node's JDL, and name it with crema submit -r";
  throw new CremaError(
    'invalid-input',
    `${file} is a collection or DAG, whose nodes may need different queues; ${remedy}`,
  );
}

/** As the proxy claims it: checking that is for the CE. */
function voOf(proxyFile: string, warn: (message: string) => void): Pick<Job, 'vo' | 'hasNoVo'> {
  try {
    const vo = readChain(readCredential(proxyFile).chain).flatMap(
      (link) => readAttributeCertificates(link) ?? [],
    )[0]?.vo;
    return { vo, hasNoVo: vo === undefined };
  } catch (error) {
    warn(`queues of every VO are kept, since the proxy cannot be read: ${messageOf(error)}`);
    return {};
  }
}
