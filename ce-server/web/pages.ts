import { join } from 'node:path';
import express from 'express';
import type { Logger } from 'pino';
import { CremaError } from '../../base/errors.js';
import { PACKAGE_DIR } from '../../base/package.js';
import { refusals } from '../face.js';

export const PORTAL = '/portal/';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'Content-Security-Policy': POLICY.join('; '),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  // Asked for again each time, and answered with 304 until Crema is upgraded.
  'Cache-Control': 'no-cache',
};

/** The portal's files. They hold nothing of the site's, and need no credential. */
export function portalPages(isEnabled: boolean, log: Logger): express.Router {
  const router = express.Router({ strict: true });
  if (isEnabled) {
    router.get(['/', '/portal'], (_request, response) => response.redirect(PORTAL));
    const setHeaders = (response: express.Response) => void response.set(HEADERS);
    router.use(PORTAL, express.static(join(PACKAGE_DIR, 'dist', 'portal'), { redirect: false, setHeaders }));
  }
  router.use(PORTAL, () => {
    throw new CremaError(
      'not-found',
      isEnabled ? `there is no such page; the portal is at ${PORTAL}` : 'this site has turned its portal off',
    );
  });
  return router.use(
    refusals(log, ({ message }, response) => response.type('text/plain').send(`${message}\n`)),
  );
}
