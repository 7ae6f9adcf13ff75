import { isoTime } from '../../base/iso-time.js';
import { toSeconds } from '../../base/units.js';
import { type Identity, RIGHTS } from '../../security/identity.js';
import type { Caller } from '../gate.js';
import { cookieFor } from '../web/browsers.js';
import { PORTAL } from '../web/pages.js';
import { API, route } from './route.js';
import * as schemas from './sign-in-schemas.js';

/** Some CAs write a login and a number as common names too, so the longest that has a letter is taken. */
function nameOf({ kind, dn }: Identity): string {
  if (kind === 'token') return dn.slice(dn.indexOf(',') + 1);
  const names = dn.split(/\/(?=[\w.]+=)/).flatMap((part) => /^CN=(.*\p{L}.*)/u.exec(part)?.[1] ?? []);
  return names.sort((a, b) => b.length - a.length)[0] ?? dn;
}

function whoamiView({ identity, account, isAdmin, isReadOnly, signIn }: Caller): schemas.Whoami {
  const rights = identity.kind === 'token' ? identity.rights : RIGHTS;
  return {
    dn: identity.dn,
    name: nameOf(identity),
    fqans: identity.fqans,
    vo: identity.vo ?? null,
    account: account ?? null,
    isAdmin,
    rights: isReadOnly ? ['read'] : rights,
    via: signIn ? 'link' : identity.kind === 'token' ? 'token' : 'certificate',
    expiresAt: isoTime((signIn ?? identity).expiresAt),
  };
}

export const signInRoutes = [
  route({
    method: 'get',
    path: `${API}/whoami`,
    summary: 'Whom the CE takes the caller for',
    result: schemas.whoami,
    handle: ({ caller }) => whoamiView(caller()),
  }),
  route({
    method: 'post',
    path: `${API}/portal/links`,
    summary: 'Make a link that signs one browser in to the portal',
    access: 'client',
    status: 201,
    result: schemas.portalLink,
    handle({ signIns, addresses, caller }) {
      const { secret, expiresAt, signInExpiresAt } = signIns.link(caller());
      return {
        url: `${addresses.url}${PORTAL}#/sign-in?link=${secret}`,
        expiresAt: isoTime(expiresAt),
        signInExpiresAt: isoTime(signInExpiresAt),
      };
    },
  }),
  route({
    method: 'delete',
    path: `${API}/portal/links`,
    summary: "End all of the caller's links, and the sign-ins made with them",
    result: schemas.signedOut,
    handle: ({ signIns, caller }) => ({ ended: signIns.closeAll(caller()) }),
  }),
  route({
    method: 'post',
    path: `${API}/portal/sign-in`,
    summary: "Exchange a link's secret for a cookie and its key",
    access: 'link',
    body: schemas.signInRequest,
    result: schemas.signIn,
    handle({ signIns, redeem, caller, body, request, response }) {
      redeem(body.link);
      const { cookie, key, expiresAt } = signIns.open(caller());
      response.setHeader('Set-Cookie', cookieFor(request, cookie, toSeconds(expiresAt - Date.now()) + 1));
      return { key, expiresAt: isoTime(expiresAt) };
    },
  }),
  route({
    method: 'delete',
    path: `${API}/portal/sign-in`,
    summary: 'Sign this browser out',
    status: 204,
    handle({ signIns, caller, request, response }) {
      signIns.close(caller());
      response.setHeader('Set-Cookie', cookieFor(request, '', 0));
    },
  }),
];
