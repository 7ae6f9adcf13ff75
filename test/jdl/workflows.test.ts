import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatDiagnostic, parseJdl } from '../../jdl/index.js';
import { nextTime, shortestGapSeconds } from '../../jdl/workflow/cron.js';
import { uploadName } from '../../jdl/workflow/node-reader.js';
import { parseJobOrWorkflow } from '../../jdl/workflow/parse.js';
import { describeWith, root, samples } from '../support/needs.js';

function read(text, files) {
  const workflow = parseJobOrWorkflow(text);
  const nodes = [...workflow.expand(files)].filter(Boolean);
  const warnings = workflow.warnings().map(formatDiagnostic);
  return { ...workflow, nodes, names: nodes.map(({ name }) => name), warnings };
}

const RUN = 'Executable = "/bin/echo";';
const sweep = (more) => `JobType = "Parametric"; ${RUN} ${more}`;
const dag = (nodes, more = '') => `Type = "DAG"; ${RUN} Nodes = [ ${nodes} ]; ${more}`;
const ABC = 'a = [ Description = [] ]; b = [ Description = [] ]; c = [ Description = [] ];';
const argumentsOf = ({ nodes }) => nodes.map(({ spec }) => spec.command.arguments.text);

describe('a parametric job', () => {
  it.each([
    ['Parameters = 6; ParameterStart = 1; ParameterStep = 2', ['1', '3', '5']],
    ['Parameters = 3', ['0', '1', '2']],
    ['Parameters = 1; ParameterStart = -2', ['-2', '-1', '0']],
    ['n = 2; Parameters = n * 2; ParameterStep = 3', ['0', '3']],
    ['Parameters = {"a", 7, word, 0.5}', ['a', '7', 'word', '0.5']],
    [
      'Parameters = {1.0, 2.50, -0.0, 001, 1e-3, 1 + 1, 0x10}',
      ['1.0', '2.50', '-0.0', '001', '1e-3', '2', '16'],
    ],
    ['Parameters = {a, b, c, d}; ParameterStart = 1; ParameterStep = 2', ['b', 'd']],
  ])('with %s has the values %j', (parameters, values) => {
    const parsed = read(sweep(`Arguments = "_PARAM_"; ${parameters}`));
    expect(argumentsOf(parsed)).toEqual(values);
    expect(parsed).toMatchObject({ size: values.length, warnings: [] });
    expect(parsed.names).toEqual(values.map((value) => `Node_${value}`));
  });

  it('puts the value in any attribute, and as it is in the environment', () => {
    const more = 'GPUNumber = _PARAM_; ContainerImage = "py:_PARAM_"; InputSandbox = {"d_PARAM_/in"};';
    expect(read(sweep(`Parameters = {2}; ${more}`)).nodes[0]).toMatchObject({
      inputs: [{ path: 'd2/in' }],
      spec: { resources: { gpu: { count: 2 } }, container: { image: 'py:2' } },
    });
    expect(
      read(sweep('Parameters = {"$& \\"; _PARAM_"}; Arguments = "<_PARAM_>"')).nodes[0].spec,
    ).toMatchObject({
      command: { arguments: { text: '<$& "; _PARAM_>' } },
      environment: [{ name: 'ParameterValue', kind: 'literal', value: '$& "; _PARAM_' }],
    });
  });

  it('takes a number as it is spelt in text, and as a number by itself', () => {
    const { spec } = read(sweep('Parameters = {02}; CPUNumber = _PARAM_ * 2; StdOutput = "o_PARAM_"'))
      .nodes[0];
    expect(spec).toMatchObject({ stdout: 'o02', resources: { cpus: 4 }, environment: [{ value: '02' }] });
  });

  it('gives each node a name of its own that can be a folder', () => {
    expect(read(sweep('Parameters = {"../x", "a/b", "a b", "A_B", "a/b"}')).names).toEqual([
      'Node_.._x',
      'Node_a_b',
      'Node_a_b_2',
      'Node_A_B_3',
      'Node_a_b_4',
    ]);
  });

  it('may be of MPI jobs', () => {
    expect(read(`JobType = {"Parametric", "MPI"}; ${RUN} Parameters = 1`).nodes[0].spec.isMpi).toBe(true);
  });

  it('warns once, not for each node', () => {
    const { warnings } = read(sweep('Parameters = 50; Rank = 1; GPUNumbr = 1; Arguments = "\'_PARAM_"'));
    expect(warnings.map((warning) => warning.split(' ')[1])).toEqual(['Rank', 'GPUNumbr', 'Arguments']);
  });

  it('is refused for its size before any node is read', () => {
    expect(() => parseJobOrWorkflow('JobType = "Parametric"; Parameters = 1000000000000')).toThrow(
      'job.jdl:1:38: Parameters makes 1,000,000,000,000 nodes, and the limit is 100,000',
    );
    const nodes = parseJobOrWorkflow(
      sweep(`Parameters = 1000; Arguments = "${'x'.repeat(90_000)}"`),
    ).expand();
    expect(() => nodes.next()).toThrow(/descriptions come to over 64 MiB/);
  });
});

