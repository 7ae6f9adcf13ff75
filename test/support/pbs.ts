import { useStandIn } from './stand-in.js';

const OWN = {
  // The job's own request must win over the site's directive.
  torque: { k20Address: /^wn-k20$/, k20Devices: /^1,0$/, directive: '-p 7 -l nodes=3' },
  pbspro: {
    k20Address: /^wn-k20$/,
    k20Devices: /^0,1$/,
    directive: '-p 7 -l select=3',
    refuses: { GPUMode: 'GPUMode' },
  },
};

/** A stand-in Torque or PBS Pro for the enclosing suite, as the conformance suite takes it. Each face lists its settings. */
export function usePbs(type, settings = {}, lrms = {}) {
  const standIn = useStandIn(type, settings);
  const { directive, ...own } = OWN[type];
  return {
    ...standIn,
    ...own,
    lrms: { type, ...lrms },
    env: () => standIn.env,
    granted: async (batchId) => ({
      ...(await standIn.granted(batchId)),
      mode: (await standIn.job(batchId)).mode,
    }),
    commands: { submit: 'qsub', status: 'qstat' },
    evict: (batchId) => standIn.evict(batchId, 'node-failure'),
    site: { directive, project: 'physics' },
    hookLine: '#PBS -l cput=01:00:00',
    async siteOf(batchId) {
      const { given, resources } = await standIn.job(batchId);
      return {
        directive: given['-p'] === '7',
        hookLine: resources.cput === '01:00:00',
        project: given['-A'],
      };
    },
  };
}
