// What every batch system must do, through the running CE.
//
// A lab has three kinds of node with 8 CPUs and 16,000 MiB each: one with 2 Tesla K20m, one with 4 A100, and one with
// 2 MICs. It is described by an object whose functions may be asynchronous:
//
//   lrms                 that section of the configuration
//   env()                the server's environment, once the lab is up
//   config               other sections, if the lab needs any
//   refuses              the cases of requests.ts that the adapter refuses, each with the attribute that it blames
//   granted(batchId)     what the batch system itself says that a running job has; see requests.ts
//   k20Devices           what CUDA_VISIBLE_DEVICES is for a job with both K20m, as a pattern
//   k20Address           the address of the K20m's node as a pattern, unless it is this machine's
//   commands             { submit, status }: two programs, which tests wrap to make them fail
//   faults               in place of `commands`, where there are none: the like of `useCommandFaults` in faults.ts
//   outage()             stops the controller, and gives the function that brings it back
//   fillQueue()          has the batch system turn jobs away for now, and gives the function that ends that
//   evict(batchId)       takes a running job's node from it, by preemption or by a failure
//   site                 { directive, project }: a directive without its prefix, and an account that can be charged
//   hookLine             a whole directive, other than that one
//   siteOf(batchId)      { directive, hookLine, project }: whether the job has the first two, and its account
//
// A back end with no controller leaves out `commands` and all that follows it.
import { describe } from 'vitest';
import { useCe } from '../support/ce.js';
import { SERVICES } from '../support/service.js';
import { checkup } from './checkup.js';
import { endings } from './endings.js';
import { faultsOfController, useCommandFaults } from './faults.js';
import { information } from './information.js';
import { life } from './life.js';
import { requests } from './requests.js';
import { services } from './services.js';
import { siteControl } from './site-control.js';
import { staging, transfers } from './staging.js';

/** A CE in front of a lab, for the enclosing suite. */
export function useCeOn(lab, { lrms, path, ...config } = {}) {
  return useCe(async () => {
    const env = { PATH: process.env.PATH, ...(await lab.env?.()) };
    const patience = { commandTimeoutSeconds: 5, settleSeconds: 1, lostAfterSeconds: 10 };
    return {
      env: { ...env, ...(path && { PATH: path(env.PATH) }) },
      config: {
        services: { ...SERVICES, nodeAddress: '127.0.0.1' },
        ...lab.config,
        ...config,
        lrms: { ...patience, ...lab.lrms, ...lrms },
      },
    };
  });
}

export function conformance(lab) {
  const isAlwaysStaged = lab.lrms.sharedFileSystem === false;
  describe('conformance', () => {
    const faults = lab.commands ? useCommandFaults(lab.commands) : lab.faults;
    const ce = useCeOn(lab, { path: faults?.path });
    checkup(ce);
    information(ce);
    life(ce, lab);
    endings(ce, lab);
    requests(ce, lab);
    services(ce, lab);
    if (isAlwaysStaged) transfers(ce);
    if (faults) faultsOfController(ce, lab, faults);
  });
  if (!isAlwaysStaged)
    describe('conformance, with no shared file system', () => {
      const ce = useCeOn(lab, { lrms: { sharedFileSystem: false } });
      checkup(ce);
      staging(ce, lab);
    });
  if (lab.site)
    describe('conformance, under site control', () => siteControl(lab, (more) => useCeOn(lab, more)));
}
