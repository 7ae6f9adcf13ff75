import { CremaError, type ErrorCode } from '../../base/errors.js';
import { formatDiagnostic } from '../../jdl/index.js';
import { shortestGapSeconds } from '../../jdl/workflow/cron.js';
import type { ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { WorkflowSettings } from '../config/workflows.js';

const NAMES = {
  parametric: ['JobType', 'Parametric'],
  collection: ['Type', 'Collection'],
  dag: ['Type', 'DAG'],
} as const;

/** Refuses what the site has not enabled, or allows less of. This comes before any node is made. */
export function checkAllowed(
  { kind, size, cron = '', locate }: ParsedWorkflow,
  settings: WorkflowSettings,
): void {
  const refuse = (code: ErrorCode, attribute: string, problem: string) => {
    const [position, message] = [locate(attribute), `${attribute} ${problem}`];
    throw new CremaError(code, position ? formatDiagnostic({ ...position, message }) : message);
  };
  if (kind === 'schedule') {
    if (!settings.schedules)
      refuse(
        'unsatisfiable',
        'Schedule',
        'is not enabled at this site (workflows.schedules); run crema submit from your own cron',
      );
    const [gap, least] = [shortestGapSeconds(cron), settings.minIntervalSeconds];
    if (gap < least)
      refuse(
        'unsatisfiable',
        'Schedule',
        `has runs ${gap} s apart, and this site wants at least ${least} s between them`,
      );
    return;
  }
  const [attribute, value] = NAMES[kind];
  if (!settings.compound)
    refuse(
      'unsatisfiable',
      attribute,
      `"${value}" is not enabled at this site (workflows.compound); submit each node as a job of its own`,
    );
  if (size > settings.maxNodes)
    refuse(
      'too-large',
      kind === 'parametric' ? 'Parameters' : 'Nodes',
      `makes ${size} nodes, and this site allows ${settings.maxNodes}; split the job`,
    );
}
