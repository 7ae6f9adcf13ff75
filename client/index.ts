// The public entry `crema/client`.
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
  RecordPage,
  Report,
  ReportQuery,
  SandboxFile,
  ServiceInfo,
  UsageRecord,
} from '../ce-server/rest/schemas.js';
export { Client, type ClientOptions, type ListFilter, type SubmitOptions } from './client.js';
export { discover, type DiscoveredQueue, type DiscoverOptions, type Discovery } from './discover.js';
export type { ConnectOptions, Forwarding } from './forward.js';
