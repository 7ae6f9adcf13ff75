// The public entry `crema/client`. Each export is described, with an example, where it is defined.
export { CremaError, type ErrorCode } from '../base/errors.js';
export { TryLater } from '../base/try-later.js';
export type {
  Delegation,
  JobDetails,
  JobEvent,
  JobNode,
  JobState,
  JobStatus,
  PortalLink,
  SandboxFile,
  ServiceInfo,
  UsageQuery,
  UsageRecord,
  UsageRecordPage,
  UsageReport,
} from './answers.js';
export { Client, type ClientOptions, type ListFilter, type SubmitOptions } from './client.js';
export { discover, type DiscoveredQueue, type DiscoverOptions, type Discovery } from './discover.js';
export type { ConnectOptions, Forwarding } from './forward.js';
export { UnsettledSubmission } from './unsettled.js';
