// The kernel itself judges each command line: a program that only fails stands in for every batch command.
import { beforeAll, describe, expect, it } from 'vitest';
import { BATCH_TYPES } from '../../blah/types.js';
import { openBatchSystem } from '../../ce-server/batch-system.js';
import { configSchema } from '../../ce-server/config/schema.js';
import { shims } from '../support/ce.js';
import { scratch } from '../support/scratch.js';

const JOBS = Array.from({ length: 150_000 }, (_, i) => ({
  tag: `crema_${i}`,
  account: `a_long_pool_account_${i % 10_000}`,
  batchId: String(4_000_000_000 + i),
}));

describe.each(BATCH_TYPES.filter((type) => type !== 'local' && type !== 'kubernetes'))(
  '%s, with 150,000 jobs of 10,000 accounts',
  (type) => {
    let adapter;
    beforeAll(async () => {
      const system = await openBatchSystem(
        configSchema.parse({ site: { name: 'ANY' }, lrms: { type } }),
        () => {},
      );
      adapter = system.adapter;
      const programs = adapter.capabilities.programs.map((name) => [name, 'echo was started; exit 1']);
      Object.assign(system.runner.env, {
        PATH: shims(Object.fromEntries(programs), ''),
        SGE_ROOT: scratch(),
      });
    });

    it('can start its status command', () => expect(adapter.poll(JOBS)).rejects.toThrow('was started'));

    // Grid Engine's history is a file, and Torque has none.
    if (type !== 'sge' && type !== 'torque')
      it('can start its history command', () => expect(adapter.history(JOBS)).rejects.toThrow('was started'));
  },
);