describe('a collection', () => {
  it('names its nodes by their place, and lets them inherit what they do not set', () => {
    const parsed = read(
      `Type = "collection"; InputSandbox = {"common.sh", "more"}; RetryCount = 2; JobName = "all"; size = 3;
       Nodes = { [ NodeName = "a"; Executable = "common.sh"; ],
                 [ Executable = "/bin/cat"; InputSandbox = {root.InputSandbox[0], "x"}; CPUNumber = size; ],
                 [ File = "f.jdl"; ], [ Executable = "/bin/ls"; InputSandbox = {}; RetryCount = 0 ] }`,
      { 'f.jdl': '\ufeff[ Executable = "more";\r\n ]' },
    );
    expect(parsed).toMatchObject({ name: 'all', nodeFiles: ['f.jdl'], warnings: [] });
    expect(
      parsed.nodes.map(({ name, inputs, spec }) => [
        name,
        inputs.map(({ path }) => path).join(),
        spec.retries,
      ]),
    ).toEqual([
      ['a', 'common.sh,more', 2],
      ['Node_1', 'common.sh,x', 2],
      ['Node_2', 'common.sh,more', 2],
      ['Node_3', '', undefined],
    ]);
    expect(parsed.nodes[1].spec).toMatchObject({ resources: { cpus: 3 } });
    expect(parsed.nodes[1].spec.name).toBeUndefined();
  });

  it("warns at the line of a node's own file, and of what no node uses", () => {
    const text = 'Type = "Collection"; Rank = 1; Nodes = {[File = "f"], [File = "f"]}';
    expect(read(text, { f: `${RUN}\nGPUNumbr = 1` }).warnings).toEqual([
      expect.stringMatching(/^job.jdl:1:22: Rank is ignored/),
      expect.stringMatching(/^f:2:1: GPUNumbr is not an attribute/),
    ]);
  });
});

