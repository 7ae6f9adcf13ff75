// The attributes and classes that the listener knows: GLUE's, and the common ones of RFC 4512 and 4519.
import { glueClassDefinitions, glueTypes } from './glue-definitions.js';
import type { AttributeType, ClassDefinition, Matching } from './schema-types.js';

const operational = (matching: Matching, oids: Record<string, string>) =>
  Object.entries(oids).map(([name, oid]) => ({ name, oid, matching, isOperational: true }));

export const attributeTypes: readonly AttributeType[] = [
  { name: 'objectClass', oid: '2.5.4.0', matching: 'objectClass' },
  { name: 'cn', aliases: ['commonName'], oid: '2.5.4.3', matching: 'caseIgnore' },
  { name: 'c', aliases: ['countryName'], oid: '2.5.4.6', matching: 'caseIgnore' },
  { name: 'l', aliases: ['localityName'], oid: '2.5.4.7', matching: 'caseIgnore' },
  { name: 'o', aliases: ['organizationName'], oid: '2.5.4.10', matching: 'caseIgnore' },
  { name: 'ou', aliases: ['organizationalUnitName'], oid: '2.5.4.11', matching: 'caseIgnore' },
  { name: 'description', oid: '2.5.4.13', matching: 'caseIgnore' },
  { name: 'uid', aliases: ['userid'], oid: '0.9.2342.19200300.100.1.1', matching: 'caseIgnore' },
  { name: 'dc', aliases: ['domainComponent'], oid: '0.9.2342.19200300.100.1.25', matching: 'caseIgnoreIA5' },
  { name: 'Mds-Vo-name', oid: '1.3.6.1.4.1.3536.2.6.1.4.0.1', matching: 'caseIgnore', isSingle: true },
  ...operational('objectClass', { structuralObjectClass: '2.5.21.9' }),
  ...operational('boolean', { hasSubordinates: '2.5.18.9' }),
  ...operational('integer', { supportedLDAPVersion: '1.3.6.1.4.1.1466.101.120.15' }),
  ...operational('dn', {
    entryDN: '1.3.6.1.1.20',
    subschemaSubentry: '2.5.18.10',
    namingContexts: '1.3.6.1.4.1.1466.101.120.5',
  }),
  ...operational('caseIgnore', {
    supportedControl: '1.3.6.1.4.1.1466.101.120.13',
    supportedExtension: '1.3.6.1.4.1.1466.101.120.7',
    supportedFeatures: '1.3.6.1.4.1.4203.1.3.5',
    ldapSyntaxes: '1.3.6.1.4.1.1466.101.120.16',
    matchingRules: '2.5.21.4',
    attributeTypes: '2.5.21.5',
    objectClasses: '2.5.21.6',
  }),
  ...glueTypes,
];

const structural = (name: string, oid: string, ...attributeNames: string[]): ClassDefinition => ({
  name,
  oid,
  kind: 'STRUCTURAL',
  superclass: 'top',
  attributeNames,
});

export const classDefinitions: readonly ClassDefinition[] = [
  { name: 'top', oid: '2.5.6.0', kind: 'ABSTRACT', attributeNames: ['objectClass'] },
  structural('alias', '2.5.6.1'),
  structural('organization', '2.5.6.4', 'o', 'l', 'description'),
  structural('organizationalUnit', '2.5.6.5', 'ou', 'l', 'description'),
  structural('person', '2.5.6.6', 'cn', 'description'),
  structural('subentry', '2.5.17.0', 'cn'),
  structural('referral', '2.16.840.1.113730.3.2.6'),
  {
    ...structural('subschema', '2.5.20.1', 'attributeTypes', 'objectClasses', 'matchingRules'),
    kind: 'AUXILIARY',
  },
  { ...structural('Mds', '1.3.6.1.4.1.3536.2.6.1.4', 'Mds-Vo-name'), aliases: ['MdsVo'] },
  ...glueClassDefinitions,
];
