import { dirname } from 'node:path';
import { Command, Option } from 'commander';
import { CremaError } from '../../base/errors.js';
import { BATCH_TYPES, type BatchType } from '../../blah/types.js';
import type { ParsedJdl } from '../../jdl/index.js';
import { isWorkflow, type ParsedNode, type ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import { readJdl } from '../files.js';
import { configOption, examples, jsonOption } from '../options.js';
import { note, print, printFields, printJson, printTable, warn } from '../terminal.js';

const MAX_LISTED = 50;

/** Validates a file, and prints its warnings. A workflow comes with all its nodes. */
async function parse(
  file: string,
): Promise<{ job: ParsedJdl } | { workflow: ParsedWorkflow; nodes: ParsedNode[] }> {
  const { formatDiagnostic } = await import('../../jdl/index.js');
  const { parseAny, readNodeFiles } = await import('../../client/preparation.js');
  const parsed = await parseAny(await readJdl(file), file);
  const nodes = isWorkflow(parsed) ? [...parsed.expand(readNodeFiles(parsed, ['.', dirname(file)]))] : [];
  (isWorkflow(parsed) ? parsed.warnings() : parsed.warnings).map(formatDiagnostic).forEach(warn);
  return isWorkflow(parsed)
    ? { workflow: parsed, nodes: nodes.filter((node) => node !== undefined) }
    : { job: parsed };
}

/** The job of a file or, of a workflow, one node: by default the first. */
async function jobOf(file: string, name: string | undefined): Promise<ParsedJdl> {
  const parsed = await parse(file);
  const nodes = 'nodes' in parsed ? parsed.nodes : [];
  if ('job' in parsed && name === undefined) return parsed.job;
  const node =
    name === undefined ? nodes[0] : nodes.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (!node)
    throw new CremaError(
      'invalid-input',
      `${file} has no node ${name ?? ''}; crema jdl check lists its nodes`,
    );
  if (name === undefined && nodes.length > 1)
    note(`This is node ${node.name}, the first of ${nodes.length}; --node names another.`);
  return { ...node, warnings: [] };
}

const printSummary = (summary: object): void =>
  printFields(Object.entries(summary).map(([key, value]) => [key, value ? [value].flat().join(', ') : null]));

const check = new Command('check')
  .description('validate a JDL; it needs neither a CE nor the input files')
  .argument('<file>', 'the JDL, ADL or xRSL, or - for standard input')
  .addOption(jsonOption())
  .addHelpText('after', examples('crema jdl check disvis.jdl --json'))
  .action(async (file: string, { json }: { json?: boolean }) => {
    const { summarise } = await import('../../jdl/summary.js');
    const parsed = await parse(file);
    if ('job' in parsed || parsed.workflow.kind === 'schedule') {
      const summary =
        'job' in parsed
          ? summarise(parsed.job.spec)
          : { ...parsed.nodes.map(({ spec }) => summarise(spec))[0], schedule: parsed.workflow.cron };
      if (json) return printJson(summary);
      print(`${file} is valid`);
      return printSummary(summary);
    }
    const { kind, maxRunning = null } = parsed.workflow;
    const nodes = parsed.nodes.map(({ name, after, spec }) => ({
      name,
      after: after.map((place) => parsed.nodes[place]?.name),
      ...summarise(spec),
    }));
    if (json) return printJson({ kind, maxRunning, nodes });
    print(`${file} is valid`);
    printSummary({ kind, nodes: nodes.length, maxRunning });
    printTable(
      nodes
        .slice(0, MAX_LISTED)
        .map(({ name, after, executable, arguments: words }) => [
          `    ${name}`,
          `${executable} ${words}`.slice(0, 60),
          after.length > 0 ? `after ${after.join(', ')}` : '',
        ]),
    );
    if (nodes.length > MAX_LISTED) print(`    and ${nodes.length - MAX_LISTED} more, which --json lists`);
  });

interface ScriptOptions {
  readonly lrms?: BatchType;
  readonly queue?: string;
  readonly config?: string;
  readonly node?: string;
}

const script = new Command('script')
  .description('print the batch script that a JDL would become')
  .argument('<file>', 'the JDL, ADL or xRSL, or - for standard input')
  .addOption(
    new Option('--lrms <type>', "the batch system; by default the configuration's").choices(BATCH_TYPES),
  )
  .option('-q, --queue <name>', 'the queue')
  .option('--node <name>', 'of a compound job, this node; by default the first')
  .addOption(configOption())
  .addHelpText(
    'after',
    examples(
      'crema jdl script disvis.jdl --lrms slurm    # every model is taken as offered',
      'crema jdl script disvis.jdl -c crema.yaml   # as this site would run it',
    ),
  )
  .action(
    async (file: string, { lrms, queue, node, config: configFile }: ScriptOptions, command: Command) => {
      const { loadConfig } = await import('../../ce-server/config/load.js');
      const { previewScript } = await import('../../ce-server/preview.js');
      const config = configFile === undefined ? undefined : loadConfig(configFile).config;
      const site = config ?? lrms ?? command.error('error: give --lrms or --config');
      if (config && lrms !== undefined && lrms !== config.lrms.type) {
        throw new CremaError(
          'invalid-input',
          `${configFile ?? ''} is for ${config.lrms.type}, not ${lrms}; leave out --lrms or --config`,
        );
      }
      process.stdout.write(await previewScript(await jobOf(file, node), queue, site, warn));
    },
  );

export const jdl = new Command('jdl')
  .description('check a JDL, or see its batch script')
  .addCommand(check)
  .addCommand(script)
  .addHelpText('after', examples('crema jdl check disvis.jdl', 'crema jdl script disvis.jdl --lrms slurm'));
