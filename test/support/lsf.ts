import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './scratch.js';
import { useStandIn } from './stand-in.js';

/** A stand-in LSF for the enclosing suite, as the conformance suite takes it. test/labs/stand-in/lsf/face.js has the settings. */
export function useLsf(settings = {}, lrms = {}) {
  const standIn = useStandIn('lsf', settings);
  const envDir = scratch();
  writeFileSync(join(envDir, 'lsf.conf'), settings.unit ? `LSF_UNIT_FOR_LIMITS=${settings.unit}\n` : '');
  return {
    ...standIn,
    lrms: { type: 'lsf', ...lrms },
    env: () => ({ ...standIn.env, LSF_ENVDIR: envDir }),
    async granted(batchId) {
      const [granted, { mode, memoryLimitMiB }] = await Promise.all([
        standIn.granted(batchId),
        standIn.job(batchId),
      ]);
      // Memory counts as granted only if the job may use all that is reserved for it, and no more.
      return {
        ...granted,
        mode,
        memoryMiB: granted.memoryMiB === memoryLimitMiB ? memoryLimitMiB : undefined,
      };
    },
    k20Address: /^wn-k20$/,
    k20Devices: /^0,1$/,
    commands: { submit: 'bsub', status: 'bjobs' },
    // The job's own -n must win, and the stand-in refuses an option that is given twice.
    site: { directive: '-n 2 -Jd "fixed text"', project: 'physics' },
    hookLine: '#BSUB -sp 7',
    async siteOf(batchId) {
      const { given, project } = await standIn.job(batchId);
      return { directive: given['-Jd'] === 'fixed text', hookLine: given['-sp'] === '7', project };
    },
  };
}
