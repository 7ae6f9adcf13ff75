// GridSite's delegation interface, version 2: rpc/literal, whose parts are unqualified.
import { createHash } from 'node:crypto';
import { CremaError } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { VERSION } from '../../base/package.js';
import { element } from '../../base/xml.js';
import { shown } from './envelope.js';
import { Fields, ID } from './fields.js';
import { type Call, type Operations, type Port, SERVICES_PATH } from './operation.js';
import { leaves } from './types.js';

const DELEGATION = 'http://www.gridsite.org/namespaces/delegation-2';
const INTERFACE_VERSION = '2.0';
const METADATA = new Map([
  ['implementation', 'Crema'],
  ['version', VERSION],
]);

/** The interface's id for a client that gives none: a hash of who it is. */
function defaultId({ caller: { identity } }: Call): string {
  return createHash('sha256')
    .update([identity.dn, ...identity.fqans].join('\n'))
    .digest('hex')
    .slice(0, 40);
}

const givenId = ({ request }: Call) => new Fields(request, ['delegationID']).optional('delegationID', ID);
const idOf = (call: Call) => givenId(call) ?? defaultId(call);

const OPERATIONS: Operations = {
  getProxyReq: {
    async handle(call) {
      const { delegations, caller } = call;
      const id = givenId(call);
      const begun =
        id === undefined ? delegations.request(caller, defaultId(call)) : delegations.create(caller, id);
      return leaves({ getProxyReqReturn: (await begun).csr });
    },
  },
  getNewProxyReq: {
    async handle({ delegations, caller }) {
      const { id, csr } = await delegations.request(caller);
      return [element('getNewProxyReqReturn', {}, leaves({ proxyRequest: csr, delegationID: id }))];
    },
  },
  renewProxyReq: {
    handle: async (call) =>
      leaves({ renewProxyReqReturn: (await call.delegations.renew(call.caller, idOf(call))).csr }),
  },
  putProxy: {
    async handle(call) {
      const fields = new Fields(call.request, ['delegationID', 'proxy']);
      const id = fields.optional('delegationID', ID) ?? defaultId(call);
      await call.delegations.complete(call.caller, id, fields.one('proxy').text);
      return [];
    },
  },
  getTerminationTime: {
    handle(call) {
      const { expiresAt } = call.delegations.stored(call.caller.identity.owner, idOf(call));
      return leaves({ getTerminationTimeReturn: isoTime(expiresAt) });
    },
  },
  destroy: { handle: (call) => call.delegations.remove(call.caller, idOf(call)).then(() => []) },
  getVersion: { handle: () => leaves({ getVersionReturn: VERSION }) },
  getInterfaceVersion: { handle: () => leaves({ getInterfaceVersionReturn: INTERFACE_VERSION }) },
  getServiceMetadata: {
    handle({ request }) {
      const key = new Fields(request, ['key']).required('key', ID);
      if (METADATA.has(key)) return leaves({ getServiceMetadataReturn: METADATA.get(key) });
      const known = [...METADATA.keys()].join(', ');
      throw new CremaError('not-found', `there is no metadata ${shown(key)}; the keys are ${known}`);
    },
  },
};

const wrap: Port['wrap'] = (name, content) => element(`d:${name}`, { 'xmlns:d': DELEGATION }, content);

export const DELEGATION_PORT: Port = {
  path: `${SERVICES_PATH}/gridsite-delegation`,
  namespace: DELEGATION,
  operations: OPERATIONS,
  requestSuffix: '',
  bodiless: [],
  wrap,
  detailOf: (_method, { message }) => wrap('DelegationException', leaves({ msg: message })),
};
