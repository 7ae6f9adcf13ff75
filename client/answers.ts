// What a `Client` resolves to, by the names that its users know. The CE's /api/v1/openapi.json describes each field.
import type * as api from '../ce-server/rest/schemas.js';

/**
 * One of CREAM's states. A job ends in `DONE-OK`, `DONE-FAILED`, `CANCELLED` or `ABORTED`.
 *
 * @example
 * const active: JobState[] = ['RUNNING', 'REALLY-RUNNING'];
 */
export type JobState = api.JobState;

/**
 * Where a job stands.
 *
 * @example
 * const { state, exitCode, reason } = await ce.status(id);
 */
export type JobStatus = api.JobStatus;

/**
 * A job's status, with its description, delegation, sandbox URIs and events.
 *
 * @example
 * const { jdl, events } = await ce.details(id);
 */
export type JobDetails = api.JobDetails;

/**
 * A change of a job's state.
 *
 * @example
 * for (const { at, state } of await ce.history(id)) console.log(at, state);
 */
export type JobEvent = api.JobEvent;

/**
 * One job of a DAG, a collection or a parametric job.
 *
 * @example
 * for await (const { id, state } of ce.nodes(workflow.id)) console.log(id, state);
 */
export type JobNode = api.JobNode;

/**
 * A file of a job's input or output, with its size in bytes.
 *
 * @example
 * for (const { name, size } of await ce.output(id, 'results')) console.log(name, size);
 */
export type SandboxFile = api.SandboxFile;

/**
 * A proxy that the CE keeps for its owner's jobs.
 *
 * @example
 * const { id, expiresAt } = await ce.delegate({ lifetimeSeconds: 3600 });
 */
export type Delegation = api.Delegation;

/**
 * What a CE says of itself.
 *
 * @example
 * const { version, batchSystem, ceIds } = await ce.serviceInfo();
 */
export type ServiceInfo = api.ServiceInfo;

/**
 * A link that signs one browser in to the CE's portal, once.
 *
 * @example
 * const { url, expiresAt } = await ce.portalLink();
 */
export type PortalLink = api.PortalLink;

/**
 * Which jobs a usage report counts, and how it groups them. Days are in UTC.
 *
 * @example
 * await ce.usage({ by: ['vo', 'month'], from: '2026-01-01' });
 */
export type UsageQuery = api.ReportQuery;

/**
 * Hours of CPUs and GPUs for each group and in all, and the jobs that left their GPUs idle for longest.
 *
 * @example
 * const { rows, total, idle } = await ce.usage();
 */
export type UsageReport = api.Report;

/**
 * What one run of a job used.
 *
 * @example
 * for (const { jobId, startTime, endTime } of page.records) console.log(jobId, endTime - startTime);
 */
export type UsageRecord = api.UsageRecord;

/**
 * The usage records after a cursor, and the cursor for those that follow.
 *
 * @example
 * const { records, next, hasMore } = await ce.usageRecords({ cursor });
 */
export type UsageRecordPage = api.RecordPage;
