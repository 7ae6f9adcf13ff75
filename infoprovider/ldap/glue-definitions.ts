// The GLUE tables as an LDAP schema.
import { glue1Attributes, glue1Superclasses } from '../glue/glue1-schema.js';
import { glueClasses, type Syntax, unpublishedClasses } from '../glue/schema.js';
import { attributesOf, otherGlue1, otherGlue2 } from './other-classes.js';
import type { AttributeType, ClassDefinition, Matching } from './schema-types.js';

type Attribute = readonly [name: string, Syntax | 'boolean'];

const glue2 = new Map<string, readonly Attribute[]>([
  ...Object.entries<Record<string, Syntax>>(glueClasses).map(
    ([name, own]) =>
      [name, Object.entries(own).map(([key, syntax]): Attribute => [`GLUE2${name}${key}`, syntax])] as const,
  ),
  ...unpublishedClasses.map((name) => [name, attributesOf(`GLUE2${name}`, otherGlue2[name])] as const),
]);

const others = Object.entries(otherGlue1).flatMap(([superclass, classes]) =>
  Object.entries(classes).map(([name, list]) => ({ name, superclass, attributes: attributesOf(name, list) })),
);
const glue1 = new Map([
  ...Object.entries(glue1Superclasses),
  ...others.map(({ name, superclass }) => [name, superclass] as const),
]);

function glueType([name, syntax]: Attribute, strings: Matching): AttributeType {
  const matching = syntax === 'integer' || syntax === 'boolean' ? syntax : strings;
  const aliases = name === 'GLUE2GroupID' ? ['GLUE2GroupName', 'GLUE2GroupLocalID'] : [];
  return { name, aliases, matching, isSingle: syntax !== 'texts' };
}

export const glueTypes: readonly AttributeType[] = [
  ...[...glue2.values()].flat().map((attribute) => glueType(attribute, 'caseExact')),
  ...[...Object.entries(glue1Attributes), ...others.flatMap(({ attributes }) => attributes)].map(
    (attribute) => glueType(attribute, 'caseIgnoreIA5'),
  ),
];

/** The GLUE 2 classes that extend one other than Entity. */
const glue2Subclasses = {
  Domain: ['AdminDomain', 'UserDomain'],
  Service: ['ComputingService', 'StorageService'],
  Endpoint: ['ComputingEndpoint', 'StorageEndpoint'],
  Share: ['ComputingShare', 'StorageShare'],
  Manager: ['ComputingManager', 'StorageManager'],
  Resource: [
    'ExecutionEnvironment',
    'DataStore',
    'CloudComputingInstanceType',
    'CloudComputingVirtualAccelerator',
  ],
  Activity: ['ComputingActivity'],
  Policy: ['AccessPolicy', 'MappingPolicy'],
};

function glue2Class([shortName, attributes]: [string, readonly Attribute[]]): ClassDefinition {
  const name = `GLUE2${shortName}`;
  const attributeNames = attributes.map(([attribute]) => attribute);
  // The schema does not derive Entity from `top`, so `(objectClass=top)` misses every entity.
  if (shortName === 'Entity') return { name, kind: 'ABSTRACT', attributeNames };
  const [parent = 'Entity'] =
    Object.entries(glue2Subclasses).find(([, all]) => all.includes(shortName)) ?? [];
  const superclass = ['Group', 'Extension'].includes(shortName) ? 'top' : `GLUE2${parent}`;
  return { name, kind: 'STRUCTURAL', superclass, attributeNames };
}

/** The GLUE 1.3 classes that only add attributes to an entry of another class. */
const GLUE1_AUXILIARY =
  /^GlueHost(?!$|.*File)|(Key|Version|InformationService|CEInfo|State|Policy|Base|Architecture|Performance)$/;

/** A GLUE 1.3 class has the attributes that are named after it, and these. */
const glue1Borrowed: Partial<Record<string, RegExp>> = {
  GlueKey: /Key$/,
  GlueCE: /ServiceURL/,
  GlueVOView: /^GlueCE(Capability|Access|State|Policy|Info(Application|Data|Default|Total))/,
  GlueCluster: /ServiceURL|GlueCEUniqueID/,
  GlueSubCluster: /^GlueHost(?!.*Available)/,
};

function glue1Class([name, superclass]: [string, string]): ClassDefinition {
  const kind = name.endsWith('Top') ? 'ABSTRACT' : GLUE1_AUXILIARY.test(name) ? 'AUXILIARY' : 'STRUCTURAL';
  const isPublished = name in glue1Superclasses;
  const attributeNames = [
    ...Object.keys(glue1Attributes).filter(
      (one) => (isPublished && one.startsWith(name)) || glue1Borrowed[name]?.test(one),
    ),
    ...(others.find((other) => other.name === name)?.attributes ?? []).map(([one]) => one),
  ];
  return { name, kind, superclass, attributeNames };
}

export const glueClassDefinitions = [...[...glue2].map(glue2Class), ...[...glue1].map(glue1Class)];
