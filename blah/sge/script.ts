import type { Catalogue } from '../../accelerators/catalogue.js';
import { CremaError } from '../../base/errors.js';
import { plainFor } from '../directives.js';
import type { Launch } from '../launch.js';
import { Misfit } from '../placement/offer.js';
import { claimsFor } from '../wrapper/claims.js';
import { ATTEMPT_FILES } from '../wrapper/files.js';
import { wrapperScript } from '../wrapper/script.js';
import { readShell } from '../wrapper/text.js';
import type { Cell } from './cell.js';
import type { SgeOptions } from './options.js';
import { type Request, requestFor } from './request.js';

const PRELUDE = readShell(new URL('prelude.sh', import.meta.url));

/** Grid Engine splits directives at blanks and ends them at `#`; the others mark hosts, lists, variables or patterns. */
function literal(value: string): string {
  const text = plainFor('Grid Engine', /["'\\#:,$*?[\]|&!()=]/, value);
  return text.includes(' ') ? `"${text}"` : text;
}

function directivesFor(
  { tag, queue, folder, site, staging }: Launch,
  request: Request,
  cell?: Cell,
): string[] {
  const { environment, complexes } = request;
  const own = [
    // A site's `-soft` would hold for all that follows it.
    '-hard',
    `-N ${literal(tag)}`,
    queue !== undefined && `-q ${literal(queue)}`,
    site?.project !== undefined && `-P ${literal(site.project)}`,
    environment && `-pe ${literal(environment.name)} ${environment.slots}`,
    ...[...complexes].map(([name, value]) => `-l ${name}=${literal(value)}`),
    // Queues ignore `#!` by default.
    '-S /bin/sh',
    '-wd /tmp',
    '-j y',
    `-o ${staging ? '/dev/null' : literal(`${folder}/${ATTEMPT_FILES.batch}`)}`,
    '-r n',
    '-notify',
  ].flatMap((option) => (option ? `#$ ${option}` : []));
  // `-w e` refuses a job that no queue could ever run. It looks at no load report, and so refuses all that need one.
  const canVerify = ![...complexes.keys()].some((name) => cell?.measured.has(name));
  // Of two directives for one option or complex, the later counts.
  return [...(canVerify ? ['#$ -w e'] : []), ...(site?.directives ?? []), ...own];
}

export function scriptFor(launch: Launch, options: SgeOptions, catalogue: Catalogue, cell?: Cell): string {
  const request = requestFor(launch.resources, launch.queue ?? '', options, cell);
  if (request instanceof Misfit)
    throw new CremaError(
      'unsatisfiable',
      `${request.attribute} ${request.asked} is not offered; the queue ${request.has}`,
    );
  const model = launch.resources.gpu?.model ?? catalogue.describe('GPU', request.batchName);
  return wrapperScript(launch, {
    directives: directivesFor(launch, request, cell),
    batchId: '$JOB_ID',
    signalsAll: false,
    // With -notify, USR2 comes before KILL and USR1 before STOP.
    endSignals: ['USR2'],
    ignoredSignals: ['USR1'],
    prelude: `${claimsFor(launch.resources, model, options.claimDir)}\n${PRELUDE}`,
  });
}
