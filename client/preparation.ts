// What must be found on the submitter's machine before a job is submitted.
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CremaError, messageOf } from '../base/errors.js';
import type { Diagnostic } from '../jdl/diagnostic.js';
import { languageOf, loadAndParse } from '../jdl/language.js';
import type { ParsedJdl } from '../jdl/parse.js';
import { inNode } from '../jdl/report.js';
import { decodeJdl, MAX_JDL_BYTES } from '../jdl/source.js';
import { uploadName } from '../jdl/workflow/node-reader.js';
import { parseJobOrWorkflow } from '../jdl/workflow/parse.js';
import { isWorkflow, type ParsedWorkflow } from '../jdl/workflow/workflow.js';
import { findInputs, type LocalInput } from './inputs.js';

interface Prepared {
  readonly inputs: LocalInput[];
  /** Only a workflow has these, if only an empty set. */
  readonly nodeFiles?: Record<string, string>;
  readonly warnings: Diagnostic[];
}

/** In any of the languages. */
export async function parseAny(text: string, file?: string): Promise<ParsedJdl | ParsedWorkflow> {
  return languageOf(text) === 'jdl' ? parseJobOrWorkflow(text, { file }) : loadAndParse(text, { file });
}

/** The text of each `File` of a workflow's nodes, from the first of `folders` that has it. */
export function readNodeFiles(
  { nodeFiles }: ParsedWorkflow,
  folders: readonly string[],
): Record<string, string> {
  const read = (file: string) => {
    const refusal = (why: string) => new CremaError('invalid-input', `File ${JSON.stringify(file)}: ${why}`);
    const places = [...new Set(folders.map((folder) => resolve(folder, file)))];
    for (const path of places) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) continue;
      if (!stats.isFile() || stats.size > MAX_JDL_BYTES)
        throw refusal(`${path} is not a JDL file of at most 1 MiB`);
      return readFileSync(path);
    }
    throw refusal(`there is no ${places.join(', nor ')}`);
  };
  return Object.fromEntries(nodeFiles.map((file) => [file, decodeJdl(read(file), file)]));
}

/** Validates a job and finds its files, so that it is refused before it exists. */
export async function prepare(
  text: string,
  file: string | undefined,
  folders: readonly string[],
): Promise<Prepared> {
  const parsed = await parseAny(text, file);
  if (!isWorkflow(parsed))
    return { inputs: findInputs(parsed.spec.inputs, folders), warnings: parsed.warnings };

  const nodeFiles = readNodeFiles(parsed, folders);
  const [seen, found] = [new Set<string>(), new Map<string, string>()];
  for (const node of parsed.expand(nodeFiles)) {
    const uploads = node?.spec.inputs.filter((input) => input.source === 'upload') ?? [];
    for (const [index, input] of uploads.entries()) {
      if (node?.inputs[index]?.from !== undefined || seen.has(input.path)) continue;
      seen.add(input.path);
      const folder = uploadName(input.path).replace(/[^/]*$/, '');
      try {
        for (const { name, path } of findInputs([input], folders)) found.set(folder + name, path);
      } catch (error) {
        throw node?.name ? new CremaError('invalid-input', inNode(messageOf(error), node.name)) : error;
      }
    }
    // The CE judges the other nodes.
    if (parsed.hasSameInputs) break;
  }
  return {
    inputs: [...found].map(([name, path]) => ({ name, path })),
    nodeFiles,
    warnings: parsed.warnings(),
  };
}
