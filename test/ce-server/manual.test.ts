import { it } from 'vitest';
import { z } from 'zod';
import { COMMON_OPTIONS } from '../../blah/options.js';
import { BATCH_TYPES } from '../../blah/types.js';
import { isLive } from '../../ce-server/config/live-keys.js';
import { configSchema } from '../../ce-server/config/schema.js';
import { ROUTES } from '../../ce-server/rest/routes.js';
import { code, expectTables, keyTable, table } from '../support/manual.js';

it('docs/configuration.md has every key', async () => {
  const type = z
    .enum(BATCH_TYPES)
    .describe(`${BATCH_TYPES.map(code).join(', ')}. Each has more keys, on [its page](batch-systems.md)`);
  const lrms = z.object({ type, ...COMMON_OPTIONS.shape });
  await expectTables('docs/configuration.md', {
    configSchema: keyTable(configSchema.extend({ lrms }), '', isLive),
  });
});

it('docs/api.md has every route', async () => {
  const rows = ROUTES.map(({ method, path, summary, access }) => [
    code(`${method.toUpperCase()} ${path.replace(/:(\w+)/g, '{$1}')}`),
    access === 'public' && path !== '/metrics' ? `${summary}; needs no credential` : summary,
  ]);
  await expectTables('docs/api.md', { ROUTES: table(['Route', 'Does'], rows) });
});
