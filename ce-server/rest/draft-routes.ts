import { listExamples } from '../web/examples.js';
import * as schemas from './draft-schemas.js';
import { API, route } from './route.js';

export const draftRoutes = [
  route({
    method: 'post',
    path: `${API}/jobs/check`,
    summary: 'Judge a job without submitting it, and show its batch script',
    body: schemas.draft,
    result: schemas.verdict,
    handle: ({ drafts, caller, body }) => drafts.check(caller(), body),
  }),
  route({
    method: 'get',
    path: `${API}/examples`,
    summary: 'The example jobs, with their input files',
    result: schemas.examples,
    handle: () => ({ examples: listExamples() }),
  }),
];
