import { useEffect, useState } from 'preact/hooks';
import type { Verdict } from '../../ce-server/rest/schemas.js';
import { send } from '../api/request.js';
import { useLoaded } from '../api/use-resource.js';
import { type Draft, FILE } from './draft.js';
import { readJdl } from './files.js';
import { type Input, inputsOf } from './inputs.js';

const TYPING_MS = 350;

export interface Checked {
  readonly draft: Draft;
  readonly verdict: Verdict;
  /** The files that a workflow's nodes are described in, and their texts. */
  readonly descriptions: readonly Input[];
  readonly nodeFiles?: Record<string, string>;
  readonly inputs: readonly Input[];
}

/** Asks the CE, and once more if a workflow's nodes are in files. */
export async function check(draft: Draft, script = false, signal?: AbortSignal): Promise<Checked> {
  const ask = (nodeFiles?: Checked['nodeFiles']) =>
    send<Verdict>('POST', '/jobs/check', { body: { jdl: draft.jdl, file: FILE, script, nodeFiles }, signal });
  let verdict = await ask();
  const descriptions = inputsOf(verdict.nodeFiles, draft.files);
  let nodeFiles: Checked['nodeFiles'];
  for (const { wanted, uploads } of descriptions)
    if (uploads[0]) nodeFiles = { ...nodeFiles, [wanted]: await readJdl(uploads[0].file) };
  if (nodeFiles) verdict = await ask(nodeFiles);
  return { draft, verdict, descriptions, nodeFiles, inputs: inputsOf(verdict.uploads, draft.files) };
}

/** Checks a draft whenever its writer pauses. */
export function useCheck(draft: Draft, script: boolean) {
  const [settled, setSettled] = useState({ draft, round: 0 });
  useEffect(() => {
    if (draft === settled.draft) return undefined;
    const timer = setTimeout(() => setSettled({ draft, round: settled.round + 1 }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return useLoaded(`${settled.round} ${String(script)}`, (signal) => check(settled.draft, script, signal));
}
