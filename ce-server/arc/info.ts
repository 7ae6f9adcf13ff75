// The GLUE 2 document from which ARC's client chooses a queue, made from the tree that LDAP serves.
import { CremaError } from '../../base/errors.js';
import type { Offer } from '../../blah/placement/offer.js';
import type { Entry } from '../../infoprovider/glue/entry.js';
import { isInstalledApplication } from '../../infoprovider/glue/features.js';
import { type GlueClass, glueClasses } from '../../infoprovider/glue/schema.js';
import type { Addresses } from '../addresses.js';
import type { Fields } from './document.js';
import { AREX, parameter, REST, type Route, send, VERSIONS } from './route.js';

const GLUE2 = 'http://schemas.ogf.org/glue/2009/03/spec_2.0_r1';
const CAPABILITIES = [
  'executionmanagement.jobcreation',
  'executionmanagement.jobdescription',
  'executionmanagement.jobmanagement',
  'information.discovery.job',
  'information.discovery.resource',
  'security.delegation',
];

const valueOf = (entry: Entry | undefined, name: string) => entry?.attributes[`GLUE2${name}`]?.[0];

/** An entry's attributes of these classes. XML says by nesting what LDAP says with foreign keys. */
function fieldsOf(entry: Entry | undefined, ...classes: GlueClass[]): Fields {
  const named = classes.flatMap((glueClass) =>
    Object.keys(glueClasses[glueClass])
      .filter((name) => !name.endsWith('ForeignKey'))
      .map((name) => [name, entry?.attributes[`GLUE2${glueClass}${name}`]] as const),
  );
  return Object.fromEntries(named);
}

function shareOf(share: Entry, policy: Entry | undefined, offers: readonly Offer[], host: string): Fields {
  const queue = valueOf(share, 'ComputingShareMappingQueue');
  const vo = valueOf(policy, 'PolicyUserDomainForeignKey');
  // DIRAC finds its share by this ending of the ID.
  const name = [queue, vo?.toLowerCase() ?? []].flat().join('_');
  const offer = offers.find((one) => one.queue.name === queue);
  const largestMiB = Math.max(0, ...(offer?.kinds ?? []).map(({ memoryMiB }) => memoryMiB));
  return {
    ID: `urn:ogf:ComputingShare:${host}:${name}`,
    Name: name,
    Description: valueOf(share, 'ShareDescription'),
    MappingPolicy: policy && fieldsOf(policy, 'Policy'),
    ...fieldsOf(share, 'ComputingShare'),
    // The client sends no job that asks for memory to a share that states none. Its MB are MiB.
    MaxMainMemory: Math.min(offer?.queue.maxMemoryMiB ?? Infinity, largestMiB) || undefined,
  };
}

/** A software tag stands whole in LDAP. The client matches it only by its name and version apart. */
function applicationOf(entry: Entry): Fields {
  const parts = ['AppName', 'AppVersion'].map((name) => valueOf(entry, `ApplicationEnvironment${name}`));
  const [AppName, AppVersion] = valueOf(entry, 'EntityName')?.split(/-(?=\d)(.*)/) ?? parts;
  return { AppName, AppVersion };
}

function infoOf(tree: readonly Entry[], offers: readonly Offer[], { url, hostname }: Addresses): Fields {
  const all = (name: GlueClass) =>
    tree.filter(({ attributes }) => attributes.objectClass?.includes(`GLUE2${name}`));
  const [service] = all('ComputingService');
  const endpoint = all('ComputingEndpoint').find((one) => valueOf(one, 'EndpointURL')?.endsWith(AREX));
  const policies = new Map(
    all('MappingPolicy').map((one) => [valueOf(one, 'MappingPolicyShareForeignKey'), one]),
  );
  const ComputingService = {
    Name: valueOf(service, 'EntityName'),
    ...fieldsOf(service, 'Service', 'ComputingService'),
    Capability: CAPABILITIES,
    ComputingEndpoint: {
      ...fieldsOf(endpoint, 'Endpoint', 'ComputingEndpoint'),
      ID: `urn:ogf:ComputingEndpoint:${hostname}:rest:${url}${AREX}`,
      Capability: CAPABILITIES,
      InterfaceVersion: VERSIONS,
    },
    ComputingShare: all('ComputingShare').map((share) =>
      shareOf(share, policies.get(valueOf(share, 'ShareID')), offers, hostname),
    ),
    ComputingManager: {
      ...fieldsOf(all('ComputingManager')[0], 'Manager', 'ComputingManager'),
      BulkSubmission: 'true',
      ExecutionEnvironments: {
        // The client would take the memory of the first for that of every queue.
        ExecutionEnvironment: all('ExecutionEnvironment').map((one) => ({
          ...fieldsOf(one, 'Resource', 'ExecutionEnvironment'),
          MainMemorySize: undefined,
        })),
      },
      ApplicationEnvironments: {
        // ADL and xRSL cannot ask for modules.
        ApplicationEnvironment: all('ApplicationEnvironment')
          .filter((one) => !isInstalledApplication(one))
          .map(applicationOf),
      },
    },
  };
  const Name = valueOf(service, 'ServiceAdminDomainForeignKey');
  return { Domains: { AdminDomain: { Name, Services: { ComputingService } } } };
}

const documents = new WeakMap<readonly Entry[], Fields>();

export const infoRoutes: readonly Route[] = [
  { method: 'get', path: `${AREX}/rest`, handle: (call) => send(call, 'versions', { version: VERSIONS }) },
  {
    method: 'get',
    path: `${REST}/info`,
    handle(call) {
      if ((parameter(call, 'schema') ?? 'glue2') !== 'glue2')
        throw new CremaError('invalid-input', 'the only schema is glue2');
      const tree = call.glue();
      const info = documents.get(tree) ?? infoOf(tree, call.cluster.offers, call.addresses);
      documents.set(tree, info);
      send(call, 'InfoRoot', info, GLUE2);
    },
  },
];
