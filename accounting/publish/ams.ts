// The ARGO Messaging Service, spoken to as ssmsend does.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { CremaError, type ErrorCode, messageOf } from '../../base/errors.js';
import { KiB } from '../../base/units.js';
import { nextMessageName } from './dirq.js';

interface AmsOptions {
  readonly host: string;
  readonly port: number;
  readonly authPort: number;
  readonly project: string;
  /** Without one, the certificate is exchanged for one. */
  readonly token?: string;
  /** In PEM. */
  readonly tls: { readonly ca: string[]; readonly cert: string; readonly key: string };
  readonly sign: (message: string) => string;
}

const PATIENCE = { timeoutMs: 30_000, pausesMs: [500, 1000, 2000] };
const MAX_REPLY_BYTES = 64 * KiB;

/** Only `unavailable` is worth trying again at once. */
function codeOfStatus(status: number): ErrorCode {
  if (status === 413) return 'too-large';
  return status >= 500 || status === 408 || status === 429 ? 'unavailable' : 'forbidden';
}

export class Ams {
  #token?: string;

  constructor(
    private readonly options: AmsOptions,
    private readonly patience = PATIENCE,
  ) {
    this.#token = options.token;
  }

  /** Resolves once AMS has named the message, which is its word that it has it. */
  async publish(topic: string, message: string): Promise<void> {
    const { port, project, sign } = this.options;
    this.#token ??= await this.#tokenForCertificate();
    const data = Buffer.from(sign(message)).toString('base64');
    const path = `/v1/projects/${project}/topics/${topic}:publish`;
    const headers = { 'x-api-key': this.#token, 'content-type': 'application/json' };
    const body = JSON.stringify({ messages: [{ attributes: { empaid: nextMessageName() }, data }] });
    await this.#ask('messageIds', { method: 'POST', port, path, headers }, body);
  }

  #tokenForCertificate(): Promise<string> {
    const { host, authPort, tls } = this.options;
    const path = `/v1/service-types/ams/hosts/${host}:authx509`;
    return this.#ask('token', { port: authPort, path, cert: tls.cert, key: tls.key });
  }

  /** Gives the text that the reply has under `key`. */
  async #ask(key: string, target: RequestOptions, body?: string): Promise<string> {
    const pausesMs = [...this.patience.pausesMs];
    while (true) {
      try {
        return await this.#askOnce(key, target, body);
      } catch (error) {
        const code = error instanceof CremaError ? error.code : 'unavailable';
        if (code === 'unavailable' && pausesMs.length > 0) await sleep(pausesMs.shift());
        else {
          const url = `https://${this.options.host}:${target.port ?? ''}${target.path ?? ''}`;
          throw new CremaError(code, `AMS at ${url}: ${messageOf(error)}`);
        }
      }
    }
  }

  async #askOnce(key: string, target: RequestOptions, body?: string): Promise<string> {
    const { host, tls } = this.options;
    const { timeoutMs } = this.patience;
    const signal = AbortSignal.timeout(timeoutMs);
    const outgoing = request({ ...target, host, ca: tls.ca, agent: false, signal });
    try {
      const [reply] = (await once(outgoing.on('error', () => undefined).end(body), 'response')) as [
        IncomingMessage,
      ];
      let text = '';
      for await (const chunk of reply) if ((text += String(chunk)).length > MAX_REPLY_BYTES) break;
      const status = reply.statusCode ?? 0;
      if (status !== 200)
        throw new CremaError(
          codeOfStatus(status),
          `it answered ${status} ${text.replace(/\s+/g, ' ').slice(0, 200)}`,
        );
      const value = valueIn(text, key);
      if (value === undefined) throw new Error(`its answer has no ${key}`);
      return value;
    } catch (error) {
      if (signal.aborted) throw new Error(`no answer in ${timeoutMs / 1000} s`, { cause: error });
      throw error;
    } finally {
      outgoing.destroy();
    }
  }
}

/** The text under a key of a JSON object, or the first of a list there. */
function valueIn(json: string, key: string): string | undefined {
  try {
    const [value] = [(JSON.parse(json) as Record<string, unknown>)[key]].flat();
    return typeof value === 'string' && value !== '' ? value : undefined;
  } catch {
    return undefined;
  }
}
