import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../../base/counted.js';
import { messageOf } from '../../base/errors.js';
import { parseCeAddress } from '../../client/address.js';
import { Client, discover } from '../../client/index.js';
import { untilSignalled } from '../signals.js';
import { type Measure, report, type Verdict } from './report.js';
import { RoundTrip } from './round-trip.js';

export interface ProbeOptions {
  readonly resource: string;
  readonly gpu?: string | true;
  readonly ldap?: string;
  readonly timeout: number;
  readonly warning?: number;
}

/** Of the time-out, this share and at most so many seconds are kept for cleaning up. */
const CLEAN_UP = { share: 0.25, seconds: 30 };
const LDAP_SECONDS = 15;

const now = () => performance.now() / 1000;

/** Reports within the time-out, counted from the start of the process, whatever the CE does. */
export async function runProbe(options: ProbeOptions): Promise<void> {
  const { resource, gpu, ldap, timeout, warning } = options;
  const client = new Client(resource, { retrySeconds: 0 });
  const trip = new RoundTrip(client, { gpu, endsAt: Math.ceil(performance.timeOrigin + timeout * 1000) });
  const patience = timeout - Math.min(CLEAN_UP.seconds, timeout * CLEAN_UP.share);
  const at = (seconds: number) => sleep(Math.max(0, seconds - now()) * 1000);

  const measures: Measure[] = [];
  const published =
    ldap === undefined ? [] : checkLdap(ldap, resource, Math.min(LDAP_SECONDS, patience), measures);
  const cut = new AbortController();
  const verdicts = await Promise.race([
    trip.run(cut.signal),
    at(patience).then(() => [trip.unfinished(`after ${Number(patience.toFixed(1))} s`)]),
    untilSignalled().then((): Verdict[] => [{ state: 'UNKNOWN', text: 'the probe was interrupted' }]),
  ]);
  cut.abort();

  const timeIsUp = at(Math.min(timeout, now() + CLEAN_UP.seconds));
  const left = await Promise.race([trip.cleanUp().catch(messageOf), timeIsUp.then(() => 'the time was up')]);
  if (left !== undefined)
    verdicts.push({
      state: 'WARNING',
      text: `${trip.leftover} is left for the next probe to remove: ${left}`,
    });
  verdicts.push(...(await published));
  const seconds = now();
  if (warning !== undefined && seconds > warning)
    verdicts.push({ state: 'WARNING', text: `it took ${seconds.toFixed(1)} s, which is over ${warning} s` });
  report(verdicts, [{ label: 'time', seconds, warning, critical: timeout }, ...trip.measures, ...measures]);
  // What stays is for the probe after this one, or for the site's retention.
  await Promise.race([trip.sweep().catch(() => undefined), timeIsUp]);
}

async function checkLdap(
  source: string,
  resource: string,
  timeoutSeconds: number,
  measures: Measure[],
): Promise<Verdict[]> {
  const { url, queue } = parseCeAddress(resource);
  const [address, startedAt] = [`${url.replace('https://', '')}/`.toLowerCase(), now()];
  const say = (state: Verdict['state'], text: string) => [{ state, text: `LDAP ${text}` }];
  try {
    const { queues } = await discover({ ldap: [source], timeoutSeconds });
    measures.push({ label: 'ldap', seconds: now() - startedAt });
    const own = queues.filter(
      (each) => each.id.toLowerCase().startsWith(address) && (queue ?? each.queue) === each.queue,
    );
    const sick = own.find(({ health }) => health !== 'ok');
    const open = own.filter(({ state }) => state === 'production');
    if (own.length === 0) return say('CRITICAL', `does not publish ${resource}`);
    if (sick)
      return say(
        sick.health === 'critical' ? 'CRITICAL' : 'WARNING',
        `gives the health of ${sick.id} as ${sick.health}`,
      );
    if (own.some(({ stale }) => stale))
      return say('WARNING', 'has records that have outlived their validity');
    if (open.length === 0) return say('WARNING', `gives the state as ${own[0]?.state ?? ''}`);
    return say('OK', `publishes ${counted(open.length, 'open queue')}`);
  } catch (error) {
    return say('CRITICAL', `failed: ${messageOf(error)}`);
  }
}
