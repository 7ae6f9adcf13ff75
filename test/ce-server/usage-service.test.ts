import { expect, it } from 'vitest';
import { UsageService } from '../../ce-server/usage/service.js';

it('lets 8 reports of one user wait, and 64 in all, and takes more once those have gone', async () => {
  const service = new UsageService();
  // A report whose caller has left waits like any other, and is then not made.
  const ask = (owner) =>
    service.report({ identity: { owner } }, {}, AbortSignal.abort()).then(
      () => 'taken',
      ({ code }) => code,
    );
  const takenOf = async (owners) => {
    const answers = await Promise.all(owners.map(ask));
    await service.stop();
    return [answers.filter((answer) => answer === 'taken').length, answers.at(-1)];
  };
  expect(await takenOf(Array(9).fill('alice'))).toEqual([8, 'unavailable']);
  expect(await takenOf(Array.from({ length: 65 }, (_, i) => `user${i}`))).toEqual([64, 'unavailable']);
  expect(await ask('alice')).toBe('taken');
});
