// What the protocol faces have in common.
import type { ErrorRequestHandler, Request, Response } from 'express';
import type { Logger } from 'pino';
import { codeOf, CremaError } from '../base/errors.js';
import type { Entry } from '../infoprovider/glue/entry.js';
import type { Gate } from './gate.js';
import { expected, HTTP_STATUS, retryAfterOf } from './http-status.js';
import type { Services } from './services.js';

export interface FaceParts {
  readonly services: Services;
  readonly gate: Gate;
  /** The tree that LDAP serves now. */
  readonly glue: () => readonly Entry[];
  readonly log: Logger;
}

/** Time for a client that is still sending to read its refusal. */
const LINGER_MS = 2000;

/** Every answer has these. */
export const FIXED_HEADERS = { 'X-Content-Type-Options': 'nosniff', 'Cache-Control': 'no-store' };

/** What a browser might show can hold a job's text, and must run nothing under the portal's origin. */
const INERT_HEADERS = {
  ...FIXED_HEADERS,
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
  'Cross-Origin-Resource-Policy': 'same-origin',
};

export const setFixedHeaders = (response: Response): Response => response.set(INERT_HEADERS);

/** What a handler is given. The services are inherited, since copying them for each request is slow. */
export const callOn = <Own extends object>(services: Services, own: Own): Services & Own =>
  Object.assign(Object.create(services) as Services, own);

/** Logs an error that nobody expected, and gives what the client may be told of it. */
export function unexpected(log: Logger, error: unknown): CremaError {
  log.error({ err: error }, 'request failed');
  return new CremaError('internal', 'the CE failed on this request; its log has the cause');
}

/** A face's last handler. `render` writes a refusal in its protocol; the HTTP status is set, and it may change that. */
export function refusals(
  log: Logger,
  render: (failure: CremaError, response: Response, request: Request) => void,
): ErrorRequestHandler {
  return (error, request, response, next) => {
    const clientLeft = ['ERR_STREAM_PREMATURE_CLOSE', 'ECONNRESET'].includes(codeOf(error) ?? '');
    const failure = expected(error) ?? (clientLeft ? undefined : unexpected(log, error));
    // Cutting an answer short is the only way left to say that it is not whole.
    if (!failure || response.headersSent) {
      response.destroy();
      next('router');
      return;
    }
    const status = HTTP_STATUS[failure.code];
    const level = status >= 500 ? 'warn' : status === 401 || status === 403 ? 'info' : 'debug';
    log[level](
      { from: request.socket.remoteAddress, path: request.path, reason: failure.message },
      'request refused',
    );
    const retryAfter = retryAfterOf(failure);
    if (retryAfter !== undefined) response.set('Retry-After', String(retryAfter));
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
    request.resume();
    render(failure, response.status(status), request);
  };
}
