// Unlike JDL's, ARC's files keep their paths within the job's folder.
import { compact } from '../rules/compact.js';
import {
  climbProblem,
  fileProblem,
  localPath,
  MAX_PATH_PARTS,
  pathParts,
  schemeOf,
  uriProblem,
} from '../rules/paths.js';
import { showUri } from '../remote.js';
import type { InputFile, OutputFile } from '../spec.js';
import { quote, utf8Length } from '../text.js';
import { hasWildcard } from '../wildcard.js';
import type { Draft, File, Given } from './draft.js';
import { NOT_DONE } from './reasons.js';
import { READERS } from './values.js';

const MAX_PATH_BYTES = 1024;

/** To ARC, `/a`, `./a` and `a` are one file of the job's folder, and `/` is that folder. */
export const plainPath = (path: string): string => pathParts(path).join('/');

/** A path in the job's folder; nothing if it is refused. `problemOf` words its problem to follow the path. */
export function pathOf(
  draft: Draft,
  given: Given,
  problemOf: (path: string) => string | undefined,
): string | undefined {
  if (!draft.read(given, READERS.path)) return undefined;
  const path = plainPath(given.value);
  const isLong = utf8Length(path) > MAX_PATH_BYTES || path.split('/').length > MAX_PATH_PARTS;
  const problem = isLong
    ? `has over ${MAX_PATH_BYTES} bytes or ${MAX_PATH_PARTS} parts; shorten it`
    : (climbProblem(path) ?? problemOf(path));
  if (problem) draft.refuse(given, `${quote(given.value)} ${problem}`);
  return problem ? undefined : path;
}

/** Nothing for a path on the client. */
function uriOf(draft: Draft, { other }: File): string | undefined {
  if (!other || !draft.read(other, READERS.path) || (schemeOf(other.value) ?? 'file') === 'file')
    return undefined;
  // ARC writes options after the host: gsiftp://host;threads=2/path.
  const uri = other.value.replace(/^(\w+:\/\/[^/;]*);([^/]*)/, (_, server: string, options: string) => {
    draft.warn(other, `option ${quote(options)} is ignored: ${NOT_DONE.transfer.ignored}`);
    return server;
  });
  const problem = uriProblem(uri);
  if (problem) draft.refuse(other, `${quote(showUri(uri))} ${problem}`);
  return uri;
}

const foldersOf = (path: string) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));

export function inputsOf(draft: Draft): InputFile[] {
  const inputs = new Map<string, InputFile>();
  const folders = new Set<string>();
  const executables = new Set(draft.executables.map(({ value }) => plainPath(value)));
  for (const file of draft.lists.inputs) {
    const { value: entry } = file.name;
    const name = pathOf(draft, file.name, (path) => {
      if (hasWildcard(path)) return 'has a wildcard; list each file';
      if (inputs.has(path)) return 'is listed twice; remove one';
      if (folders.has(path) || foldersOf(path).some((folder) => inputs.has(folder)))
        return 'and another input need one name for a file and for a folder; rename one';
      return fileProblem(entry);
    });
    const uri = uriOf(draft, file);
    if (name === undefined) continue;
    const path = file.other ? localPath(file.other.value) : entry;
    const source =
      uri === undefined ? ({ source: 'upload', path } as const) : ({ source: 'remote', uri } as const);
    inputs.set(name, compact({ entry, name, isExecutable: executables.has(name) || undefined, ...source }));
    for (const folder of foldersOf(name)) folders.add(folder);
  }
  for (const given of draft.executables) {
    if (!inputs.has(plainPath(given.value)))
      draft.warn(given, `${quote(given.value)} is not an input, and so is ignored`);
  }
  return [...inputs.values()];
}

/** @param streams Are kept even if the job does not list them. */
export function outputsOf(draft: Draft, streams: readonly (string | undefined)[]): OutputFile[] {
  const logFolder = plainPath(draft.get('logFolder') ?? '');
  const kept = new Set(streams.filter((path) => path !== undefined));
  const sent: OutputFile[] = [];
  for (const file of draft.lists.outputs) {
    const uri = uriOf(draft, file);
    const path = pathOf(draft, file.name, (plain) => {
      if (file.name.value.startsWith('@'))
        return 'is a list that the job writes, which is not supported; name the files, or a folder of them';
      if (hasWildcard(plain)) return 'has a wildcard; name the files, or a folder of them';
      if (uri !== undefined) return fileProblem(file.name.value);
      return plain === '' ? undefined : fileProblem(plain);
    });
    if (path === undefined) continue;
    if (uri !== undefined)
      sent.push({
        path,
        sentAfter: file.sentAfter ?? ['success'],
        destination: { kind: uri.endsWith('/') ? 'remote-folder' : 'remote-file', uri },
      });
    // arcsub lists the log folder, which the CE writes and not the job.
    else if (path === '' || path !== logFolder) kept.add(path || '.');
    if (uri === undefined && file.other)
      draft.warn(file.other, `${quote(file.other.value)} is not a URL, so the file is kept on the CE`);
  }
  return [...[...kept].map((path): OutputFile => ({ path, destination: { kind: 'ce-tree' } })), ...sent];
}
