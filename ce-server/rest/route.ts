import type { Request, Response } from 'express';
import type { z } from 'zod';
import type { CremaError } from '../../base/errors.js';
import type { Caller } from '../gate.js';
import type { Wrapper } from '../jobs/wrapper-service.js';
import type { Services } from '../services.js';

export const API = '/api/v1';

export interface Call<Query = unknown, Body = unknown> extends Services {
  readonly request: Request;
  readonly response: Response;
  /** The parameters of the path. */
  readonly id: string;
  readonly name: string;
  readonly query: Query;
  readonly body: Body;
  readonly caller: () => Caller;
  readonly wrapper: () => Wrapper;
  readonly redeem: (link: string) => void;
  /** Checks the credential afresh: a long answer does, so that it ends when the right to it does. */
  readonly authorise: () => void;
  /** Throws unless there is room now to work on so many new jobs. */
  readonly holdJobs: (count: number) => void;
  /** For an answer that only waits for news: it no longer counts as a request under way. */
  readonly stepAside: () => void;
  /** Logs an error that nobody expected, and gives what the client may be told of it. */
  readonly unexpected: (error: unknown) => CremaError;
}

/** A body that its route reads or writes itself, by its media type. */
export type Raw =
  'application/json' | 'application/octet-stream' | 'text/csv' | 'text/event-stream' | 'text/plain';

/** One operation: enough to route it, check it and document it. */
export interface Route<Query = unknown, Body = unknown, Result = unknown> {
  readonly method: 'get' | 'post' | 'put' | 'delete';
  /** With `:id` and `:name` as parameters. */
  readonly path: string;
  readonly summary: string;
  /**
   * Any user unless stated. `usage` also lets in the site's usage readers, and `client` keeps browsers out. With
   * `link`, the caller is known once the handler has redeemed one.
   */
  readonly access?: 'public' | 'job-secret' | 'usage' | 'client' | 'link';
  readonly headers?: Readonly<Record<string, string>>;
  readonly query?: z.ZodType<Query>;
  readonly body?: z.ZodType<Body> | Raw;
  readonly status?: 201 | 204;
  /** A handler with a raw result writes the response itself. */
  readonly result?: z.ZodType<Result> | Raw;
  /** What a raw result holds when it is JSON. */
  readonly jsonResult?: z.ZodType;
  handle(call: Call<Query, Body>): NoInfer<Result> | Promise<NoInfer<Result>>;
}

/** Checks a handler against its schemas. */
export const route = <Query, Body, Result = void>(definition: Route<Query, Body, Result>): Route =>
  definition;
