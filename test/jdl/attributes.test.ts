import { describe, expect, it } from 'vitest';
import { parseJdl } from '../../jdl/index.js';
import { summarise } from '../../jdl/summary.js';
import { errorOf, job, refusalOf, specOf, warningsOf } from './jobs.js';

const DISVIS = `[ executable = "disvis.sh";
  inputSandbox = { "disvis.sh", "data/O14250.pdb" };
  stdoutput = "out.out"; stderror = "err.err";
  outputsandboxbasedesturi = "gsiftp://localhost";
  outputsandbox = { "out.out", "res-gpu.tgz" };
  GPUNumber=2; ]`;

describe('a GPU job', () => {
  it('becomes a spec that holds only what was written', () => {
    const { spec, warnings } = parseJdl(DISVIS);
    expect(warnings).toEqual([]);
    expect(spec).toStrictEqual({
      command: { program: 'disvis.sh', arguments: { kind: 'shell', text: '' } },
      stdout: 'out.out',
      stderr: 'err.err',
      environment: [],
      inputs: [
        { entry: 'disvis.sh', name: 'disvis.sh', source: 'upload', path: 'disvis.sh' },
        { entry: 'data/O14250.pdb', name: 'O14250.pdb', source: 'upload', path: 'data/O14250.pdb' },
      ],
      outputs: [
        { path: 'out.out', destination: { kind: 'ce' } },
        { path: 'res-gpu.tgz', destination: { kind: 'ce' } },
      ],
      resources: { wholeNodes: false, gpu: { count: 2 } },
    });
  });

  it('is summarised with defaults, and with its sandboxes as written', () => {
    expect(summarise(parseJdl(DISVIS).spec)).toMatchObject({
      executable: 'disvis.sh',
      arguments: '',
      inputSandbox: ['disvis.sh', 'data/O14250.pdb'],
      outputSandbox: ['out.out', 'res-gpu.tgz'],
      cpuNumber: 1,
      gpuNumber: 2,
      gpuModel: null,
      micNumber: 0,
    });
  });

  it('is summarised with literal arguments quoted for sh', () => {
    const command = { program: 'a', arguments: { kind: 'literal', values: ["it's", '$x'] } };
    expect(summarise({ ...specOf(''), command }).arguments).toBe(String.raw`'it'\''s' '$x'`);
  });

  it('can say where a value is', () => {
    const { locate } = parseJdl(DISVIS, { file: 'disvis.jdl' });
    expect(locate('gpuNUMBER')).toEqual({ file: 'disvis.jdl', line: 6, column: 13 });
    expect(locate('GPUModel')).toBeUndefined();
  });
});

describe('resources', () => {
  it.each([
    ['GPUModel = "Tesla K20m"', { gpu: { count: 1, model: 'Tesla K20m' } }],
    ['GPUMode = "Exclusive_Process"', { gpu: { count: 1, mode: 'exclusive_process' } }],
    ['GPUMemory = 16 * 1024; GPUNumber = 4', { gpu: { count: 4, minMemoryMiB: 16384 } }],
    ['GPUMinCapability = 7', { gpu: { count: 1, minCapability: '7.0' } }],
    ['GPUMinCapability = 7.5', { gpu: { count: 1, minCapability: '7.5' } }],
    ['GPUMinCapability = "12.0"', { gpu: { count: 1, minCapability: '12.0' } }],
    ['GPUModel = ""; GPUNumber = undefined', {}],
    [
      'MICNumber = 2; MaxMemory = 1.5 * 1024; MaxWallTime = 60',
      { mics: 2, memoryMiB: 1536, wallSeconds: 60 },
    ],
    ['NodeNumber = 3', { cpus: 3 }],
    ['NodeNumber = 3; CPUNumber = 8', { cpus: 8 }],
    ['CPUNumber = 10; SMPGranularity = 4', { cpus: 10, cpusPerNode: 4 }],
    ['CPUNumber = 2; HostNumber = 2', { cpus: 2, nodes: 2 }],
    ['WholeNodes = TRUE; HostNumber = 2; SMPGranularity = 8', { wholeNodes: true, nodes: 2, cpusPerNode: 8 }],
    ['WholeNodes = true; CPUNumber = 1; SMPGranularity = 8', { wholeNodes: true, cpus: 1, cpusPerNode: 8 }],
  ])('are read from %s', (attributes, resources) => {
    expect(specOf(attributes).resources).toStrictEqual({ wholeNodes: false, ...resources });
  });

  it.each([
    ['GPUNumber = 0', '2:13: GPUNumber must be a whole number from 1 to 1,024, not 0; raise it, or leave'],
    ['GPUNumber = "2"', 'not the string "2"; remove the quotes'],
    ['GPUNumber = -1', 'not -1; for example, GPUNumber = 2;'],
    ['GPUNumber = 1.5', 'not 1.5'],
    ['GPUNumber = true', 'not true'],
    ['GPUNumber = 1025', 'not 1025'],
    ['GPUNumber = n * 2', 'there is no attribute n'],
    ['GPUNumber = n; n = GPUNumber', 'GPUNumber is defined in terms of itself'],
    ['GPUModel = "a\\n#SBATCH --uid=0"', 'holds a control character'],
    ['GPUMode = "shared"', 'must be one of "default", "exclusive_thread"'],
    ['GPUMinCapability = 75', 'must be a CUDA compute capability, as major.minor'],
    ['MaxMemory = "4G"', 'must be a whole number of MiB'],
    ['WholeNodes = "true"; HostNumber = 2; SMPGranularity = 2', 'must be true or false'],
    ['HostNumber = 2; SMPGranularity = 2', 'only with WholeNodes = true'],
    ['HostNumber = 3; CPUNumber = 2', 'HostNumber 3 is more than CPUNumber 2'],
    ['SMPGranularity = 3; NodeNumber = 2', 'SMPGranularity 3 is more than NodeNumber 2'],
    ['WholeNodes = true; HostNumber = 2; SMPGranularity = 2; CPUNumber = 5', 'CPUNumber 5 is more than'],
  ])('are refused for %s', (attributes, cause) => {
    expect(refusalOf(attributes)).toContain(cause);
  });
});

