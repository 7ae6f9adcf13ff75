// What the test job's end and output say of the site.
import { failure, type Finding, ok, warning } from './finding.js';
import { isOver, type Outcome } from './follow.js';
import { type Probed, readProbe } from './node-script.js';

interface Circumstances {
  readonly account: string;
  readonly queue: string;
  readonly hasGpu: boolean;
  readonly sandboxDir: string;
  readonly ceUrl: string;
  /** Where doctor took the job's files, if the nodes do not see `sandboxDir`. */
  readonly stagingUrl?: string;
}

function withoutResult(
  { batchId, last }: Outcome,
  { account, sandboxDir, ceUrl, stagingUrl }: Circumstances,
) {
  const said = last?.reason === undefined ? '' : ` (${last.reason})`;
  const port = stagingUrl === ceUrl ? '' : "; beside a running server, that is a port of doctor's own";
  const need =
    stagingUrl === undefined
      ? `worker nodes must know ${account} and see ${sandboxDir}; if they share no folder, set lrms.sharedFileSystem to false`
      : `worker nodes must know ${account} and reach ${stagingUrl} with curl${port}`;
  if (isOver(last)) return failure(`job ${batchId} ended without leaving a result${said}`, need);
  return failure(
    `job ${batchId} was still ${last?.state ?? ''}${said}, and has been cancelled`,
    last?.state === 'queued' ? 'give it more time with --timeout, or another queue with --queue' : need,
  );
}

export function judgeGpu({ node = 'the node', devices, cards, driver }: Probed): Finding {
  if (driver !== undefined)
    return failure(`nvidia-smi fails on ${node}: ${driver}`, "mend the node's driver");
  const seen = cards === undefined ? `${node} has no nvidia-smi` : `nvidia-smi lists ${cards}`;
  if (devices !== undefined) return ok(`it was given GPU ${devices}, and ${seen}`);
  // Where cgroups hide the other cards, no variable is needed.
  if (cards === '1') return ok('it sees one GPU');
  return warning(
    `it asked for one GPU, but CUDA_VISIBLE_DEVICES names none, and ${seen}`,
    'have the batch system assign devices, or jobs will run on the same one',
  );
}

export function* judge(outcome: Outcome, output: string, circumstances: Circumstances): Generator<Finding> {
  const { batchId, result } = outcome;
  const { account, queue, hasGpu, sandboxDir, ceUrl, stagingUrl } = circumstances;
  if (!result) {
    yield withoutResult(outcome, circumstances);
    return;
  }
  if (result.outcome !== 'ran' || result.exitCode !== 0) {
    yield failure(
      `job ${batchId} started, and did not finish: ${result.reason ?? `${result.outcome}, with exit code ${result.exitCode ?? 'none'}`}`,
      "remove that cause; it will meet users' jobs too",
    );
    return;
  }

  const probed = readProbe(output);
  const { node = 'the node', ce = 'the job did not say' } = probed;
  yield ok(`job ${batchId} ran as ${account} in queue ${queue}, on ${node}`);
  yield ok(
    stagingUrl === undefined ? `${node} sees ${sandboxDir}` : `${node} returned its output over HTTPS`,
  );
  if (hasGpu) yield judgeGpu(probed);

  const remedy = 'install curl there, open the port to it, and see that site.hostname leads to this CE';
  const unreached = `${node} does not reach the CE at ${ceUrl}: ${ce}`;
  if (ce === 'reached') yield ok(`${node} reaches the CE at ${ceUrl}`);
  else if (stagingUrl !== undefined) yield failure(unreached, remedy);
  else
    yield warning(`${unreached}\nJobs run all the same, but the CE hears of them only when it polls`, remedy);
}
