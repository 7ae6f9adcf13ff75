import { once } from 'node:events';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { codeOf, CremaError, type ErrorCode, messageOf } from '../base/errors.js';
import { TryLater } from '../base/try-later.js';
import { backOff, type BackOffOptions, jittered, retrySecondsOf, secondsOfRetryAfter } from './back-off.js';
import type { Credentials } from './credentials.js';

export interface Call {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Below `/api/v1`. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly json?: unknown;
  /** A function, so that the call can be repeated. */
  readonly body?: () => AsyncIterable<Uint8Array>;
  /** Whether the answer may be silent for any length of time. */
  readonly patient?: boolean;
  readonly signal?: AbortSignal;
  /** Called each time that the call goes out on an open connection, and so may reach the CE. */
  readonly onSent?: () => void;
  /** Called each time that the CE has turned the call away for now, and it is to be sent again. */
  readonly onDeferred?: () => void;
}

export interface TransportOptions extends BackOffOptions {
  /** How long the CE may take to accept a connection. By default 180. */
  readonly connectSeconds?: number;
}

const SILENCE_MS = 180_000;
/** Pauses before a call whose connection broke is sent again; long enough in all for a CE to restart. */
const RETRY_MS = [100, 500, 1000, 2000, 4000];
const BROKEN = ['ECONNRESET', 'EPIPE', 'ERR_STREAM_PREMATURE_CLOSE'];
const FOR_NOW: Readonly<Partial<Record<number, ErrorCode>>> = { 429: 'limit-reached', 503: 'unavailable' };

/** The CE could not be reached, or stopped answering. */
export class ConnectionError extends CremaError {
  constructor(
    url: string,
    cause: unknown,
    readonly wasConnected = false,
  ) {
    const isTrust = /CERT|SIGNATURE|ISSUER/.test(codeOf(cause) ?? '');
    const remedy = isTrust
      ? 'check the host name, and that X509_CERT_DIR holds its CA'
      : 'check the address, and that the CE is running';
    super('unavailable', `cannot ${isTrust ? 'trust' : 'reach'} ${url} (${messageOf(cause)}); ${remedy}`, {
      cause,
    });
  }
}

/**
 * HTTPS with a proxy or a token. Every call of the API is safe to repeat, so one is repeated if its connection breaks,
 * or if the CE says to try later.
 */
export class Transport {
  readonly #agent: Agent;
  readonly #token?: () => string;
  readonly #retrySeconds: number;

  constructor(
    readonly url: string,
    { proxy, token }: Credentials,
    cas: string[],
    private readonly options: TransportOptions = {},
  ) {
    const shown = token ? undefined : proxy;
    const secureContext = createSecureContext({ cert: shown?.certPem, key: shown?.keyPem, ca: cas });
    this.#token = token;
    this.#retrySeconds = retrySecondsOf(options);
    this.#agent = new Agent({ keepAlive: true, secureContext });
  }

  async json<T>(call: Call): Promise<T> {
    const body = await this.#repeating(call, async () => text(await this.#send(call)));
    try {
      return (body === '' ? undefined : JSON.parse(body)) as T;
    } catch (cause) {
      throw new CremaError('internal', `${this.url} did not answer in JSON; is it a Crema CE?`, { cause });
    }
  }

  /** The answer's body, as it comes. */
  async *stream(call: Call): AsyncGenerator<Buffer> {
    const response = await this.#repeating(call, () => this.#send(call));
    try {
      yield* response as AsyncIterable<Buffer>;
    } catch (error) {
      call.signal?.throwIfAborted();
      throw new ConnectionError(this.url, error, true);
    }
  }

