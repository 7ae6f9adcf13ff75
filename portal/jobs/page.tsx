import { sum } from '../../base/sum.js';
import type { JobCounts, JobPage, Site, Whoami } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { count } from '../format.js';
import { link, linkWith } from '../route.js';
import { Choice } from '../ui/choice.js';
import { Loaded } from '../ui/feedback.js';
import { CheckFilter, DayFilter, SearchFilter, SelectFilter, setFilter } from '../ui/filters.js';
import { Empty, Page } from '../ui/layout.js';
import { JobTable } from './job-table.js';
import { GROUPS, statesOf } from './states.js';

const PAGE_SIZE = 50;

const Nothing = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty title="No job matches">
      <a href={link('/jobs')}>Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No jobs yet">
      <a href={link('/submit')}>Submit one here</a>, or run <code>crema submit job.jdl</code>. It appears at
      once.
    </Empty>
  );

/** `trail` is the cursors that led here, so that the way back is known. */
function Pager({ trail, page, total }: { trail: readonly string[]; page: JobPage; total?: number }) {
  const skipped = trail.length * PAGE_SIZE;
  const toTop = () => scrollTo(0, 0);
  return (
    <nav class="row spread" aria-label="Pages">
      <p class="note">
        {count(skipped + 1)} to {count(skipped + page.jobs.length)}
        {total !== undefined && ` of ${count(total)}`}
      </p>
      <div class="row">
        {trail.length > 0 && (
          <a class="button" href={linkWith({ page: trail.slice(0, -1).join('.') })} onClick={toTop}>
            Newer
          </a>
        )}
        {page.next && (
          <a class="button" href={linkWith({ page: [...trail, page.next].join('.') })} onClick={toTop}>
            Older
          </a>
        )}
      </div>
    </nav>
  );
}

export function JobsPage({ query, user }: { query: URLSearchParams; user: Whoami }) {
  const [q, group] = [query.get('q')?.trim(), query.get('state') ?? ''];
  const filter = {
    q,
    queue: query.get('queue'),
    since: query.get('since'),
    dn: query.has('mine') ? user.dn : null,
    // A sweep would bury all else, but a search should find its nodes. A workflow itself is in no one queue.
    nodes: query.has('nodes') || q || query.get('queue') ? null : 'false',
  };
  const trail = query.get('page')?.split('.') ?? [];
  const state = statesOf(group).join();
  const list = useResource<JobPage>(
    '/jobs',
    { ...filter, state, limit: PAGE_SIZE, cursor: trail.at(-1) },
    2000,
  );
  const counts = useResource<JobCounts>('/jobs/counts', filter, 3000).data;
  const queues = useResource<Site>('/site').data?.queues.map(({ name }) => name) ?? [];

  const options = [
    { value: '', label: 'All', count: counts?.total },
    ...Object.entries(GROUPS).map(([value, label]) => ({
      value,
      label,
      count: counts && sum(statesOf(value), (each) => counts.states[each]),
    })),
  ];
  return (
    <Page
      title="Jobs"
      note={`${user.isAdmin ? "Everybody's" : 'Your'} jobs, live`}
      actions={
        <a class="button primary" href={link('/submit')}>
          Submit a job
        </a>
      }
    >
      <div class="filters" role="search">
        <SearchFilter name="q" label="Search" hint="Name, id, reason, user or VO" />
        <SelectFilter name="queue" label="Queue" all="All" options={queues} />
        <DayFilter name="since" label="Since" value={filter.since ?? ''} />
        {user.isAdmin && <CheckFilter name="mine" label="Only mine" />}
        {!q && !filter.queue && <CheckFilter name="nodes" label="Nodes of workflows" />}
      </div>
      <div class="card jobs">
        <Choice
          label="State"
          options={options}
          value={group}
          onChange={(value) => setFilter('state', value)}
        />
        <Loaded of={list}>
          {(page) =>
            page.jobs.length === 0 ? (
              <Nothing isFiltered={query.size > 0} />
            ) : (
              <>
                <JobTable jobs={page.jobs} hasUsers={user.isAdmin} />
                <Pager
                  trail={trail}
                  page={page}
                  total={options.find(({ value }) => value === group)?.count}
                />
              </>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