describe('a DAG', () => {
  const edgesOf = ({ nodes }) =>
    nodes.flatMap(({ name, after }) => after.map((place) => `${nodes[place].name}>${name}`));

  it('takes lists on either side, names in any case, and dependencies among the nodes', () => {
    expect(edgesOf(read(dag(ABC, 'Dependencies = { {{B, "c"}, a}, {c, a} }')))).toEqual(['b>a', 'c>a']);
    expect(edgesOf(read(dag(`${ABC} dependencies = { {a, {b, c}} }`)))).toEqual(['a>b', 'a>c']);
  });

  it('makes a node wait for each whose output it takes, and finds it where that node puts it', () => {
    const parsed = read(
      dag(`last = [ Description = [ InputSandbox = {root.Nodes.a.Description.OutputSandbox, "own", nodes.b.OutputSandbox[0]} ] ];
           a = [ File = "a" ];
           b = [ Description = [ OutputSandbox = "d/r 1"; OutputSandboxBaseDestURI = "https://se.example.org/d" ] ];`),
      {
        a: 'OutputSandbox = {"res/*.txt", "log"}; OutputSandboxDestURI = {"gsiftp://localhost", "gsiftp://localhost/a.log"}',
      },
    );
    expect(edgesOf(parsed)).toEqual(['a>last', 'b>last']);
    expect(parsed.nodes[2].inputs).toEqual([
      { from: 'a', path: '*.txt' },
      { from: 'a', path: 'a.log' },
      { path: 'own' },
    ]);
    expect(parsed.nodes[2].spec.inputs[3]).toMatchObject({
      name: 'r%201',
      uri: 'https://se.example.org/d/r%201',
    });
  });

  it("gives a node the retries beside it, else its own, else the default, else the DAG's", () => {
    const nodes = `a = [ NodeRetryCount = 1; Description = [ RetryCount = 2 ] ]; b = [ Description = [ RetryCount = 2 ] ]; c = [ Description = [] ]`;
    const retriesOf = (more) => read(dag(nodes, more)).nodes.map(({ spec }) => spec.retries);
    expect(retriesOf('DefaultNodeRetryCount = 3; RetryCount = 4')).toEqual([1, 2, 3]);
    expect(retriesOf('RetryCount = 4')).toEqual([1, 2, 4]);
  });

  it('is put in an order in which it can run, or refused with a path that is a cycle', () => {
    const node = fc.constantFrom(...'abcdef');
    const nodes = [...'abcdef'].map((name) => `${name} = [ Description = [] ];`).join('');
    const seen = new Set();
    const property = fc.property(fc.array(fc.tuple(node, node), { maxLength: 7 }), (pairs) => {
      const written = new Set(pairs.map((pair) => pair.join('>')));
      let parsed;
      try {
        parsed = read(dag(nodes, `Dependencies = {${pairs.map((pair) => `{${pair}}`)}}`));
      } catch ({ message }) {
        const path = /cycle: (.*);/.exec(message)[1].split(' -> ');
        expect(path.at(-1)).toBe(path[0]);
        expect([...written]).toEqual(
          expect.arrayContaining(path.slice(1).map((name, at) => `${path[at]}>${name}`)),
        );
        return void seen.add('refused');
      }
      expect(new Set(edgesOf(parsed))).toEqual(written);
      expect(parsed.nodes.every(({ after }, place) => after.every((other) => other < place))).toBe(true);
      seen.add('ordered');
    });
    fc.assert(property, { seed: 8, numRuns: 100 });
    expect(seen.size).toBe(2);
  });

  it('may be a chain that is as long as a file can hold', () => {
    const names = Array.from({ length: 1400 }, (_, index) => `n${index}`);
    const pairs = names.slice(1).map((name, index) => `{${name},${names[index]}}`);
    expect(read(dag(names.map((name) => `${name}=[];`).join(''), `Dependencies = {${pairs}}`)).names).toEqual(
      names.reverse(),
    );
  });
});

describe('a schedule', () => {
  it('is in UTC', () => {
    expect(new Date(nextTime('30 2 * * *')).toISOString()).toMatch(/T02:30:00/);
    expect(new Date(nextTime('0 0 * * sun')).getUTCDay()).toBe(0);
  });

  it.each([
    ['*/7 * * * *', 240],
    ['0 1,23 * * *', 7200],
    ['@daily', 86_400],
    ['0,50 * * * * *', 10],
  ])('of %s has runs as little as %i s apart', (cron, seconds) => {
    expect(shortestGapSeconds(cron)).toBe(seconds);
    expect(read(`${RUN} Schedule = "${cron}"`)).toMatchObject({ kind: 'schedule', cron, warnings: [] });
  });

  it('is refused where only one job is taken', () => {
    expect(() => parseJdl(`${RUN} Schedule = "@daily"`)).toThrow('Schedule makes a repeating job');
  });
});

const taking = (reference) =>
  `a = [ Description = [ OutputSandbox = "o" ] ]; b = [ Description = [ InputSandbox = {${reference}} ] ]`;