describe('programs and streams', () => {
  it.each([
    ['$VO_SW_DIR/bin/a', ''],
    ['${DIR}/a', ''],
    ['a.sh', '"../src/a.sh"'],
    ['a.sh', '"src/*.sh"'],
    ['a.sh', '"https://example.org/a.sh"'],
  ])('accept the executable %s with the inputs {%s}', (program, inputs) => {
    expect(parseJdl(`Executable = "${program}"; InputSandbox = {${inputs}}`).spec.command.program).toBe(
      program,
    );
  });

  it('keep their arguments as one string for sh', () => {
    const spec = specOf(
      `Arguments = " 'a b' $(id) > c"; Prologue = "/p"; Epilogue = "/e"; EpilogueArguments = "1"`,
    );
    expect(spec.command.arguments.text).toBe(" 'a b' $(id) > c");
    expect(spec.prologue).toEqual({ program: '/p', arguments: { kind: 'shell', text: '' } });
    expect(spec.epilogue).toEqual({ program: '/e', arguments: { kind: 'shell', text: '1' } });
  });

  it('share a file that is spelt in two ways', () => {
    expect(specOf('StdOutput = "./log"; StdError = "log"')).toMatchObject({ stdout: 'log', stderr: 'log' });
  });

  it.each([
    ['Executable = ""', 'Executable is required'],
    ['Executable = 5', 'Executable must be a string'],
    ['Executable = "a.sh"; InputSandbox = "data.sh"', '"a.sh" is not in InputSandbox'],
    ['Executable = "a.sh"; InputSandbox = 5', 'InputSandbox must be a list of strings'],
    ['Executable = "python a.py"', 'move its arguments to Arguments'],
    ['Executable = "./a.sh"; InputSandbox = "a.sh"', 'write "a.sh", or an absolute path'],
    ['Executable = "/bin/*"', 'cannot hold * ? [ or ]'],
    ['Executable = "/bin/"', 'names a folder'],
    ['Executable = "$(id)"', 'does not start with a variable'],
    ['Arguments = {"a"}', 'must be a string, not a list'],
    ['StdInput = "in"', 'StdInput "in" is not in InputSandbox'],
    ['StdOutput = "/tmp/out"', "is not relative to the job's folder"],
    ['StdOutput = "$HOME/out"', "is not relative to the job's folder"],
    ['StdError = "a/../../err"', 'has a ".." part'],
    ['StdOutput = "a/log"; StdError = "b/log"', 'has the base name of StdOutput'],
    ['PrologueArguments = "a"', 'has no program; add Prologue'],
  ])('are refused for %s', (attributes, cause) => {
    expect(refusalOf(attributes)).toContain(cause);
  });
});

describe('the environment', () => {
  it('is split at the first =, trimmed, and kept in order', () => {
    const attributes = 'Environment = {" A = b=c ", "E=", "A=$A:d"}; HLRLocation = "$h"';
    expect(warningsOf(attributes)).toEqual([]);
    expect(specOf(attributes).environment).toEqual([
      { name: 'HLR_LOCATION', kind: 'literal', value: '$h' },
      { name: 'A', kind: 'shell', value: 'b=c' },
      { name: 'E', kind: 'shell', value: '' },
      { name: 'A', kind: 'shell', value: '$A:d' },
    ]);
  });

  it.each([
    ['A', 'has no ='],
    ['=b', 'not a sh variable'],
    ['1A=b', 'not a sh variable'],
    ['A;id=b', 'not a sh variable'],
  ])('refuses the entry %s', (entry, cause) =>
    expect(refusalOf(`Environment = {"${entry}"}`)).toContain(cause),
  );
});

