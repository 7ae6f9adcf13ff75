// Express gives each request and response a prototype of its own, which costs V8 all that it knew of their shape:
// half of a small request's time. Made from these classes they have it already, and express changes nothing.
import { IncomingMessage, type RequestListener, ServerResponse } from 'node:http';
import type { Express, Request, Response } from 'express';

class AppRequest extends IncomingMessage {}
class AppResponse<Request extends IncomingMessage> extends ServerResponse<Request> {}

/** Options for the server of the app that is given to {@link adoptMessages}. */
export const MESSAGE_CLASSES = { IncomingMessage: AppRequest, ServerResponse: AppResponse };

/** For the one app of a process. */
export function adoptMessages(app: Express): Express {
  app.request = Object.setPrototypeOf(AppRequest.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(AppResponse.prototype, app.response) as Express['response'];
  return app;
}

/** Takes requests straight to a face, with what express would have added for its helpers. */
export function withoutExpress(
  face: (request: Request, response: Response) => Promise<void>,
): RequestListener {
  return (request, response) => {
    const linked = request as Request;
    linked.res = response as Response;
    linked.originalUrl = request.url ?? '';
    void face(linked, linked.res);
  };
}
