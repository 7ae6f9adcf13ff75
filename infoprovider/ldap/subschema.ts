// The schema as an entry (RFC 4512, 4.2), which LDAP browsers and Python's ldap3 read when they connect.
import type { Entry } from '../glue/entry.js';
import { attributeTypes, classDefinitions } from './definitions.js';
import type { AttributeType, ClassDefinition, Matching } from './schema-types.js';
import { SUBSCHEMA_DN } from './schema.js';

const syntaxes = {
  Boolean: 7,
  'Distinguished Name': 12,
  'Directory String': 15,
  'IA5 String': 26,
  Integer: 27,
  OID: 38,
};

/** The equality rule of each way of matching. */
export const equalityRules: Record<Matching, [name: string, oid: string, syntax: keyof typeof syntaxes]> = {
  objectClass: ['objectIdentifierMatch', '2.5.13.0', 'OID'],
  dn: ['distinguishedNameMatch', '2.5.13.1', 'Distinguished Name'],
  caseIgnore: ['caseIgnoreMatch', '2.5.13.2', 'Directory String'],
  caseExact: ['caseExactMatch', '2.5.13.5', 'Directory String'],
  boolean: ['booleanMatch', '2.5.13.13', 'Boolean'],
  integer: ['integerMatch', '2.5.13.14', 'Integer'],
  caseExactIA5: ['caseExactIA5Match', '1.3.6.1.4.1.1466.109.114.1', 'IA5 String'],
  caseIgnoreIA5: ['caseIgnoreIA5Match', '1.3.6.1.4.1.1466.109.114.2', 'IA5 String'],
};

const syntaxOid = (syntax: keyof typeof syntaxes) => `1.3.6.1.4.1.1466.115.121.1.${syntaxes[syntax]}`;
const describe = (...parts: (string | false | undefined)[]) => `( ${parts.filter(Boolean).join(' ')} )`;

/** The GLUE tables have no OIDs. `name-oid` is the stand-in that 389 Directory Server made customary. */
function identify({ name, oid = `${name}-oid`, aliases = [] }: AttributeType | ClassDefinition): string {
  const names = [name, ...aliases].map((one) => `'${one}'`);
  return `${oid} NAME ${aliases.length > 0 ? describe(...names) : names.join()}`;
}

function describeType(type: AttributeType): string {
  const [equality, , syntax] = equalityRules[type.matching];
  return describe(
    identify(type),
    `EQUALITY ${equality}`,
    type.matching === 'integer' && 'ORDERING integerOrderingMatch',
    type.matching.startsWith('case') && `SUBSTR ${type.matching}SubstringsMatch`,
    `SYNTAX ${syntaxOid(syntax)}`,
    type.isSingle && 'SINGLE-VALUE',
    type.isOperational && 'NO-USER-MODIFICATION USAGE directoryOperation',
  );
}

function describeClass(definition: ClassDefinition): string {
  const { superclass, kind, attributeNames } = definition;
  return describe(
    identify(definition),
    superclass && `SUP ${superclass}`,
    kind,
    attributeNames.length > 0 && `MAY ( ${attributeNames.join(' $ ')} )`,
  );
}

export function subschemaEntry(): Entry {
  const rules = Object.values(equalityRules);
  return {
    dn: SUBSCHEMA_DN,
    attributes: {
      objectClass: ['top', 'subentry', 'subschema'],
      cn: ['Subschema'],
      ldapSyntaxes: [
        ...new Set(rules.map(([, , syntax]) => describe(syntaxOid(syntax), `DESC '${syntax}'`))),
      ],
      matchingRules: rules.map(([name, oid, syntax]) =>
        describe(oid, `NAME '${name}' SYNTAX`, syntaxOid(syntax)),
      ),
      attributeTypes: attributeTypes.map(describeType),
      objectClasses: classDefinitions.map(describeClass),
    },
  };
}
