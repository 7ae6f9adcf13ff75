import { expect, it } from 'vitest';
import { ECHO, exchange, serviceJob, untilReady } from '../support/service.js';
import { BOTH_K20 } from './life.js';

export function services(ce, lab) {
  it('reaches a service on the node that the batch system gave it', async () => {
    const job = await ce.submit(serviceJob(ECHO, BOTH_K20));
    expect((await untilReady(ce, job)).node).toMatch(lab.k20Address ?? /^(127\.0\.0\.1|localhost)$/);
    const { port, close } = await ce.client().connect(job.id);
    expect(String(await exchange(port, 'hello').finally(close))).toBe('hello');
    await ce.client().cancel(job.id);
    await ce.record(job, 90_000);
  });
}
