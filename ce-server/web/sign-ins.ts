import { createHash, randomBytes } from 'node:crypto';
import { CremaError } from '../../base/errors.js';
import type { Identity } from '../../security/identity.js';
import { refuse } from '../../security/refusal.js';
import type { PortalSettings } from '../config/portal.js';
import type { Caller } from '../gate.js';
import { requireRight } from '../jobs/access.js';

/** Unused links count too. */
export const MAX_SIGN_INS_PER_USER = 32;
const MAX_SIGN_INS = 10_000;
const AGAIN = 'run crema portal for a new link';

/** What a link stands for, before it is opened and after. */
export interface SignIn {
  readonly owner: string;
  readonly expiresAt: number;
  /** Verifies the proxy or token that made the link once more. It throws when that or the sign-in has ended. */
  readonly credential: () => Identity;
}

interface Held {
  readonly signIn: SignIn;
  /** Of the secret that is good for it now: the link, or the cookie with its key. */
  readonly digest?: string;
  readonly goodUntil: number;
}

const newSecret = () => randomBytes(32).toString('base64url');
/** Looked up in place of a secret, so that the time of a comparison tells nothing. */
const digestOf = (...parts: string[]) => createHash('sha256').update(JSON.stringify(parts)).digest('base64');

/** The portal's links, and the sign-ins that they become. They are kept in memory alone, so no backup holds one. */
export class SignIns {
  readonly #held = new Map<SignIn, Held>();
  readonly #byDigest = new Map<string, SignIn>();

  constructor(private readonly settings: PortalSettings) {}

  link(caller: Caller): { secret: string; expiresAt: number; signInExpiresAt: number } {
    const { enabled, linkSeconds, signInHours } = this.settings;
    if (!enabled) throw new CremaError('not-found', 'this site has turned its portal off (portal.enabled)');
    requireRight(caller, 'read');
    const { owner, expiresAt } = caller.identity;
    const { credential } = caller;
    this.#requireRoom(owner);
    const signIn: SignIn = {
      owner,
      expiresAt: Math.min(expiresAt, Date.now() + Math.round(signInHours * 3_600_000)),
      credential: () => (this.#isLive(signIn) ? credential() : refuse(`your sign-in has ended; ${AGAIN}`)),
    };
    const secret = newSecret();
    const goodUntil = Math.min(signIn.expiresAt, Date.now() + Math.round(linkSeconds * 1000));
    this.#hold({ signIn, digest: digestOf(secret), goodUntil });
    return { secret, expiresAt: goodUntil, signInExpiresAt: signIn.expiresAt };
  }

  /** Uses a link up, whether or not the gate then lets its holder in. */
  redeem(secret: string): SignIn {
    const signIn = this.#byDigest.get(digestOf(secret));
    const held = signIn && this.#isLive(signIn) && this.#held.get(signIn);
    if (!held) refuse(`this link has been used, or has expired; ${AGAIN}`);
    this.#hold({ ...held, digest: undefined });
    return held.signIn;
  }

  /** For the caller that a redeemed link has let in. */
  open(caller: Caller): { cookie: string; key: string; expiresAt: number } {
    const signIn = signInOf(caller);
    const [cookie, key] = [newSecret(), newSecret()];
    this.#hold({ signIn, digest: digestOf(cookie, key), goodUntil: signIn.expiresAt });
    return { cookie, key, expiresAt: signIn.expiresAt };
  }

  find(cookie: string, key: string): SignIn {
    return this.#byDigest.get(digestOf(cookie, key)) ?? refuse(`your sign-in has ended; ${AGAIN}`);
  }

  close(caller: Caller): void {
    this.#drop(signInOf(caller));
  }

  /** Gives how many sign-ins and links the caller had. */
  closeAll({ identity }: Caller): number {
    const own = this.#liveOf(identity.owner);
    for (const signIn of own) this.#drop(signIn);
    return own.length;
  }

  #requireRoom(owner: string): void {
    if (this.#liveOf(owner).length >= MAX_SIGN_INS_PER_USER)
      throw new CremaError(
        'conflict',
        `you have ${MAX_SIGN_INS_PER_USER} sign-ins and unused links, which is the limit; end them with crema portal --sign-out`,
      );
    if (this.#held.size >= MAX_SIGN_INS)
      throw new CremaError('unavailable', `the portal has ${MAX_SIGN_INS} sign-ins already; try again later`);
  }

  /** Forgets everybody's that have ended. */
  #liveOf(owner: string): SignIn[] {
    for (const signIn of this.#held.keys()) if (!this.#isLive(signIn)) this.#drop(signIn);
    return [...this.#held.keys()].filter((signIn) => signIn.owner === owner);
  }

  #isLive(signIn: SignIn): boolean {
    return Date.now() < (this.#held.get(signIn)?.goodUntil ?? 0);
  }

  #hold(held: Held): void {
    this.#drop(held.signIn);
    this.#held.set(held.signIn, held);
    if (held.digest !== undefined) this.#byDigest.set(held.digest, held.signIn);
  }

  #drop(signIn: SignIn): void {
    this.#byDigest.delete(this.#held.get(signIn)?.digest ?? '');
    this.#held.delete(signIn);
  }
}

function signInOf({ signIn }: Caller): SignIn {
  if (signIn) return signIn;
  throw new CremaError(
    'conflict',
    'you did not come by a link, so there is no sign-in to end; a browser sends its certificate until it is closed',
  );
}
