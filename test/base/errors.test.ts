import { expect, it } from 'vitest';
import { messageOf } from '../../base/errors.js';

it('gives the reason when no address of a host can be reached', () => {
  const failures = ['::1', '127.0.0.1'].map((address) => new Error(`connect ECONNREFUSED ${address}:2170`));
  expect(messageOf(new AggregateError(failures))).toBe('connect ECONNREFUSED ::1:2170');
  expect(messageOf(new AggregateError(failures, 'no mirror answers'))).toBe('no mirror answers');
});
