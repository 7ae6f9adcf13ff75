import type { RequestListener } from 'node:http';
import express, { type Router } from 'express';
import { arcFace } from './arc/face.js';
import { creamFace } from './cream/face.js';
import { setFixedHeaders } from './face.js';
import { adoptMessages, withoutExpress } from './messages.js';
import type { auditor } from './policy/audit.js';
import { restFace } from './rest/face.js';
import { API } from './rest/route.js';

/** Every protocol face of the CE and the portal's pages, on one port. Its server must have been made with `MESSAGE_CLASSES`. */
export function createApp(partsFor: ReturnType<typeof auditor>, pages: Router): RequestListener {
  const app = adoptMessages(express().disable('x-powered-by').disable('etag'));
  const rest = restFace(partsFor('rest'));
  app.use((_request, response, next) => {
    setFixedHeaders(response);
    next();
  });
  // REST is the last, since it answers what no other face knows.
  app.use(creamFace(partsFor('cream')), arcFace(partsFor('arc')), pages, rest);

  const api = withoutExpress(rest);
  return (request, response) =>
    request.url?.startsWith(API) ? api(request, response) : void app(request, response);
}
