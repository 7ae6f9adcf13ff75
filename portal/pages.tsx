import { useErrorBoundary } from 'preact/hooks';
import type { Whoami } from '../ce-server/rest/schemas.js';
import { AdminPage } from './admin/page.js';
import { JobPage } from './job/page.js';
import { JobsPage } from './jobs/page.js';
import { link } from './route.js';
import { SitePage } from './site/page.js';
import { SubmitPage } from './submit/page.js';
import { Notice } from './ui/feedback.js';
import { Empty, Page } from './ui/layout.js';
import { UsagePage } from './usage/page.js';

interface Props {
  readonly path: string;
  readonly query: URLSearchParams;
  readonly user: Whoami;
}

const Missing = () => (
  <Page title="No such page">
    <Empty title="The portal has nothing at this address">
      Go to <a href={link('/')}>the site</a> or <a href={link('/jobs')}>the jobs</a>.
    </Empty>
  </Page>
);

/** The page of an address. */
export function Pages({ path, query, user }: Props) {
  const [fault] = useErrorBoundary((error) => console.error(error)) as [Error | undefined, unknown];
  if (fault)
    return (
      <Page title="This page has failed">
        <Notice tone="bad" title="Reload it, in case the CE has been upgraded">
          {String(fault)}
        </Notice>
      </Page>
    );
  const id = /^\/jobs\/(\w+)$/.exec(path)?.[1];
  if (id) return <JobPage id={id} query={query} user={user} />;
  switch (path) {
    case '/':
    case '/sign-in':
      return <SitePage query={query} />;
    case '/jobs':
      return <JobsPage query={query} user={user} />;
    case '/submit':
      return <SubmitPage query={query} user={user} />;
    case '/usage':
      return <UsagePage query={query} isAdmin={user.isAdmin} />;
    case '/admin':
      return <AdminPage />;
    default:
      return <Missing />;
  }
}
