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

const jsonOf = (bytes: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(bytes));

function refusalOf({ status, statusText }: Response, bytes: Uint8Array): Failure {
  try {
    const { error } = jsonOf(bytes) as { error: { code: string; message: string } };
    return new Failure(error.code, error.message);
  } catch {
    return new Failure('unavailable', `the server answered ${status} ${statusText}`);
  }
}

/** Gives the whole answer, as one that breaks off is no better than none. */
export async function request(method: string, path: string, options: Options = {}) {
  const { query, body, headers, signal } = options;
  const isFile = body instanceof Blob;
  const key = signInKey.get();
  const timeout = method === 'GET' ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined;
  let response: Response;
  let bytes: Uint8Array;
  try {
    response = await fetch(apiUrl(path, query), {
      method,
      signal: AbortSignal.any([signal, timeout].filter((each) => each !== undefined)),
      cache: 'no-store',
      headers: {
        'Content-Type': isFile ? 'application/octet-stream' : 'application/json',
        ...(key && { 'Crema-Key': key }),
        ...headers,
      },
      body: isFile ? body : body && JSON.stringify(body),
    });
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    signal?.throwIfAborted();
    if (method === 'GET') isUnreachable.set(true);
    throw new Failure('unreachable', 'the CE does not answer');
  }
  isUnreachable.set(false);
  if (response.ok) return { headers: response.headers, bytes };
  const failure = refusalOf(response, bytes);
  // Another tab may have signed in meanwhile.
  if (failure.code === 'unauthenticated' && key === signInKey.get()) lapse.set(failure);
  throw failure;
}

export async function send<T>(method: string, path: string, options?: Options): Promise<T> {
  const { bytes } = await request(method, path, options);
  return (bytes.length > 0 ? jsonOf(bytes) : undefined) as T;
}

export const get = <T>(path: string, query?: Query, signal?: AbortSignal) =>
  send<T>('GET', path, { query, signal });