it.each([
  [sweep(''), '1:11: a parametric job needs Parameters'],
  [sweep('Parameters = 3; ParameterStep = 0'), 'ParameterStep must be a whole number from 1'],
  [sweep('Parameters = "3"'), 'remove the quotes'],
  [sweep('Parameters = 5; ParameterStart = 5'), 'a bound and not a count'],
  [sweep('Parameters = {}'), 'lists 0 values'],
  [sweep('Parameters = {{1}}'), 'Parameters entry is a list'],
  [sweep('Parameters = 2; GPUNumber = _PARAM_'), 'leave the attribute out (in node Node_0)'],
  [sweep('Parameters = 2; Max_Running_Nodes = 0'), 'Max_Running_Nodes must be a whole number from 1'],
  [sweep('Parameters = 2; Schedule = "@daily"'), 'Schedule repeats one job, and not a compound one'],
  [sweep('Parameters = 2; Type = "DAG"'), 'cannot be parametric too'],
  ['Type = "DAG"', 'has no Nodes'],
  ['Type = "DAG"; Nodes = {}', 'Nodes is empty'],
  ['Type = "DAG"; Nodes = 2', 'Nodes must be a list or a record'],
  [dag('a = "a.jdl"'), 'a node must be a record'],
  [dag('a = []; A = []'), 'two nodes called A'],
  [dag("'../a' = []"), 'cannot name the folder of its output'],
  [dag('a = [ File = "a"; Description = [] ]'), 'both File and Description'],
  [dag('a = [ File = "a"; GPUNumber = 1 ]'), 'GPUNumber is beside the File of node a; move it inside'],
  [dag('a = [ File = "constructor" ]'), 'File "constructor" of node a did not come with the job'],
  [
    dag('a = [ Description = [ JobType = "Parametric"; Parameters = 2 ] ]'),
    'cannot be a node of another; submit it by itself',
  ],
  [`${RUN} Type = "Parametric"; Parameters = 2`, 'write JobType = "Parametric";'],
  [`Nodes = { [ ${RUN} ] }`, 'a job with Nodes needs Type = "DAG"'],
  [
    dag(ABC, '\nDependencies = { {a, b}, {b, c}, {c, a} }'),
    '2:34: the dependencies form a cycle: a -> b -> c -> a',
  ],
  [dag(ABC, 'Dependencies = { {b, b} }'), 'cycle: b -> b'],
  [dag(taking('root.Nodes.a.Description.OutputSandbox[0]'), 'Dependencies = {{b, a}}'), 'cycle: a -> b -> a'],
  [dag('align = []', 'Dependencies = { {aling, align} }'), 'there is no node aling; did you mean align?'],
  [dag(ABC, 'Dependencies = { a, b }'), 'a dependency must be a pair'],
  [
    dag(taking('root.Nodes.a.Description.OutputSandbox[1]')),
    'node a has no such output; write an index from 0 to 0',
  ],
  [dag(taking('root.Nodes.z.Description.OutputSandbox[0]')), 'there is no node z'],
  [dag(taking('"o", root.Nodes.a.Description.OutputSandbox[0]')), 'has the same base name as "o"'],
  [dag(taking('root.Nodes.a.OutputSandbox')).replace('DAG', 'Collection'), 'write Type = "DAG"'],
  [dag(ABC, 'Dependencies = {{a, b}}').replace('DAG', 'Collection'), 'write Type = "DAG"'],
  [`${RUN} Schedule = "every day"`, 'is not a cron expression'],
  [`${RUN} Schedule = "61 * * * *"`, 'cannot have "61" as its minute'],
  [`${RUN} Schedule = "0-999999999999 * * * *"`, 'out of range'],
  [`${RUN} Schedule = "*/0 * * * *"`, 'out of range'],
  [`${RUN} Schedule = "0 0 30 2 *"`, 'cannot have "30"'],
  [`${RUN} Schedule = "0 0 1 * mon"`, 'names both a day and a weekday'],
])('%s is refused with: %s', (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});

it('different paths are uploaded under different names', () => {
  const paths = ['in', 'a/in', '/a/in', '../a/in', '%2E%2E/a/in', '%2F/a/in'];
  expect(new Set(paths.map(uploadName)).size).toBe(paths.length);
  expect(uploadName('./a//in')).toBe('a/in');
});

it('the jobs in docs/workflows.md are accepted without a warning', () => {
  const blocks = [...readFileSync(`${root}docs/workflows.md`, 'utf8').matchAll(/```jdl\n(.*?)```/gs)];
  const parsed = blocks.map(([, text]) =>
    read(text, { 'md.jdl': 'Executable = "/bin/true"; OutputSandbox = "md.xtc"' }),
  );
  expect(parsed.map(({ kind, warnings }) => [kind, warnings])).toEqual(
    ['parametric', 'collection', 'dag', 'schedule'].map((kind) => [kind, []]),
  );
});

describeWith({ samples: true }, 'real compound JDL files', () => {
  const sample = (name) => read(readFileSync(`${samples}/jdl/${name}.jdl`, 'utf8'), { 'test_dag.jdl': RUN });

  it('are expanded as the WMS did', () => {
    expect(argumentsOf(sample('coderade-parametric'))).toEqual([
      'fastrepo 2K 1 1 1 1',
      'fastrepo 4K 1 1 1 1',
    ]);
    const { names } = sample('lofar-parametric');
    expect([names.length, names[1], names.at(-1)]).toEqual([128, 'Node_2', 'Node_254']);
    const chain = {
      names: ['nodeA', 'nodeB', 'nodeC'],
      nodes: [{ after: [] }, { after: [0] }, { after: [1] }],
      warnings: [],
    };
    expect(sample('wms-dag-inline')).toMatchObject(chain);
    expect(sample('wms-dag-files')).toMatchObject({ ...chain, maxRunning: 10 });
  });
});
