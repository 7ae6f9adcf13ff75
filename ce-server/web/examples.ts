import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PACKAGE_DIR } from '../../base/package.js';
import { parseJobOrWorkflow } from '../../jdl/workflow/parse.js';
import { isWorkflow } from '../../jdl/workflow/workflow.js';
import { matchesWildcard } from '../../jdl/wildcard.js';
import { uploadsOf } from '../jobs/admission.js';
import type { Example } from '../rest/draft-schemas.js';

const FOLDER = join(PACKAGE_DIR, 'examples');
let known: Example[] | undefined;

/** The jobs that come with Crema, read at first use. */
export const listExamples = (): Example[] =>
  (known ??= readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.jdl'))
    .sort()
    .map(readExample));

function readExample(name: string): Example {
  const jdl = readFileSync(join(FOLDER, name), 'utf8');
  const [comment = ''] = /^(?:(?:#|\/\/).*\n)+/.exec(jdl) ?? [];
  const folder = join(FOLDER, dirname(name));
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  const wanted = filesOf(jdl, read);
  return {
    name,
    summary: comment
      .replace(/^(#|\/\/)/gm, '')
      .replace(/\s+/g, ' ')
      .trim(),
    jdl,
    files: readdirSync(folder)
      .filter((file) => wanted.some((pattern) => matchesWildcard(pattern, file)))
      .map((file) => ({ name: file, text: read(file) })),
  };
}

/** Names or patterns. */
function filesOf(jdl: string, read: (file: string) => string): string[] {
  const parsed = parseJobOrWorkflow(jdl);
  if (!isWorkflow(parsed)) return uploadsOf(parsed.spec);
  const nodeFiles = Object.fromEntries(parsed.nodeFiles.map((file) => [file, read(file)]));
  const inputs = [...parsed.expand(nodeFiles)].flatMap((node) => node?.inputs ?? []);
  return [...parsed.nodeFiles, ...inputs.filter(({ from }) => from === undefined).map(({ path }) => path)];
}
