import { baseName, schemeOf } from './rules/paths.js';
import type { JobSpec } from './spec.js';

/** A sandbox URI in its parts. */
interface RemoteUri {
  readonly scheme: string;
  /** From `://` to the end of the host and port. */
  readonly server: string;
  readonly path: string;
  /** From its `?` on. For gsiftp only `?DN=` and the server's subject, whose slashes are not the path's. */
  readonly query: string;
}

/** The gLite guides write `\?DN=`. A `#` is part of a name, except in HTTP, where it starts what is never sent. */
export function splitUri(uri: string): RemoteUri {
  const scheme = schemeOf(uri) ?? '';
  const whole = uri.slice(scheme.length).replace(/\\(?=\?DN=)/i, '');
  const sent = scheme === 'https' || scheme === 'davs' ? whole.replace(/#.*/s, '') : whole;
  const [location = ''] = sent.split(scheme === 'gsiftp' ? /\?DN=/i : '?', 1);
  const [server = ''] = /^:\/\/[^/]*/.exec(location) ?? [];
  return { scheme, server, path: location.slice(server.length), query: sent.slice(location.length) };
}

export function nameIn(uri: string): string {
  return baseName(splitUri(uri).path);
}

/** XRootD takes a path as it is, while the other protocols decode `%20`. */
export function isPercentEncoded({ scheme }: RemoteUri): boolean {
  return !scheme.startsWith('root');
}

/** The URI of a file, given by its plain relative path, under the URI of a folder. */
export function uriUnder(folder: string, file: string): string {
  const base = splitUri(folder);
  const path = isPercentEncoded(base) ? file.split('/').map(encodeURIComponent).join('/') : file;
  return `${base.scheme}${base.server}${base.path.replace(/\/$/, '')}/${path}${base.query}`;
}

/** Without its password and query, which may be secrets. */
export function showUri(uri: string): string {
  const { scheme, server, path } = splitUri(uri);
  return `${scheme}${server.replace(/[^/]*@/, '')}${path}`;
}

/**
 * The first URI that cannot work without a proxy. GridFTP always needs one. Elsewhere a file may be
 * public, but nobody takes uploads from strangers unless the URI itself holds a credential.
 */
export function needOfProxy({ inputs, outputs }: JobSpec): { uri: string; isOutput: boolean } | undefined {
  const transfers = [
    ...inputs.flatMap((input) => (input.source === 'remote' ? { uri: input.uri, isOutput: false } : [])),
    ...outputs.flatMap(({ destination }) =>
      'uri' in destination ? { uri: destination.uri, isOutput: true } : [],
    ),
  ];
  return transfers.find(({ uri, isOutput }) => {
    const { scheme, server, query } = splitUri(uri);
    return scheme === 'gsiftp' || (isOutput && query === '' && !server.includes('@'));
  });
}
