import { CremaError, type ErrorCode } from '../../base/errors.js';
import { inOwnTurn } from '../../base/turns.js';
import { formatDiagnostic, type ParsedJdl } from '../../jdl/index.js';
import { isWorkflow, type ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { Config } from '../config/schema.js';
import { type Caller, unmapped } from '../gate.js';
import { type PlacedJob, scriptOf, type ScriptParts } from '../preview.js';
import type { Diagnostic, Verdict } from '../rest/draft-schemas.js';
import type { Description } from '../store/jobs.js';
import { gpusHeld } from '../store/load.js';
import type { WorkflowService } from '../workflows/service.js';
import { requireRight } from './access.js';
import { uploadsOf } from './admission.js';
import { madeBy, parseSubmission, placeSubmission, type RegistrarParts } from './registrar.js';
import type { Submission } from './submission.js';

interface Draft extends Omit<Submission, 'autoStart'> {
  readonly script: boolean;
  /** Of a workflow, whose script is wanted. */
  readonly node?: string;
}

type Parts = RegistrarParts & ScriptParts & { readonly workflows: Pick<WorkflowService, 'rehearse'> };

interface Rehearsal {
  readonly job: PlacedJob;
  readonly uploads: string[];
  readonly warnings: readonly string[];
}

/** These say nothing of the job. */
const OF_THE_CE: readonly ErrorCode[] = ['unavailable', 'internal', 'invalid-config'];

/** Judges a job as its submission would, and stores nothing. */
export class DraftService {
  constructor(
    private readonly parts: Parts,
    private readonly config: Config,
  ) {}

  async check(caller: Caller, given: Draft): Promise<Verdict> {
    requireRight(caller, 'read', 'create');
    const draft = { ...given, file: given.file ?? 'job.jdl', mayBeWorkflow: true };
    const files = [draft.file, ...Object.keys(draft.nodeFiles ?? {})];
    const verdict: Verdict = {
      isValid: false,
      diagnostics: [],
      kind: null,
      nodeCount: null,
      nodeFiles: [],
      queue: null,
      uploads: [],
      script: null,
    };
    const note = (severity: Diagnostic['severity'], lines: readonly string[]) =>
      verdict.diagnostics.push(...lines.map((line) => ({ severity, ...located(line, files) })));

    try {
      const parsed = await inOwnTurn(() => parseSubmission(draft));
      if (isWorkflow(parsed))
        Object.assign(verdict, { kind: parsed.kind, nodeCount: parsed.size, nodeFiles: parsed.nodeFiles });
      const { job, uploads, warnings } = isWorkflow(parsed)
        ? await this.#rehearseWorkflow(caller, parsed, draft)
        : this.#rehearse(caller, parsed, draft, (early) => note('warning', early));
      Object.assign(verdict, { queue: job.queue, uploads });
      note('warning', warnings);
      const { identity, account } = caller;
      if (account === undefined) throw unmapped(identity);
      const user = { account, dn: identity.dn, vo: identity.vo, fqan: identity.fqans[0] };
      if (draft.script) verdict.script = await scriptOf(this.parts, this.config, job, user);
      verdict.isValid = true;
    } catch (error) {
      if (!(error instanceof CremaError) || OF_THE_CE.includes(error.code)) throw error;
      note('error', error.message.split('\n'));
    }
    return verdict;
  }

  /** The parser's warnings are told first, since a misspelt attribute may be why the site refuses the job. */
  #rehearse(caller: Caller, parsed: ParsedJdl, draft: Draft, warn: (lines: string[]) => void): Rehearsal {
    warn(parsed.warnings.map(formatDiagnostic));
    const { warnings, ...job } = placeSubmission(this.parts, caller, parsed, draft);
    this.parts.limits.requirePossible(caller.identity.dn, gpusHeld(job.resources));
    return { job, uploads: uploadsOf(job.spec), warnings };
  }

  async #rehearseWorkflow(caller: Caller, parsed: ParsedWorkflow, draft: Draft): Promise<Rehearsal> {
    const { nodes, uploads, warnings } = await this.parts.workflows.rehearse(
      caller.identity,
      parsed,
      madeBy(caller, draft),
    );
    const wanted = draft.node?.toLowerCase();
    const node = nodes.find(({ name }) => wanted === undefined || name.toLowerCase() === wanted);
    if (!node) throw new CremaError('invalid-input', `the job has no node ${draft.node ?? ''}`);
    const { spec, resources } = JSON.parse(node.json) as Description;
    return { job: { spec, resources, queue: node.queue }, uploads: [...uploads], warnings: [...warnings] };
  }
}

/** Undoes `formatDiagnostic`: that line is the one form which the parser's, the site's and a node's messages share. */
function located(text: string, files: readonly string[]): Omit<Diagnostic, 'severity'> {
  for (const file of files) {
    const [, line, column, message] =
      (text.startsWith(file) && /^:(\d+):(\d+): (.*)/s.exec(text.slice(file.length))) || [];
    if (message !== undefined) return { file, line: Number(line), column: Number(column), message };
  }
  return { file: null, line: null, column: null, message: text };
}
