/** How values compare. IA5 strings are ASCII. */
export type Matching =
  `case${'Exact' | 'Ignore'}${'' | 'IA5'}` | 'integer' | 'boolean' | 'objectClass' | 'dn';

export interface AttributeType {
  /** As the schema spells it. */
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly oid?: string;
  readonly matching: Matching;
  readonly isSingle?: boolean;
  /** Returned only when asked for, by name or with `+`. */
  readonly isOperational?: boolean;
}

export interface ClassDefinition {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly oid?: string;
  readonly kind: 'ABSTRACT' | 'STRUCTURAL' | 'AUXILIARY';
  readonly superclass?: string;
  /** Without those that it inherits. */
  readonly attributeNames: readonly string[];
}
