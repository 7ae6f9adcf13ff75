// Who gets what from each route. A row is: what Alice has, the status for Bob and for her, and the request's content.
// Bob shares her Unix account. Strangers are refused everywhere, except where `isPublic`.
import { given, JDL, soon, XRSL } from './walk.js';

const { nothing, registered, awaitingInput, awaitingArcInput, running, held, ended } = given;
const { wrapper, delegation, unsigned, lease, service } = given;

const banned = async (ce) => ({
  id: String((await ce.http('POST', '/admin/bans', { user: 'ada', json: { name: '/third' } })).json.id),
});

const row = (has, other, owner, more) => ({ has, other, owner, ...more });
const forAll = (status, more) => row(nothing, status, status, more);
/** Both are answered, but only she with her things. */
const listing = (has, more) => row(has, 200, 200, { ...more, lists: true });
const forAdministrators = (content) => row(nothing, 403, 403, { content, administrator: 200 });
const body = (value) => ({ content: () => (typeof value === 'string' ? value : JSON.stringify(value)) });

/** These take a job's secret and no proxy, so the two statuses are for the secrets of Bob's job and of hers. */
const forWrapper = (status, more) => row(wrapper, 401, status, more);

export const REST = {
  'POST /api/v1/jobs': forAll(201, body({ jdl: JDL, autoStart: false })),
  'POST /api/v1/jobs/bulk': forAll(200, body({ jobs: [{ jdl: JDL, autoStart: false }] })),
  'GET /api/v1/jobs': listing(registered),
  'GET /api/v1/jobs/counts': forAll(200),
  'POST /api/v1/jobs/check': forAll(200, body({ jdl: 'Executable = "/bin/true";', script: true })),
  'GET /api/v1/examples': forAll(200),
  'GET /api/v1/site': forAll(200),
  'GET /api/v1/site/nodes': forAll(200),
  'GET /api/v1/site/history': forAll(200),
  'GET /api/v1/jobs/:id': row(ended, 404, 200),
  'GET /api/v1/jobs/:id/history': row(ended, 404, 200),
  'GET /api/v1/jobs/:id/details': row(ended, 404, 200),
  'POST /api/v1/jobs/:id/start': row(registered, 404, 200),
  'POST /api/v1/jobs/:id/cancel': row(registered, 404, 200),
  'POST /api/v1/jobs/:id/suspend': row(running, 404, 200),
  'POST /api/v1/jobs/:id/resume': row(held, 404, 200),
  'GET /api/v1/jobs/:id/nodes': row(given.failedSweep, 404, 200),
  'POST /api/v1/jobs/:id/resubmit': row(given.failedSweep, 404, 200, body({ failed: true })),
  'DELETE /api/v1/jobs/:id': row(registered, 404, 204),
  'GET /api/v1/events': listing(ended, { query: '?after=0', isStream: true }),
  'PUT /api/v1/jobs/:id/input/:name': row(awaitingInput, 404, 200, { name: 'in', ...body('data') }),
  'GET /api/v1/jobs/:id/output': row(ended, 404, 200),
  'GET /api/v1/jobs/:id/output/:name': row(ended, 404, 200, { name: 'out' }),
  'GET /api/v1/jobs/:id/logs': row(ended, 404, 200),
  'GET /api/v1/jobs/:id/service': row(service, 404, 200, { administrator: 403 }),
  'POST /api/v1/jobs/:id/connection': row(service, 404, 200, { administrator: 403 }),
  'POST /api/v1/delegations': forAll(201),
  'PUT /api/v1/delegations/:id': row(unsigned, 404, 200, {
    content: ({ chain }) => JSON.stringify({ chain }),
  }),
  'GET /api/v1/delegations/:id': row(delegation, 404, 200),
  'DELETE /api/v1/delegations/:id': row(delegation, 404, 204),
  'GET /api/v1/usage': row(ended, 200, 200, { query: '?by=user' }),
  'GET /api/v1/usage/records': forAdministrators(),
  'GET /api/v1/submission': forAll(200),
  'PUT /api/v1/submission': forAdministrators(() => '{"enabled":true}'),
  'GET /api/v1/service': forAll(200),
  'GET /api/v1/whoami': forAll(200),
  'POST /api/v1/portal/links': forAll(201),
  'DELETE /api/v1/portal/links': forAll(200),
  'POST /api/v1/portal/sign-in': forAll(401, body({ link: 'no-certificate-stands-in-for-one' })),
  'DELETE /api/v1/portal/sign-in': forAll(409),
  'GET /api/v1/openapi.json': forAll(200, { isPublic: true }),
  'GET /api/v1/admin/health': forAdministrators(),
  'GET /api/v1/admin/bans': forAdministrators(),
  'POST /api/v1/admin/bans': row(nothing, 403, 403, { ...body({ name: '/other' }), administrator: 201 }),
  'DELETE /api/v1/admin/bans/:id': row(banned, 403, 403, { administrator: 204 }),
  'GET /api/v1/admin/outbox': forAdministrators(),
  'POST /api/v1/admin/outbox/send': row(nothing, 403, 403, { administrator: 409 }),
  'GET /api/v1/admin/jobs/:id': row(ended, 403, 403, { administrator: 200 }),
  'POST /api/v1/admin/reload': forAdministrators(),
  // By their address, which is loopback here.
  'GET /metrics': forAll(200, { isPublic: true }),
  'GET /health': forAll(200, { isPublic: true }),
  'POST /api/v1/attempts/:id/report': forWrapper(204, body('outcome=started\nbatch=1')),
  'POST /api/v1/attempts/:id/claim': forWrapper(409, body('1')),
  'POST /api/v1/attempts/:id/service': forWrapper(409),
  'GET /api/v1/attempts/:id/proxy': forWrapper(200),
  'GET /api/v1/attempts/:id/input': forWrapper(404, { query: '?name=absent' }),
  'GET /api/v1/attempts/:id/earlier': forWrapper(404, { query: '?name=absent' }),
  'PUT /api/v1/attempts/:id/output': forWrapper(204, { query: '?name=result', ...body('data') }),
  'PUT /api/v1/attempts/:id/log': forWrapper(204, { query: '?stream=stderr&offset=0', ...body('data') }),
};