  /** A request whose body is written while its answer is read. Nothing is written before the CE has agreed. */
  duplex(call: Call): Promise<{ sent: ClientRequest; received: IncomingMessage }> {
    return this.#repeating(call, async () => {
      const sent = this.#request(call);
      sent.flushHeaders();
      const [received] = (await once(sent, 'response')) as [IncomingMessage];
      return { sent, received: await this.#accepted(sent, received, true) };
    });
  }

  close(): void {
    this.#agent.destroy();
  }

  async #repeating<T>({ signal, onDeferred }: Call, attempt: () => Promise<T>): Promise<T> {
    const pauseAfter = backOff(this.#retrySeconds);
    for (let breaks = 0; ;) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof TryLater) {
          const seconds = pauseAfter(error);
          if (seconds === undefined) throw error;
          onDeferred?.();
          this.options.onRetry?.(error.message, seconds);
          await sleep(seconds * 1000, undefined, { signal });
          continue;
        }
        if (error instanceof CremaError || codeOf(error) === 'ABORT_ERR') throw error;
        const pauseMs = breaks > 0 || BROKEN.includes(codeOf(error) ?? '') ? RETRY_MS[breaks++] : undefined;
        if (pauseMs === undefined) throw new ConnectionError(this.url, error);
        await sleep(jittered(pauseMs), undefined, { signal });
      }
    }
  }

  #request({ method = 'GET', path, query = {}, headers, json, signal, onSent }: Call): ClientRequest {
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([key, value]) =>
        value === undefined ? [] : [[key, String(value)] as [string, string]],
      ),
    );
    const outgoing = request(`${this.url}/api/v1${path}${search.size > 0 ? '?' : ''}${search.toString()}`, {
      method,
      agent: this.#agent,
      headers: {
        ...(json !== undefined && { 'Content-Type': 'application/json' }),
        ...(this.#token && { Authorization: `Bearer ${this.#token()}` }),
        ...headers,
      },
      timeout: SILENCE_MS,
      signal,
    });
    outgoing.on('timeout', () =>
      outgoing.destroy(new ConnectionError(this.url, `no answer for ${SILENCE_MS / 1000} s`)),
    );
    outgoing.once('socket', (socket) => {
      if (outgoing.reusedSocket) return onSent?.();
      const { connectSeconds = SILENCE_MS / 1000 } = this.options;
      const late = () => new ConnectionError(this.url, `no connection within ${connectSeconds} s`);
      const timer = setTimeout(() => outgoing.destroy(late()), connectSeconds * 1000);
      socket.once('close', () => clearTimeout(timer));
      socket.once('secureConnect', () => {
        clearTimeout(timer);
        onSent?.();
      });
    });
    // Once there is a response, errors show in reading it.
    return outgoing.on('error', () => undefined);
  }

  async #send(call: Call): Promise<IncomingMessage> {
    const { json, body, patient = false } = call;
    const outgoing = this.#request(call);
    const answered = once(outgoing, 'response') as Promise<[IncomingMessage]>;
    const sent = body
      ? pipeline(body(), outgoing)
      : Promise.resolve(void outgoing.end(json === undefined ? '' : JSON.stringify(json)));

    // A refusal can come before the whole body has gone.
    const [response] = await Promise.race([answered, sent.then(() => answered)]);
    return this.#accepted(outgoing, response, patient);
  }

  async #accepted(outgoing: ClientRequest, response: IncomingMessage, patient: boolean) {
    if (patient) response.socket.setTimeout(0).setKeepAlive(true, 60_000);
    if ((response.statusCode ?? 0) < 300) return response;
    const refusal = await refusalOf(response, this.url);
    if (!outgoing.writableFinished) outgoing.destroy();
    throw refusal;
  }
}

export async function refusalOf(response: IncomingMessage, url: string): Promise<CremaError> {
  const { statusCode = 0, statusMessage = '', headers } = response;
  const { code, message } = failureIn(await text(response)) ?? {
    code: FOR_NOW[statusCode] ?? 'internal',
    message: `${url} answered ${statusCode} ${statusMessage}; is it a Crema CE?`,
  };
  return statusCode in FOR_NOW
    ? new TryLater(code, message, secondsOfRetryAfter(headers['retry-after']))
    : new CremaError(code, message);
}

function failureIn(body: string): { code: ErrorCode; message: string } | undefined {
  try {
    return (JSON.parse(body) as { error?: { code: ErrorCode; message: string } }).error;
  } catch {
    return undefined;
  }
}
