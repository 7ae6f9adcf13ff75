import { inTurns } from '../../../dist/base/turns.js';
import { readSubmission } from '../../../dist/blah/blahpd/submission.js';
import { parseJdl } from '../../../dist/jdl/index.js';
import { parseDescription, splitDescriptions } from '../../../dist/jdl/languages.js';
import { termsOf } from '../../../dist/jdl/requirements.js';
import { parseJobOrWorkflow } from '../../../dist/jdl/workflow/parse.js';
import { ofBytes, ofText, recorded } from './kinds.js';

const JDL = String.raw`[ /* all sorts */ Executable = "run.sh"; Arguments = strcat("-n ", 2 * (3 + 0x1), " \"\303\251\n");
  InputSandbox = {"run.sh", "d/*.pdb", "gsiftp://se.example.org/a"}; OutputSandbox = {"out", "res/x"}; # note
  OutputSandboxDestURI = {"gsiftp://localhost", "https://se.example.org/d/"}; StdOutput = "out";
  Environment = {"A=b c", "PATH=$PATH:bin"}; site = [ cpus = {4, 8}; ]; CPUNumber = site.cpus[1] > 4 ? 8 : 1;
  WholeNodes = regexp("^(a|b)+[0-9]{2}$", "ab12"); GPUNumber = 1; GPUModel = "A100"; GPUMinCapability = 7.5; Rnak = -1;
  CERequirements = "other.GlueHostMainMemoryRAMSize >= 2048 && Member(\"CUDA\", other.GlueHostApplicationSoftwareRunTimeEnvironment)";
]`;

const XRSL = `&(executable="run.sh")(* note *)(rsl_substitution=("D" "gsiftp://se.example.org"))
(arguments="a ""b""" 'c' ^*d*)(inputFiles=(run.sh "") (d/in $(D)#"/in"))(outputFiles=("out" "")(res/ ""))
(stdout=out)(join=yes)(environment=(A "b"))(count=8)(countpernode=4)(memory=2000)(walltime="1 hour, 30 minutes")
(runtimeenvironment>="ENV/GPU" "2" "A100")(executables=run.sh)(jobname=x)(cputime=90)(queu=gpu)`;

const ADL = `<ActivityDescription xmlns="http://www.eu-emi.eu/es/2010/12/adl" xmlns:n="urn:n"><!-- note -->
<Application><Executable><Path>run.sh</Path><Argument>a &amp; <![CDATA[<b>]]></Argument></Executable><Output>out</Output>
<Environment><Name>A</Name><Value>b</Value></Environment></Application><Resources><WallTime>3600</WallTime>
<SlotRequirement><NumberOfSlots>2</NumberOfSlots><SlotsPerHost useNumberOfSlots="true"/></SlotRequirement>
<RuntimeEnvironment optional="true"><Name>ENV/GPU</Name><Option>2</Option></RuntimeEnvironment><Queu>x</Queu></Resources>
<DataStaging><n:DelegationID>d1</n:DelegationID><InputFile><Name>run.sh</Name><IsExecutable>true</IsExecutable></InputFile>
<OutputFile><Name>d/o</Name><Target><URI>https://se.example.org/o</URI></Target></OutputFile></DataStaging></ActivityDescription>`;

const SUBMIT_AD = String.raw`[ GridType = "slurm"; Cmd = "run.sh"; Iwd = "/home/a"; Arguments = "a 'b ''c'"; Out = "out";
Environment = "A=b C='d e'"; TransferInput = "in, d/"; TransferOutput = "a,b"; TransferOutputRemaps = "a=x\\;y;b=z";
NodeNumber = 2; GPUNumber = 1; RequestMemory = 2000; CERequirements = other.GlueHostMainMemoryRAMSize > 100; Queue = "gpu" ]`;

const readJdl = (bytes) => termsOf(parseJdl(bytes).spec.ceRequirements);

const SWEEP = 'JobType = "Parametric"; Parameters = {a, "b c", 3}; Executable = "/bin/x_PARAM_"';

/** As the CE does, but no further than a few nodes: a sweep's work goes by its size, and not by its text's. */
async function readWorkflow(text) {
  function* some(nodes) {
    let left = 2000;
    for (const node of nodes)
      if (left-- > 0) yield node;
      else return;
  }
  const parsed = parseJobOrWorkflow(text);
  return inTurns(some(parsed.expand?.({ 'hello-gpu.jdl': JDL }) ?? []));
}

/** As ARC's face does. */
const readAll = (language) => async (text) => {
  function* parsed(jobs) {
    for (const job of jobs) yield parseDescription(job, { language });
  }
  return inTurns(parsed(await splitDescriptions(text)));
};

export const DESCRIPTIONS = {
  JDL: ofBytes(readJdl, JDL, recorded('examples/disvis.jdl')),
  'JDL of a workflow': ofText(
    readWorkflow,
    SWEEP,
    ...['dag', 'collection', 'schedule'].map((name) => recorded(`examples/${name}.jdl`)),
  ),
  xRSL: ofText(readAll('xrsl'), XRSL, '+(&(executable=/bin/a))(&(executable=/bin/b)(count=2))'),
  ADL: ofText(readAll('adl'), ADL, `<ActivityDescriptions>${ADL}</ActivityDescriptions>`),
  "blahpd's submit ad": ofText((text) => readSubmission(text, '/home/a'), SUBMIT_AD.replaceAll('\n', ' ')),
};
