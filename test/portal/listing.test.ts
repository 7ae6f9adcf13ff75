import { expect, it, vi } from 'vitest';
import { jobRoutes } from '../../ce-server/rest/job-routes.js';

const listing = jobRoutes.find(({ method, path }) => method === 'get' && path === '/api/v1/jobs');

it.each([
  [{ state: 'idle', queue: 'gpu' }, 'main'],
  [{ q: 'lysozyme' }, 'search'],
  [{ nodes: 'false' }, 'search'],
])('a list of jobs by %j is made in the %s thread', async (query, thread) => {
  const threads = { main: vi.fn(() => []), search: vi.fn(async () => []) };
  await listing.handle({
    query: listing.query.parse(query),
    caller: () => ({}),
    jobs: { list: threads.main },
    searches: { find: threads.search },
  });
  expect(Object.keys(threads).filter((name) => threads[name].mock.calls.length > 0)).toEqual([thread]);
});
