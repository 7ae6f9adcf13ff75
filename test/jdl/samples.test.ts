import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseJdl } from '../../jdl/index.js';
import { summarise } from '../../jdl/summary.js';
import { describeWith, samples } from '../support/needs.js';
import { errorOf } from './jobs.js';

const RETRIES = ['ShallowRetryCount'];

/** For each file: part of its summary, and the first word of each warning. */
const ACCEPTED = {
  'aaroc-cpuload': [{ executable: 'cpuload.sh', arguments: '100000000' }, RETRIES],
  'aaroc-probe': [{ executable: 'probe.sh', arguments: '' }, RETRIES],
  'biomed-cvmfs': [{ inputSandbox: ['test_ce.jdl', 'test.sh'] }, [...RETRIES, 'Requirements']],
  'biomed-desturi': [{ outputSandbox: ['std.out', 'std.err'] }, RETRIES],
  'biomed-register': [{ inputSandbox: ['test_register.sh', 'lcg-cr.sh'] }, []],
  'coderade-fmd': [{ executable: 'example-test-case.sh' }, RETRIES],
  'coderade-smp4': [
    { cpuNumber: 4, smpGranularity: 4, wholeNodes: false },
    [
      'PerusalFileEnable',
      'DataRequirements',
      'DataAccessProtocol',
      'DataAccessProtocol',
      'Requirements',
      ...RETRIES,
    ],
  ],
  'coderade-smp48': [
    { cpuNumber: 48, outputSandbox: [] },
    ['DataRequirements', 'DataAccessProtocol', ...RETRIES],
  ],
  'emiui-cream': [{ outputSandbox: ['err.log', 'out.log'] }, []],
  'emiui-wms': [{ inputSandbox: ['test-wms.jdl'] }, []],
  'infn-remote-sandbox': [
    { outputSandbox: ['out*.txt'], epilogue: '/bin/sleep', epilogueArguments: '60' },
    [],
  ],
  'mpistart-cpunumber': [{ cpuNumber: 4, inputSandbox: ['tester.sh'] }, []],
  'nagios-hostname': [{ executable: '/bin/hostname', arguments: '-s' }, []],
  'nagios-sleep': [{ stdOutput: 'cream.out', stdError: 'cream.out' }, []],
  'nagios-softver': [{ executable: 'WN-softver.sh', arguments: '' }, []],
  'picas-snakemake': [{ executable: '/bin/sh' }, ['ParameterStart', 'ParameterStep', 'Parameters', 'Site']],
  'ska-simple': [{ stdOutput: 'stdout' }, RETRIES],
  'surf-dirac-gpu': [{ jobName: 'my_gpu_job', gpuNumber: 0 }, ['Site', 'Tags', "DIRAC's", 'CPUTime']],
  't2k-listsoft': [
    { arguments: ' -R $VO_T2K_ORG_SW_DIR/ ', virtualOrganisation: 't2k.org' },
    ['Requirements'],
  ],
  't2k-wildcard': [{ inputSandbox: ['../tools/*.py', 'PackageReplace.py'] }, []],
};

/** By `parseJdl`, which takes one job. workflows.test.ts reads the compound ones. */
const REFUSED = {
  'coderade-parametric': '6:13: JobType "Parametric" is a compound job',
  'lofar-parametric': '2:11: JobType "Parametric" is a compound job',
  'mpistart-nodenumber': '9:78: missing ; before Rank',
  'simcommsys-template': '4:14: Executable "WRKPOOL_COMMAND" is not in InputSandbox',
  'wms-dag-files': '2:9: Type "dag" is a compound job',
  'wms-dag-inline': '2:8: Type "dag" is a compound job',
};

describeWith({ samples: true }, 'real JDL files', () => {
  const read = (name) => readFileSync(`${samples}/jdl/${name}.jdl`);

  it('all have a verdict', () => {
    const files = readdirSync(`${samples}/jdl`).filter((file) => file.endsWith('.jdl'));
    expect(files.sort()).toEqual(
      Object.keys({ ...ACCEPTED, ...REFUSED })
        .map((name) => `${name}.jdl`)
        .sort(),
    );
  });

  it.each(Object.entries(ACCEPTED))('%s is accepted', (name, [summary, warned]) => {
    const { spec, warnings } = parseJdl(read(name));
    expect(summarise(spec)).toMatchObject(summary);
    expect(warnings.map(({ message }) => message.split(' ')[0])).toEqual(warned);
  });

  it.each(Object.entries(REFUSED))('%s is refused with %s', (name, cause) => {
    expect(errorOf(read(name)).message.split('\n')).toEqual([expect.stringContaining(`job.jdl:${cause}`)]);
  });
});
