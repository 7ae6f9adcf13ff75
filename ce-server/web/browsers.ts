// What a request tells of the browser that made it. No page can set or hide any of these headers but the key's.
import type { IncomingMessage } from 'node:http';
import { CremaError } from '../../base/errors.js';

export const KEY_HEADER = 'Crema-Key';
export const KEY_PARAMETER = 'key';

const isRead = ({ method }: IncomingMessage) => method === 'GET' || method === 'HEAD';

export const isFromBrowser = ({ headers }: IncomingMessage): boolean =>
  headers.origin !== undefined || headers['sec-fetch-site'] !== undefined;

/**
 * A browser lends its certificate to any page that asks, so only the CE's own pages may, and only where
 * `mayBeOwnPage`. Following a link is no loan: a job's id is a URL, and the page that had it sees no answer.
 */
export function refuseOtherSites(request: IncomingMessage, mayBeOwnPage: boolean): void {
  const { origin, referer, host, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = request.headers;
  if (origin === undefined && site === undefined && referer === undefined) return;
  if (origin === undefined && isRead(request) && (destination === 'document' || site === undefined)) return;

  const own = `https://${host ?? ''}`;
  const isOwn =
    (site === undefined || site === 'same-origin' || site === 'none') &&
    (origin === undefined ? (referer?.startsWith(`${own}/`) ?? true) : origin === own);
  if (isOwn && mayBeOwnPage) return;
  throw new CremaError(
    'forbidden',
    `web pages${mayBeOwnPage ? ' of other sites' : ''} may not call this API`,
  );
}

/** Browsers keep cookies by host alone, and two CEs may share one. */
const cookieName = ({ socket }: IncomingMessage) => `__Host-crema-${socket.localPort ?? ''}`;

/** For Set-Cookie. */
export const cookieFor = (request: IncomingMessage, value: string, seconds: number): string =>
  `${cookieName(request)}=${value}; Max-Age=${seconds}; Path=/; Secure; HttpOnly; SameSite=Strict`;

/**
 * Nothing unless there is a key. Every port of the CE's host gets the cookie, a job's service on localhost among
 * them, while the key is kept where only the portal's own origin reads it.
 */
export function signInSecretsOf(request: IncomingMessage): [cookie: string, key: string] | undefined {
  const { headers, url = '' } = request;
  const inQuery = () => new URLSearchParams(url.slice(url.indexOf('?'))).get(KEY_PARAMETER) ?? undefined;
  const key = headers['crema-key'] ?? (isRead(request) && url.includes('key=') ? inQuery() : undefined);
  if (typeof key !== 'string') return undefined;
  const start = `${cookieName(request)}=`;
  const pair = headers.cookie?.split(/; */).find((each) => each.startsWith(start));
  return [pair?.slice(start.length) ?? '', key];
}
