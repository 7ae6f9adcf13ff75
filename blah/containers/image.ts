// Names of container images, and a site's patterns for them. Both are brought to one spelling before they are compared.
import { CremaError } from '../../base/errors.js';
import { pathParts } from '../../jdl/rules/paths.js';

const MAX_IMAGE_LENGTH = 512;

export const IMAGE_KINDS = {
  docker: 'an image in a registry (docker://REGISTRY/NAME:TAG)',
  oras: 'a SIF file in a registry (oras://REGISTRY/NAME:TAG)',
  archive: 'a .tar file that docker save wrote',
  file: 'a SIF file or an unpacked image',
} as const;
export type ImageKind = keyof typeof IMAGE_KINDS;

export interface Image {
  readonly kind: ImageKind;
  /** `docker://docker.io/library/ubuntu:24.04`, a path on the node, or `./` and a path in the working folder. */
  readonly name: string;
}

const HOST = /^[a-z\d]([a-z\d.-]*[a-z\d])?(:\d{1,5})?$/;
const COMPONENT = /^[a-z\d]([a-z\d._-]*[a-z\d])?$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^sha256:[\da-f]{64}$/;
const HUB = 'docker.io';

const invalid = (message: string) => new CremaError('invalid-input', message);
const isPath = (text: string): boolean => /^\.{0,2}\/|^[^:]*\.(sif|tar)$/.test(text);

function pathOf(text: string): string {
  const parts = pathParts(text);
  if (parts.includes('..')) throw invalid('must not have ".." in its path');
  if (parts.length === 0 || /\p{Cc}/u.test(text)) throw invalid('must name a file or a folder');
  return `${text.startsWith('/') ? '' : '.'}/${parts.join('/')}`;
}

/** As Docker reads a name: the first part is a registry only if it looks like a host. */
function partsOf(text: string) {
  const [, written = 'docker', rest = ''] = /^(?:([a-z-]+):\/\/)?(.*)$/is.exec(text) ?? [];
  const scheme = written.toLowerCase();
  if (scheme !== 'docker' && scheme !== 'oras')
    throw invalid(`starts with ${scheme}://, and only docker:// and oras:// are known`);
  const [, named = '', digest] = /^([^@]*)(?:@(.*))?$/s.exec(rest) ?? [];
  const colon = named.lastIndexOf(':');
  const hasTag = colon > named.lastIndexOf('/');
  const path = (hasTag ? named.slice(0, colon) : named).split('/');
  const hasHost = path.length > 1 && /[.:]|^localhost$|^\*$/i.test(path[0] ?? '');
  const host = ((hasHost && path.shift()) || HUB)
    .toLowerCase()
    .replace(/^(index|registry-1)\.docker\.io$/, HUB);
  if (host === HUB && path.length === 1 && path[0] !== '*') path.unshift('library');
  return { scheme, host, path, tag: hasTag ? named.slice(colon + 1) : undefined, digest } as const;
}

function check({ host, path, tag, digest }: ReturnType<typeof partsOf>): void {
  if (!HOST.test(host)) throw invalid('does not start with the host of a registry');
  if (!path.every((part) => COMPONENT.test(part)))
    throw invalid(
      'is no name of an image, which has only small letters, digits and . _ - /, as in ubuntu:24.04',
    );
  if (tag !== undefined && !TAG.test(tag))
    throw invalid('has a tag that is not 1 to 128 letters, digits and . _ -');
  if (digest !== undefined && !DIGEST.test(digest))
    throw invalid('has a digest that is not sha256: and 64 hexadecimal digits');
}

/** What it throws reads on from the name. A digest alone decides which image is meant, so a tag beside it is dropped. */
export function parseImage(text: string): Image {
  if (text.length > MAX_IMAGE_LENGTH) throw invalid(`is over the limit of ${MAX_IMAGE_LENGTH} characters`);
  if (isPath(text)) return { kind: text.endsWith('.tar') ? 'archive' : 'file', name: pathOf(text) };
  const parts = partsOf(text);
  check(parts);
  const { scheme, host, path, tag = 'latest', digest } = parts;
  return { kind: scheme, name: `${scheme}://${host}/${path.join('/')}${digest ? `@${digest}` : `:${tag}`}` };
}

/** `*` stands for any text. */
function fits(text: string, pattern: string): boolean {
  const [first = '', ...others] = pattern.split('*');
  const last = others.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of others) {
    const found = at < 0 ? -1 : text.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}

/** A name with `*`, which never reaches from the registry's host into the path. With no tag, it takes any version. */
export function parseImagePattern(text: string): (image: Image) => boolean {
  if (text === '*') return () => true;
  if (isPath(text)) {
    const pattern = pathOf(text);
    return ({ name }) => fits(name, pattern);
  }
  check(partsOf(text.replace(/^([a-z]+:\/\/)?\*\//, '$1a.a/').replaceAll('*', '0')));
  const wanted = partsOf(text);
  return ({ kind, name }) => {
    if (kind !== wanted.scheme) return false;
    const { host, path, tag, digest } = partsOf(name);
    const isVersion = wanted.digest
      ? digest === wanted.digest
      : wanted.tag === undefined || wanted.tag === '*' || (tag !== undefined && fits(tag, wanted.tag));
    return isVersion && fits(host, wanted.host) && fits(path.join('/'), wanted.path.join('/'));
  };
}
