import { remembered } from '../remembered.js';
import { type Query, withQuery } from '../route.js';
import { Store } from '../store.js';

/** The CE's refusal, with its code; or `unreachable`. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const failureOf = (error: unknown) =>
  error instanceof Failure ? error : new Failure('internal', String(error));

/** What the last request showed: the whole portal reacts to these, not the page that asked. */
export const isUnreachable = new Store(false);
export const lapse = new Store<Failure | undefined>(undefined);

/** The cookie of a sign-in counts only with its key. With no key, the browser's certificate speaks. */
export const signInKey = remembered('localStorage', 'crema.key');

const apiUrl = (path: string, query?: Query) => withQuery(`/api/v1${path}`, query);
export const downloadUrl = (path: string, query?: Query) => apiUrl(path, { ...query, key: signInKey.get() });
export const jobPath = (id: string) => `/jobs/${encodeURIComponent(id)}`;

/** A read that takes longer has met a dead connection. */
const READ_TIMEOUT_MS = 60_000;

interface Options {
  readonly query?: Query;
  /** Sent as JSON, unless it is a file. */
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

async function refusalOf(response: Response): Promise<Failure> {
  const body = (await response.json().catch(() => ({}))) as { error?: { code: string; message: string } };
  const { code, message } = body.error ?? {
    code: 'unavailable',
    message: `the server answered ${response.status} ${response.statusText}`,
  };
  return new Failure(code, message);
}

export async function request(method: string, path: string, options: Options = {}): Promise<Response> {
  const { query, body, headers, signal } = options;
  const isFile = body instanceof Blob;
  const key = signInKey.get();
  const response = await fetch(apiUrl(path, query), {
    method,
    signal,
    cache: 'no-store',
    headers: {
      'Content-Type': isFile ? 'application/octet-stream' : 'application/json',
      ...(key && { 'Crema-Key': key }),
      ...headers,
    },
    body: isFile ? body : body && JSON.stringify(body),
  }).catch((error: unknown) => {
    if (error instanceof DOMException && error.name === 'AbortError') throw error;
    if (method === 'GET') isUnreachable.set(true);
    throw new Failure('unreachable', 'the CE does not answer');
  });
  isUnreachable.set(false);
  if (response.ok) return response;
  const failure = await refusalOf(response);
  // Another tab may have signed in meanwhile.
  if (failure.code === 'unauthenticated' && key === signInKey.get()) lapse.set(failure);
  throw failure;
}

export async function send<T>(method: string, path: string, options?: Options): Promise<T> {
  const response = await request(method, path, options);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

export function get<T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> {
  const timeout = AbortSignal.timeout(READ_TIMEOUT_MS);
  return send('GET', path, { query, signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
}