const filter = ({ id }) => ({ jobId: { id, creamURL: 'https://localhost' } });
const onJob = (has) => row(has, 404, 200, { content: filter });
const byId = { content: ({ id }) => id };
const byDelegation = { content: ({ id }) => ({ delegationID: id }) };

export const SOAP = {
  JobRegister: forAll(200, { content: () => ({ jobDescriptionList: { JDL, autoStart: false } }) }),
  JobStart: onJob(registered),
  JobCancel: onJob(registered),
  JobPurge: onJob(registered),
  JobSuspend: onJob(running),
  JobResume: onJob(held),
  JobStatus: onJob(ended),
  JobInfo: onJob(ended),
  JobList: listing(registered),
  QueryEvent: listing(ended, {
    content: () => ({ eventType: 'JOB_STATUS', maxQueryEventResultSize: 10_000 }),
  }),
  setLease: forAll(200, { content: () => ({ leaseId: 'mine', leaseTime: soon() }) }),
  getLease: row(lease, 404, 200, byId),
  getLeaseList: listing(lease),
  deleteLease: row(lease, 404, 200, byId),
  JobSetLeaseId: row(registered, 404, 200, { content: (job) => ({ jobFilter: filter(job) }) }),
  getServiceInfo: forAll(200),
  acceptNewJobSubmissions: forAdministrators(() => 'true'),
  getProxyReq: forAll(200, { content: () => ({ delegationID: 'mine' }) }),
  getNewProxyReq: forAll(200),
  renewProxyReq: row(delegation, 404, 200, byDelegation),
  putProxy: row(unsigned, 404, 200, { content: ({ id, chain }) => ({ delegationID: id, proxy: chain }) }),
  getTerminationTime: row(delegation, 404, 200, byDelegation),
  destroy: row(delegation, 404, 200, byDelegation),
  getVersion: forAll(200),
  getInterfaceVersion: forAll(200),
  getServiceMetadata: forAll(200, { content: () => ({ key: 'version' }) }),
};

const onArcJob = (has, status) =>
  row(has, 404, status, { content: ({ id }) => JSON.stringify({ job: [{ id }] }) });

/** Below `/arex/rest`, and the version. */
export const ARC = {
  'GET ': forAll(200),
  'GET /info': forAll(200),
  'GET /delegations': listing(delegation),
  'POST /delegations?action=new': forAll(201),
  'PUT /delegations/:id': row(unsigned, 404, 200, { content: ({ chain }) => chain }),
  'POST /delegations/:id?action=renew': row(delegation, 404, 201),
  'POST /delegations/:id?action=get': row(delegation, 404, 200),
  'POST /delegations/:id?action=delete': row(delegation, 404, 200),
  'GET /jobs': listing(registered),
  'POST /jobs?action=new': forAll(201, body(XRSL)),
  'POST /jobs?action=status': onArcJob(ended, 200),
  'POST /jobs?action=info': onArcJob(ended, 200),
  'POST /jobs?action=delegations': onArcJob(ended, 200),
  'POST /jobs?action=kill': onArcJob(registered, 202),
  'POST /jobs?action=clean': onArcJob(registered, 202),
  'POST /jobs?action=restart': onArcJob(held, 202),
  'GET /jobs/:id/session/:name': row(ended, 404, 200, { name: 'out' }),
  'PUT /jobs/:id/session/:name': row(awaitingArcInput, 404, 200, { name: 'in', ...body('data') }),
  'PROPFIND /jobs/:id/session/:name': row(ended, 404, 207, { name: '' }),
  'GET /jobs/:id/diagnose/:name': row(ended, 404, 200, { name: 'description' }),
};
