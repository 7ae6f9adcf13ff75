import { MiB } from '../../../base/units.js';
import { listOutputs } from '../../../ce-server/workflows/outputs.js';
import { parseJobOrWorkflow } from '../../../jdl/workflow/parse.js';
import { JOB, many, outcomeOf } from '../rig.js';

const ENABLED = { workflows: { compound: true, schedules: true } };
const REFUSED = '`invalid-jdl`';

const sweep = (size, more = '') => `${JOB.jdl} JobType = "Parametric"; Parameters = ${size}; ${more}`;
const submitting =
  (make) =>
  (amount, { user }) =>
    user.try('POST', '/jobs', { ...JOB, jdl: make(amount) });
/** The client's parser, which is the CE's too. */
const expanding = (make) => (amount) =>
  outcomeOf(() => {
    const [jdl, files] = [make(amount)].flat();
    for (const node of parseJobOrWorkflow(jdl).expand(files)) void node;
  });
const names = (prefix, count) => many(count, (index) => `${prefix}${index}`, ',');

export const WORKFLOWS = [
  {
    what: 'Nodes of a compound job',
    most: 20_000,
    key: 'workflows.maxNodes',
    past: '`too-large`, before any node is made',
    config: { workflows: { compound: true, maxNodes: 5 } },
    tried: 5,
    refusal: /^413 .*makes 6 nodes, and this site allows 5/,
    attempt: submitting(sweep),
  },
  {
    what: 'The same, at any site',
    most: 100_000,
    past: `${REFUSED}, before any node is made`,
    refusal: /100,001 nodes/,
    attempt: (size) => outcomeOf(() => parseJobOrWorkflow(sweep(size))),
  },
  {
    what: 'Dependencies',
    most: 100_000,
    past: REFUSED,
    refusal: /over 100,000 dependencies/,
    attempt: expanding((count) => {
      const nodes = many(400, (index) => `a${index} = []; b${index} = [];`);
      const pairs = `{{${names('a', 400)}}, {${names('b', 250)}}}${', {a0, a1}'.repeat(count - 100_000)}`;
      return `${JOB.jdl} Type = "DAG"; Nodes = [${nodes}]; Dependencies = {${pairs}}`;
    }),
  },
  {
    what: "The nodes' own JDL files, in all",
    most: 4 * MiB,
    unit: 'bytes',
    past: REFUSED,
    refusal: /files come to over 4 MiB/,
    attempt: expanding((bytes) => [
      `Type = "Collection"; Nodes = {${many(5, (index) => `[File = "${index}"]`, ',')}}`,
      {
        ...[...Array(4).fill(MiB - 100), bytes - 4 * (MiB - 100)].map((size) =>
          `${JOB.jdl} #`.padEnd(size, 'a'),
        ),
      },
    ]),
  },
  {
    what: "The nodes' descriptions, once evaluated",
    most: 64 * MiB,
    unit: 'bytes',
    margin: MiB,
    past: REFUSED,
    refusal: /descriptions come to over 64 MiB/,
    attempt: expanding((bytes) => sweep(1024, `Arguments = "${'a'.repeat(bytes / 1024)}"`)),
  },
  {
    what: "The nodes' different input files",
    most: 20_000,
    past: '`too-large`',
    config: ENABLED,
    refusal: /^413 .*20000 different input files/,
    attempt: submitting((count) =>
      sweep(
        200,
        `InputSandbox = {${many(100, (index) => `"_PARAM_-${index}"`, ',')}${', "more"'.repeat(count - 20_000)}}`,
      ),
    ),
  },
  {
    what: "Files in a parent's output",
    most: 200_000,
    past: '`too-large`; fetch them by node',
    refusal: /over 200000 output files/,
    attempt(count) {
      const nodes = Array.from({ length: Math.ceil(count / 10_000) }, (_, place) => ({
        place,
        name: 'n',
        job: place,
      }));
      const store = {
        nodes: { page: (_, from) => nodes.slice(from) },
        jobs: { bySeq: (seq) => ({ seq, state: 'DONE-OK' }) },
      };
      const list = ({ seq }) => Array(Math.min(10_000, count - seq * 10_000)).fill({ name: 'f', size: 0 });
      return outcomeOf(() => listOutputs(store, { id: 'CREAM1' }, list));
    },
  },
  {
    what: 'Nodes in a page',
    most: 1000,
    past: '`invalid-input`',
    refusal: /^400 .*limit/,
    attempt: async (limit, { user }) =>
      user.try('GET', `/jobs/${await user.register(JOB.jdl)}/nodes?limit=${limit}`),
  },
  {
    what: 'Runs of a schedule in a minute, unless `workflows.minIntervalSeconds` is changed',
    most: 1,
    past: '`unsatisfiable`',
    config: ENABLED,
    refusal: /runs 30 s apart, and this site wants at least 60 s/,
    attempt: submitting(
      (runs) => `${JOB.jdl} Schedule = "${many(runs, (index) => 30 * index, ',')} * * * * *"`,
    ),
  },
];
