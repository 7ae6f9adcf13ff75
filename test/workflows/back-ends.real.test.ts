import { describe } from 'vitest';
import { useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';
import { WORKFLOWS as workflows } from '../support/workflows.js';
import { testRunning } from './running.js';

describe('a workflow on the local back end', () => testRunning(useCe({ config: { workflows } })));

describeWith(slurmNeeds, 'a workflow on Slurm, with no shared file system', () => {
  const slurm = useSlurm();
  const lrms = { type: 'slurm', sharedFileSystem: false };
  testRunning(useCe(() => ({ env: slurm.env, config: { workflows, lrms } })));
});
