// Requests to the API server, each with a time-out, and their failures as Crema's errors.
import { Agent } from 'node:https';
import type { Configuration, KubeConfig, Middleware, RequestContext } from '@kubernetes/client-node';
import { CremaError, messageOf } from '../../base/errors.js';
import { unreadable } from '../replies.js';
import { loadCredentials } from './credentials.js';

export type Library = typeof import('@kubernetes/client-node');

/** Under the API server's 90 s, so that it never closes a connection just as we use it. */
const IDLE_MS = 30_000;

/** The API server's answer that it will not do something. */
export class Denial extends CremaError {
  constructor(
    readonly status: number,
    readonly said: string,
  ) {
    super('unavailable', `Kubernetes answered ${status}: ${said}`);
  }
}

/** Catches one kind of denial, and lets all else pass. */
export const unless =
  (status: number) =>
  (error: unknown): undefined => {
    if (error instanceof Denial && error.status === status) return undefined;
    throw error;
  };

function saidIn(body: unknown): string {
  const text = typeof body === 'string' ? body : '';
  try {
    return (JSON.parse(text) as { message: string }).message.slice(0, 1000);
  } catch {
    return text.replace(/\s+/g, ' ').slice(0, 200) || 'no reason';
  }
}

export class Connection {
  #library?: Promise<Library>;
  #config?: KubeConfig;
  #agent?: Agent;

  constructor(
    private readonly kubeconfig: string | undefined,
    private readonly timeoutMs: number,
  ) {}

  /**
   * Makes one request. The client, which takes a second to load, is loaded by the first.
   *
   * @param alter Has the last word on what is sent.
   */
  async ask<Answer>(
    call: (library: Library, configuration: Configuration) => Promise<Answer>,
    alter?: (request: RequestContext) => void,
  ): Promise<Answer> {
    const library = await (this.#library ??= import('@kubernetes/client-node'));
    const config = (this.#config ??= this.#load(library));
    const server = config.getCurrentCluster()?.server ?? '';
    const signal = AbortSignal.timeout(this.timeoutMs);
    const stage = { isAnswered: false };
    const middleware: Middleware = {
      pre: (request) => {
        request.setSignal(signal);
        this.#keepAlive(request);
        alter?.(request);
        return Promise.resolve(request);
      },
      post: (response) => {
        stage.isAnswered = true;
        return Promise.resolve(response);
      },
    };
    const configuration = library.createConfiguration({
      baseServer: new library.ServerConfiguration(server.replace(/\/$/, ''), {}),
      authMethods: { default: config },
      promiseMiddleware: [middleware],
    });
    try {
      return await call(library, configuration);
    } catch (error) {
      const isDenial = error instanceof library.ApiException;
      if (isDenial && error.code !== 401) throw new Denial(error.code, saidIn(error.body));
      // The credentials, or the server's address, may have been replaced in their file.
      this.#config = undefined;
      if (isDenial) throw new Denial(401, "it does not accept the CE's credentials");
      if (stage.isAnswered && !signal.aborted) throw unreadable('the API server', messageOf(error));
      const why = signal.aborted ? `no answer in ${this.timeoutMs / 1000} s` : messageOf(error);
      throw new CremaError(
        'unavailable',
        `Kubernetes at ${server} cannot be reached: ${why.replace(/^.*, reason: /, '')}`,
      );
    }
  }

  close(): void {
    this.#agent?.destroy();
  }

  #load(library: Library): KubeConfig {
    const config = new library.KubeConfig();
    loadCredentials(config, this.kubeconfig);
    return config;
  }

  /** The client would open a connection for each request. One that goes through a proxy is left to it. */
  #keepAlive(request: RequestContext): void {
    const given = request.getAgent();
    if (given?.constructor !== Agent) return;
    const identityOf = ({ options }: Agent) =>
      [options.ca, options.cert, options.servername, options.rejectUnauthorized].map(String).join();
    if (!this.#agent || identityOf(this.#agent) !== identityOf(given))
      this.#agent = new Agent({ ...given.options, keepAlive: true, timeout: IDLE_MS });
    request.setAgent(this.#agent);
  }
}
