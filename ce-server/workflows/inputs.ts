// A workflow's inputs are uploaded once, to its parent. A node gets links to them, and to other nodes' outputs.
import { join } from 'node:path';
import { CremaError } from '../../base/errors.js';
import { baseName } from '../../jdl/rules/paths.js';
import { quote } from '../../jdl/text.js';
import { hasWildcard, matchesWildcard } from '../../jdl/wildcard.js';
import type { NodeInput } from '../../jdl/workflow/workflow.js';
import { attemptPath, type Folders, INPUTS, MAX_INPUT_FILES } from '../jobs/folders.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';

export const MAX_SHARED_FILES = 20_000;

interface Parts {
  readonly store: Store;
  readonly folders: Folders;
}

/** With its last slash, if any. */
const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

const matches = (pattern: string, path: string): boolean =>
  pattern === path ||
  (folderOf(pattern) === folderOf(path) && matchesWildcard(baseName(pattern), baseName(path)));

function uploadsFor(store: Store, parent: Job, pattern: string): [path: string, size: number][] {
  const base = baseName(pattern);
  const prefix = folderOf(pattern) + (hasWildcard(base) ? base.replace(/[*?].*/s, '') : base);
  return [...store.jobs.uploadsUnder(parent, prefix)].filter(([path]) => matches(pattern, path));
}

export function missingUploads(store: Store, parent: Job): string[] {
  const patterns = store.workflows.wantedPatterns(parent);
  return [
    ...store.workflows.notUploaded(parent),
    ...patterns.filter((each) => uploadsFor(store, parent, each).length === 0),
  ];
}

/** Refuses an upload that no node asks for, and any to a node itself. */
export function checkWanted({ jobs, workflows }: Store, job: Job, name: string): void {
  const parent = jobs.parentOf(job);
  if (parent)
    throw new CremaError('conflict', `job ${job.id} is a node; its files are uploaded to ${parent.id}`);
  if (
    workflows.wants(job, name) ||
    workflows.wantedPatterns(job, folderOf(name)).some((each) => matches(each, name))
  )
    return;
  const remedy = 'upload it under a name that the answer to the submission lists';
  throw new CremaError('invalid-input', `${quote(name)} is in no node's InputSandbox; ${remedy}`);
}

/** Fills a node's input folder, which is then like any job's. */
export async function borrowInputs(parts: Parts, job: Job, inputs: readonly NodeInput[]): Promise<void> {
  const { store, folders } = parts;
  const parent = store.jobs.parentOf(job);
  if (!parent) return;
  const found = new Map<string, { from: Job; path: string; size: number }>();
  for (const input of inputs) {
    const { from, folder, files } = await sourceOf(parts, parent, input);
    for (const [path, size] of files) {
      const [name, file] = [baseName(path), { from, path: join(folder, path), size }];
      const other = found.get(name);
      if (other && (other.from.seq !== from.seq || other.path !== file.path))
        throw new CremaError(
          'invalid-input',
          `two inputs are called ${quote(name)}, and all land in one folder; rename one`,
        );
      found.set(name, file);
    }
  }
  if (found.size > MAX_INPUT_FILES)
    throw new CremaError(
      'too-large',
      `an input sandbox may have ${MAX_INPUT_FILES} files; pack them with tar`,
    );
  await folders.makeInputs(job);
  for (const [name, { from, path }] of found) await folders.linkInput(job, name, from, path);
  await store.db.write(() => found.forEach(({ size }, name) => store.jobs.addUpload(job, name, size)));
}

async function sourceOf({ store, folders }: Parts, parent: Job, { from, path }: NodeInput) {
  if (from === undefined) {
    const files = uploadsFor(store, parent, path);
    if (files.length > 0) return { from: parent, folder: INPUTS, files };
    // A restore starts the jobs that were still waiting for their files.
    throw new CremaError(
      'not-found',
      `${quote(path)} is not among the uploads of ${parent.id}; submit it again`,
    );
  }
  const producer = store.jobs.bySeq(store.nodes.byName(parent, from)?.job ?? 0);
  const folder = attemptPath((producer && store.attempts.latestOf(producer)) ?? { number: 1 }, 'output');
  const left = producer ? await folders.list(producer, folder) : [];
  const files = left.filter(({ name }) => matches(path, name)).map(({ name, size }) => [name, size] as const);
  if (producer && files.length > 0) return { from: producer, folder, files };
  throw new CremaError('not-found', `node ${from} left no output ${quote(path)}, which this node needs`);
}
