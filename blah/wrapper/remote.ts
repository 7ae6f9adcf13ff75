// Remote files, as the words that the functions of remote.sh take.
import { hexEscaped } from '../../base/text.js';
import { isPercentEncoded, showUri, splitUri } from '../../jdl/remote.js';
import type { Launch } from '../launch.js';

/** What is encoded already stays so. GridFTP's client refuses some characters that HTTP allows, and expands `*`. */
const UNSAFE = {
  gsiftp: /%(?![\da-f]{2})|[^\w%/.~-]/giu,
  http: /%(?![\da-f]{2})|[^\w%/.~!$&'()*+,;=:@?-]/giu,
};

const encode = (text: string, unsafe: RegExp): string =>
  text.replace(unsafe, (found) => hexEscaped(found, '%'));

/** URL, QUERY and SHOWN. A folder's URL ends in `/`. */
function wordsOf(uri: string, isFolder: boolean): string[] {
  const parts = splitUri(uri);
  const { scheme, server, path, query } = parts;
  const end = (text: string) => (isFolder && !text.endsWith('/') ? `${text}/` : text);
  const [sentPath, sentQuery] = !isPercentEncoded(parts)
    ? [path, query]
    : scheme === 'gsiftp'
      ? [encode(path, UNSAFE.gsiftp), query.slice('?DN='.length)]
      : [encode(path, UNSAFE.http), encode(query, UNSAFE.http)];
  return [end(`${scheme}${encode(server, /["\\]/g)}${sentPath}`), sentQuery, end(showUri(uri))];
}

/** The arguments of each `crema_fetch`, and of each `crema_deliver`. */
export type RemoteFiles = Readonly<Record<'fetches' | 'deliveries', readonly string[][]>>;

/** Nothing for a job that has none. */
export function remoteFilesOf({ job }: Launch): RemoteFiles | undefined {
  const fetches = (job.inputs ?? []).flatMap((input) =>
    input.source === 'remote' ? [[input.name, ...wordsOf(input.uri, false)]] : [],
  );
  const deliveries = job.outputs.flatMap(({ path, destination, sentAfter = ['success', 'failure'] }) =>
    'uri' in destination
      ? [[path, ...wordsOf(destination.uri, destination.kind === 'remote-folder'), sentAfter.join(' ')]]
      : [],
  );
  return fetches.length + deliveries.length > 0 ? { fetches, deliveries } : undefined;
}
