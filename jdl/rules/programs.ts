import type { Description } from '../description.js';
import type { Command, InputFile, JobSpec } from '../spec.js';
import { quote } from '../text.js';
import { matchesWildcard } from '../wildcard.js';
import { baseName, climbProblem, fileProblem, pathParts } from './paths.js';

type Programs = Pick<JobSpec, 'command' | 'prologue' | 'epilogue' | 'stdin' | 'stdout' | 'stderr'>;

/** What the job runs, and its three streams. */
export function readPrograms(job: Description, inputs: readonly InputFile[]): Programs {
  const executable = readPath(job, 'Executable', inputs);
  if (executable === undefined && !job.isBroken('Executable')) {
    job.refuse('Executable', 'is required; name the program, as in Executable = "/bin/hostname";');
  }
  const stdout = readStream(job, 'StdOutput', inputs);
  const stderr = readStream(job, 'StdError', inputs);
  if (stdout && stderr && stdout !== stderr && baseName(stdout) === baseName(stderr)) {
    job.refuse(
      'StdError',
      'has the base name of StdOutput in another folder; rename it, or give both one path',
    );
  }
  return {
    command: toCommand(job, executable ?? '', 'Arguments'),
    prologue: readHook(job, 'Prologue', inputs),
    epilogue: readHook(job, 'Epilogue', inputs),
    stdin: readPath(job, 'StdInput', inputs),
    stdout,
    stderr,
  };
}

function readHook(job: Description, name: 'Prologue' | 'Epilogue', inputs: readonly InputFile[]) {
  const program = readPath(job, name, inputs);
  if (program !== undefined) return toCommand(job, program, `${name}Arguments`);
  if (job.get(`${name}Arguments`) !== undefined && !job.isBroken(name)) {
    job.refuse(`${name}Arguments`, `has no program; add ${name}, or remove the arguments`);
  }
  return undefined;
}

function toCommand(
  job: Description,
  program: string,
  name: `${'' | 'Prologue' | 'Epilogue'}Arguments`,
): Command {
  const text = job.get(name) ?? '';
  const unclosed = unclosedQuote(text);
  if (unclosed)
    job.warn(name, `is read by sh, and has a ${unclosed} that is never closed; close or escape it`);
  return { program, arguments: { kind: 'shell', text } };
}

/** Only a guess, and so a warning: quotes in a comment or in `"$(…)"` follow other rules. */
function unclosedQuote(text: string): string | undefined {
  let open: string | undefined;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === open) open = undefined;
    else if (character === '\\' && open !== "'") index++;
    else if (character === '"' || character === "'") open ??= character;
  }
  return open;
}

function readPath(
  job: Description,
  name: 'Executable' | 'Prologue' | 'Epilogue' | 'StdInput',
  inputs: readonly InputFile[],
): string | undefined {
  const path = job.get(name);
  if (path === undefined) return undefined;
  const problem = patternProblem(path) ?? fileProblem(path) ?? placeProblem(path);
  const hasOptions = name !== 'StdInput' && path.includes(' ');
  const moveOptions = `move its arguments to ${name === 'Executable' ? '' : name}Arguments`;
  if (problem) {
    job.refuse(name, `${quote(path)} ${problem}`);
  } else if (/^[/$]/.test(path)) {
    if (hasOptions)
      job.warn(name, `${quote(path)} is one file name, spaces included; if it is not, ${moveOptions}`);
  } else if (!isInput(path, inputs) && !job.isBroken('InputSandbox')) {
    const remedy = hasOptions ? moveOptions : 'add it there, or give its absolute path on the worker node';
    // The job itself may make its epilogue, and CREAM does not look for either hook.
    const complaint = name === 'Prologue' || name === 'Epilogue' ? 'warn' : 'refuse';
    job[complaint](name, `${quote(path)} is not in InputSandbox; ${remedy}`);
  }
  return path;
}

function readStream(job: Description, name: 'StdOutput' | 'StdError', inputs: readonly InputFile[]) {
  const written = job.get(name);
  if (written === undefined) return undefined;
  const problem = /^[/$]/.test(written)
    ? "is not relative to the job's folder; give a plain name, or leave it out to discard the stream"
    : (patternProblem(written) ?? climbProblem(written) ?? fileProblem(written));
  if (problem) {
    job.refuse(name, `${quote(written)} ${problem}`);
    return undefined;
  }
  // So that two spellings of one file are seen to share it.
  const path = pathParts(written).join('/');
  if (inputs.some((input) => input.name === path)) {
    job.warn(name, `${quote(path)} overwrites the input of that name; choose another name`);
  }
  return path;
}

function isInput(name: string, inputs: readonly InputFile[]): boolean {
  return inputs.some((input) => matchesWildcard(input.name, name));
}

function patternProblem(path: string): string | undefined {
  return /[*?[\]]/.test(path) ? 'cannot hold * ? [ or ]; name one file' : undefined;
}

function placeProblem(path: string): string | undefined {
  if (path.startsWith('$')) {
    return /^\$([a-z_]|\{[a-z_]\w*\})/i.test(path)
      ? undefined
      : 'does not start with a variable; write $NAME/path';
  }
  if (path.startsWith('/') || !path.includes('/')) return undefined;
  return `is a relative path, but inputs land under their base names; write ${quote(baseName(path))}, or an absolute path`;
}
