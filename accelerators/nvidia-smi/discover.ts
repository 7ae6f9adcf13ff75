import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quoted } from './csv.js';
import { type LocalGpu, parseQueryGpu } from './query-gpu.js';

const FIELDS = ['uuid', 'name', 'memory.total', 'clocks.max.sm'];
/** Oldest first. One field that a driver does not know fails the whole query. */
const NEWER_FIELDS = ['mig.mode.current', 'compute_cap'];
/** nvidia-smi's exit status for "a supplied argument or flag is invalid". */
const INVALID_ARGUMENT = 2;

type Outcome = { readonly output: string } | { readonly failure: string; readonly isRefusal?: boolean };

/**
 * The whole NVIDIA cards of this machine. Having no nvidia-smi is normal, and no problem.
 * The time-out is long because, without persistence mode, each call first wakes every card.
 */
export async function discoverGpus(timeoutMs = 30_000): Promise<{ gpus: LocalGpu[]; problem?: string }> {
  if (!isOnPath('nvidia-smi')) return { gpus: [] };

  const outcome = await queryWhatTheDriverKnows(NEWER_FIELDS, timeoutMs);
  if ('failure' in outcome) return { gpus: [], problem: `nvidia-smi ${outcome.failure}` };
  const { gpus, problems } = parseQueryGpu(outcome.output);
  return problems.length > 0 ? { gpus, problem: problems.join('; ') } : { gpus };
}

/** Trying to run it cannot tell: a folder on PATH that we may not read turns "not found" into EACCES. */
function isOnPath(command: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, command)));
}

async function queryWhatTheDriverKnows(newer: readonly string[], timeoutMs: number): Promise<Outcome> {
  const outcome = await query([...FIELDS, ...newer], timeoutMs);
  const askForLess = 'failure' in outcome && outcome.isRefusal && newer.length > 0;
  return askForLess ? queryWhatTheDriverKnows(newer.slice(0, -1), timeoutMs) : outcome;
}

function query(fields: readonly string[], timeoutMs: number): Promise<Outcome> {
  return new Promise((resolve) => {
    const args = [`--query-gpu=${fields.join(',')}`, '--format=csv'];
    const child = execFile('nvidia-smi', args, (error, stdout, stderr) => {
      clearTimeout(timer);
      if (!error) {
        resolve({ output: stdout });
        return;
      }
      const said = `${stdout} ${stderr}`.replace(/\s+/g, ' ').trim();
      const status =
        typeof error.code === 'number' ? `exit status ${error.code}` : (error.code ?? error.signal);
      resolve({
        failure: `failed (${status ?? 'unknown cause'})${said && `: ${quoted(said, 300)}`}`,
        isRefusal: error.code === INVALID_ARGUMENT || said.includes('not a valid field'),
      });
    });
    // execFile's own time-out waits for the exit, and a process stuck in the driver survives even SIGKILL.
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      child.stdout?.destroy();
      child.stderr?.destroy();
      child.unref();
      resolve({ failure: `did not answer within ${timeoutMs / 1000} s; check the driver` });
    }, timeoutMs);
  });
}
