import { ATTRIBUTES } from '../attributes.js';
import type { Definition } from '../classad/syntax.js';
import { isList } from '../classad/values.js';
import { count, label } from '../kinds.js';
import { type ParsedJdl, readFile, readJob } from '../parse.js';
import { quote } from '../text.js';
import { cronProblem } from './cron.js';
import { Graph } from './graph.js';
import { findDefinition, Header, without } from './header.js';
import { NodeReader } from './node-reader.js';
import { readSweep } from './parametric.js';
import { MAX_NODES, type ParsedWorkflow } from './workflow.js';

type Body = Pick<ParsedWorkflow, 'kind' | 'size' | 'expand'> & Partial<ParsedWorkflow>;

/** As `parseJdl`, but it also takes a compound or a scheduled job. */
export function parseJobOrWorkflow(
  source: string,
  { file }: { file?: string } = {},
): ParsedJdl | ParsedWorkflow {
  const read = readFile(source, file);
  const header = findDefinition(read.definitions, 'Type', 'JobType', 'Schedule') && new Header(read);
  const body = header && (readCompound(header) ?? readScheduled(header));
  if (!body) return readJob(read);

  const { report } = header;
  const locate = (attribute: string) => {
    const found = findDefinition(read.definitions, attribute);
    return found && report.position(found.expression.offset);
  };
  if (body.size > MAX_NODES) {
    const [size, limit] = [body.size, MAX_NODES].map((number) => number.toLocaleString('en-US'));
    const offset = findDefinition(read.definitions, 'Parameters')?.expression.offset ?? 0;
    report.fail(
      offset,
      `Parameters makes ${size} nodes, and the limit is ${limit}; give each node several values`,
    );
  }
  const limit = header.take('Max_Running_Nodes', 'Max_Nodes_Running', 'MaxRunningNodes');
  return {
    name: header.read(header.take('JobName'), label, ATTRIBUTES.JobName.example),
    maxRunning: header.read(limit, count(MAX_NODES), '10'),
    nodeFiles: [],
    warnings: () => report.conclude(),
    locate,
    ...body,
  };
}

/** In the WMS a JobType may be a list, as in {"Parametric", "MPI"}. */
function wordsOf(header: Header, definition: Definition | undefined): string[] {
  const value = definition && header.evaluator.value(definition.expression);
  return (isList(value) ? value : [value]).filter((word) => typeof word === 'string');
}

function readCompound(header: Header): Body | undefined {
  const [type, jobType] = [header.take('Type'), header.take('JobType')];
  const kind = wordsOf(header, type).join().toLowerCase();
  const words = wordsOf(header, jobType);
  const others = words.filter((word) => word.toLowerCase() !== 'parametric');
  const isSweep = jobType && others.length < words.length;
  const isGraph = type && (kind === 'dag' || kind === 'collection');
  if (!isSweep && !isGraph) return undefined;

  const schedule = header.take('Schedule');
  if (schedule) header.fail(schedule, 'Schedule repeats one job, and not a compound one; remove it');
  if (isSweep && isGraph)
    header.fail(jobType, 'a collection or DAG cannot be parametric too; keep Type or JobType');
  if (isSweep) return { kind: 'parametric', ...readSweep(header, jobType, others.join() || 'Normal') };
  if (!isGraph) return undefined;
  const graph = new Graph(header, type, kind === 'dag');
  const { size, nodeFiles } = graph;
  return { kind, size, nodeFiles, expand: (files) => graph.expand(files), warnings: () => graph.warnings() };
}

function readScheduled(header: Header): Body | undefined {
  const schedule = header.take('Schedule');
  const cron = header.read(schedule, label, ATTRIBUTES.Schedule.example)?.trim();
  if (!schedule || cron === undefined) return undefined;
  const problem = cronProblem(cron);
  if (problem) header.fail(schedule.expression, `Schedule ${quote(cron)} ${problem}`);
  function* expand() {
    const definitions = without(header.definitions, 'Schedule').filter((each) => !header.isOwn(each));
    const run = new NodeReader().read(
      '',
      { definitions, report: header.report },
      { outer: header.evaluator },
    );
    yield { ...run, after: [] };
  }
  return { kind: 'schedule', cron, size: 1, expand };
}
