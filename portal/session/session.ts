// Who uses the portal: the holder of a link from `crema portal`, or of the browser's certificate.
import type { SignIn, Whoami } from '../../ce-server/rest/schemas.js';
import { type Failure, failureOf, get, lapse, send, signInKey } from '../api/request.js';
import { go, link, route } from '../route.js';
import { Store } from '../store.js';

const SIGN_IN = '/portal/sign-in';

interface Session {
  readonly user?: Whoami;
  /** Why there is no user or, if there is one, why a link did not change it. A newcomer has none. */
  readonly failure?: Failure;
}

/** Undefined until the CE has been asked. */
export const session = new Store<Session | undefined>(undefined);

/** Only the answer to the latest question counts. */
let asked = 0;

export async function identify(earlier?: Failure): Promise<void> {
  const [question, key] = [++asked, signInKey.get()];
  const found = await get<Whoami>('/whoami').then(
    (user): Session => ({ user }),
    (error: unknown): Session => ({ failure: failureOf(error) }),
  );
  if (question !== asked) return;
  if (found.failure?.code !== 'unauthenticated') session.set({ failure: earlier, ...found });
  else if (!key) session.set({ failure: earlier });
  else {
    // The key is dead, but the browser may have a certificate.
    if (key === signInKey.get()) signInKey.set('');
    await identify(earlier ?? found.failure);
  }
}

async function redeem(secret: string): Promise<void> {
  asked++;
  session.set(undefined);
  // The secret leaves the address bar and the history at once.
  go(link('/'), 'replace');
  try {
    signInKey.set((await send<SignIn>('POST', SIGN_IN, { body: { link: secret } })).key);
  } catch (error) {
    return identify(failureOf(error));
  }
  return identify();
}

export async function signOut(): Promise<void> {
  await send('DELETE', SIGN_IN);
  signInKey.set('');
  await identify();
}

export function startSession(): void {
  const secretOf = ({ path, query } = route.value) => (path === '/sign-in' ? query.get('link') : null);
  route.subscribe(() => {
    const secret = secretOf();
    if (secret) void redeem(secret);
  });
  lapse.subscribe((failure) => {
    if (!session.value?.user) return;
    session.set(undefined);
    void identify(failure);
  });
  // A new link opens in a new tab, and this one then carries on where it was.
  addEventListener('storage', ({ key }) => {
    if (key === signInKey.name) void identify();
  });
  const secret = secretOf();
  void (secret ? redeem(secret) : identify());
}
