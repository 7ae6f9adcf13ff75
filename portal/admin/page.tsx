import type { HealthDetails } from '../../ce-server/rest/admin-schemas.js';
import { useResource } from '../api/use-resource.js';
import { Loaded } from '../ui/feedback.js';
import { Page } from '../ui/layout.js';
import { Bans } from './bans.js';
import { Drain } from './drain.js';
import { Health } from './health.js';
import { Outbox } from './outbox.js';

export function AdminPage() {
  const health = useResource<HealthDetails>('/admin/health', {}, 5000);
  return (
    <Page title="Administration" note="What you change here is written to the audit log">
      <Loaded of={health}>
        {(data) => (
          <>
            <div class="columns">
              <Health health={data} />
              <div class="stack">
                <Drain health={data} onChange={health.reload} />
                <Outbox />
              </div>
            </div>
            <Bans />
          </>
        )}
      </Loaded>
    </Page>
  );
}
