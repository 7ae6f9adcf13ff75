// The nodes of a collection or a DAG, as they are written in Nodes.
import { ATTRIBUTES } from '../attributes.js';
import type { Definition, Expression } from '../classad/syntax.js';
import { isAttribute } from '../description.js';
import { label, path } from '../kinds.js';
import { quote, showName } from '../text.js';
import { findDefinition, type Header, without } from './header.js';

export interface Member {
  readonly name: string;
  readonly offset: number;
  /** A path on the submitter's machine, or the node's own attributes. */
  readonly body: string | readonly Definition[];
  readonly retries?: number;
}

const RETRY_NAMES = ['NodeRetryCount', 'Node_Retry_Count'];
const EXAMPLE = 'write Nodes = [ a = [ File = "a.jdl"; ]; ]; or Nodes = { [ Executable = "/bin/date"; ] };';

export const readRetries = (header: Header, definition: Definition | undefined): number | undefined =>
  header.read(definition, ATTRIBUTES.RetryCount.kind, ATTRIBUTES.RetryCount.example);

/** `dependencies` are those that are written among the nodes. */
export function readMembers(
  header: Header,
  type: Definition,
): { members: Member[]; dependencies?: Definition } {
  const { expression } =
    header.take('Nodes') ?? header.fail(type.expression, `this job has no Nodes; ${EXAMPLE}`);
  if (expression.kind !== 'list' && expression.kind !== 'record')
    return header.fail(expression, `Nodes must be a list or a record of nodes; ${EXAMPLE}`);
  const members =
    expression.kind === 'list'
      ? expression.items.map((item, index) => readMember(header, item, `Node_${index}`))
      : without(expression.definitions, 'Dependencies').map((each) =>
          readMember(header, each.expression, each),
        );
  if (members.length === 0) header.fail(expression, `Nodes is empty; ${EXAMPLE}`);

  const names = new Set<string>();
  for (const member of members) {
    if (!/^\w[\w.+-]{0,99}$/.test(member.name)) {
      const remedy = 'use up to 100 letters, digits and _ . + -';
      header.fail(
        member,
        `the node name ${quote(member.name)} cannot name the folder of its output; ${remedy}`,
      );
    }
    if (names.has(member.name.toLowerCase()))
      header.fail(member, `there are two nodes called ${member.name}; rename one`);
    names.add(member.name.toLowerCase());
  }
  const inner = expression.kind === 'record' ? expression.definitions : [];
  return { members, dependencies: findDefinition(inner, 'Dependencies') };
}

/** @param place Its definition in a record, which names it, or its default name in a list. */
function readMember(header: Header, record: Expression, place: Definition | string): Member {
  if (record.kind !== 'record') return header.fail(record, `a node must be a record; ${EXAMPLE}`);
  const find = (...names: string[]) => findDefinition(record.definitions, ...names);
  const { name, offset } =
    typeof place === 'string'
      ? { name: header.read(find('NodeName'), label, '"a"') ?? place, offset: record.offset }
      : place;
  const [file, description] = [find('File'), find('Description')];
  const rest = without(record.definitions, 'NodeName', ...RETRY_NAMES);
  if (!file && !description)
    return { name, offset, body: rest, retries: readRetries(header, find(...RETRY_NAMES)) };

  const about = `node ${showName(name)}`;
  if (file && description) header.fail(file, `${about} has both File and Description; keep one`);
  for (const other of without(rest, 'File', 'Description', 'RetryCount')) {
    const problem = `${showName(other.name)} is beside the ${file ? 'File' : 'Description'} of ${about}`;
    if (isAttribute(other.name)) header.fail(other, `${problem}; move it inside`);
    header.report.warn(other.offset, `${problem}, and is ignored`);
  }
  const inline = description?.expression;
  const body = inline?.kind === 'record' ? inline.definitions : header.read(file, path, '"a.jdl"');
  return {
    name,
    offset,
    body: body ?? header.fail(inline ?? record, `${about} needs File = "a.jdl"; or Description = [ … ];`),
    retries: readRetries(header, find('RetryCount', ...RETRY_NAMES)),
  };
}