describe('other attributes', () => {
  const uris = 'PerusalListFileURI = "gsiftp://example.org/l"; PerusalFilesDestURI = "https://example.org/d"';

  it('reach the spec', () => {
    const spec =
      specOf(`Type = "JOB"; JobType = "normal"; JobName = "n"; QueueName = "q"; BatchSystem = "pbs";
      VirtualOrganisation = "vo"; edg_jobid = "id"; CERequirements = "other.A > 1";
      PerusalFileEnable = true; PerusalTimeInterval = 9; ${uris}`);
    expect(spec).toMatchObject({
      name: 'n',
      queue: 'q',
      batchSystem: 'pbs',
      virtualOrganisation: 'vo',
      gridJobId: 'id',
      ceRequirements: 'other.A > 1',
      perusal: {
        intervalSeconds: 9,
        listUri: 'gsiftp://example.org/l',
        destinationUri: 'https://example.org/d',
      },
    });
  });

  it.each([
    ['Type = "Collection"; Nodes = {[File = "a.jdl"]}', '1:8: Type "Collection" is a compound job'],
    ['Type = "DAG"', 'is a compound job'],
    ['JobType = "Parametric"; Parameters = 3', 'is a compound job'],
    ['JobType = "Interactive"', 'needs a WMS'],
    ['JobType = "Norml"', 'is not known; write JobType = "Normal";'],
    [job('OutputData = {[OutputFile = "a"]}'), 'OutputData needs the LCG file catalogue'],
    [job(`PerusalFileEnable = true; ${uris}`), 'also needs PerusalTimeInterval'],
  ])('refuse %j for that cause alone', (source, cause) => {
    expect(errorOf(source).message.split('\n')).toEqual([expect.stringContaining(cause)]);
  });

  it('are refused all at once, in the order of the file', () => {
    const { diagnostics } = errorOf(
      'GPUNumber = 0;\nStdOutput = "/a";\nExecutable = "a";\nEnvironment = "b";',
    );
    expect(diagnostics.map(({ line }) => line)).toEqual([1, 2, 3, 4]);
  });
});

describe('a warning', () => {
  it.each([
    ['GPUNumbr', 'GPUNumber'],
    ['GPU_Number', 'GPUNumber'],
    ['CPUNubmer', 'CPUNumber'],
    ['request_gpus', 'GPUNumber'],
    ['Memory', 'MaxMemory'],
    ['WallTime', 'MaxWallTime'],
    ['VirtualOrganization', 'VirtualOrganisation'],
    ['Requirments', 'Requirements'],
    ['PUNumber', 'CPUNumber or GPUNumber'],
  ])('leads from %s to %s', (written, meant) => {
    expect(warningsOf(`${written} = 2`)).toEqual([
      `job.jdl:2:1: ${written} is not an attribute and is ignored; did you mean ${meant}?`,
    ]);
  });

  it.each(['Colour', 'Foo', 'constructor', '__proto__'])('guesses nothing for %s', (name) => {
    expect(warningsOf(`${name} = 2`)).toEqual([`job.jdl:2:1: ${name} is not an attribute and is ignored`]);
  });

  it('about spelling is part of a refusal', () => {
    expect(errorOf('Executabel = "/bin/ls";').message).toMatch(/is required.*\n.*did you mean Executable\?/);
  });

  it.each([
    ['GPUNumber = 1; gpunumber = 2', '2:16: gpunumber is set again'],
    ['GPUNumber = ""', 'GPUNumber is empty'],
    ['Requirements = 1 / 0', 'Requirements is ignored'],
    ['Tags = {"GPU"}', 'add GPUNumber = 1'],
    ['CPUNumber = 2; NodeNumber = 2', 'NodeNumber is ignored'],
    ['PerusalFileEnable = true; PerusalTimeInterval = 9', 'PerusalFileEnable is ignored'],
    ['PerusalTimeInterval = 9', 'is ignored without PerusalFileEnable'],
    ['Environment = {"A=1", "A=2"}', 'sets A again'],
    [`Arguments = "it's"`, "has a ' that is never closed"],
    ['Prologue = "/bin/echo a"', 'move its arguments to PrologueArguments'],
    ['Epilogue = "pack.sh"', 'is not in InputSandbox'],
    ['InputSandbox = "a"; StdOutput = "a"', 'overwrites the input'],
    ['OutputSandbox = "a, b"', 'is one name'],
  ])('is given for %s', (attributes, warning) => {
    expect(warningsOf(attributes)).toContainEqual(expect.stringContaining(warning));
  });

  it('is not given for quotes that sh takes', () => {
    expect(warningsOf(String.raw`Arguments = "\"it's\" it\\'s '\\'"`)).toEqual([]);
  });
});
