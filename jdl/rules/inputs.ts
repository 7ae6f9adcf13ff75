import type { Description } from '../description.js';
import { nameIn, uriUnder } from '../remote.js';
import type { InputFile } from '../spec.js';
import { quote } from '../text.js';
import { hasWildcard } from '../wildcard.js';
import { baseName, fileProblem, localPath, schemeOf, uriProblem } from './paths.js';
import { readUri } from './uri.js';

export function readInputs(job: Description): InputFile[] {
  const base = readUri(job, 'InputSandboxBaseURI');
  const inputs: InputFile[] = [];
  const entryByName = new Map<string, string>();
  for (const { value: entry, offset } of job.get('InputSandbox') ?? []) {
    const input = toInput(entry, base);
    const problem = problemOf(input) ?? clash(input, entryByName.get(input.name));
    if (problem) job.refuse('InputSandbox', `entry ${quote(entry)} ${problem}`, offset);
    entryByName.set(input.name, entry);
    inputs.push(input);
  }
  return inputs;
}

function toInput(entry: string, base: string | undefined): InputFile {
  const scheme = schemeOf(entry);
  if (scheme && scheme !== 'file')
    return { entry, name: nameIn(entry), source: 'remote', uri: entry.replace(/\\(?=\?DN=)/i, '') };
  if (base && !scheme && !entry.startsWith('/'))
    return { entry, name: baseName(entry), source: 'remote', uri: uriUnder(base, entry) };
  const path = scheme ? localPath(entry) : entry;
  return { entry, name: baseName(path), source: 'upload', path };
}

function problemOf(input: InputFile): string | undefined {
  if (input.source === 'remote') {
    const pattern = hasWildcard(input.name)
      ? 'is remote, where wildcards cannot work; list each file'
      : undefined;
    return uriProblem(input.uri) ?? fileProblem(input.name) ?? pattern;
  }
  if (hasWildcard(input.path.slice(0, input.path.lastIndexOf('/') + 1))) {
    return 'has a wildcard in a folder name; use * and ? only in the last part';
  }
  return fileProblem(input.path);
}

/** Whether two patterns clash depends on the files that they find. */
function clash({ entry, name }: InputFile, earlier: string | undefined): string | undefined {
  if (earlier === entry) return 'is listed twice; remove one';
  if (earlier === undefined || hasWildcard(name)) return undefined;
  return `has the same base name as ${quote(earlier)}, and all inputs land in one folder; rename one`;
}
