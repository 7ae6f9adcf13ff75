import type { Diagnostic, Verdict } from '../../ce-server/rest/schemas.js';
import { counted, sentence } from '../format.js';
import { KINDS } from '../jobs/workflow.js';
import { Notice } from '../ui/feedback.js';
import { FILE } from './draft.js';

export const isInEditor = ({ file, line }: Diagnostic) => line !== null && (file ?? FILE) === FILE;

function Finding({ diagnostic, onJump }: { diagnostic: Diagnostic; onJump: (to: Diagnostic) => void }) {
  const { severity, file, line, column, message } = diagnostic;
  return (
    <li data-tone={severity === 'error' ? 'bad' : 'busy'}>
      <b>{severity === 'error' ? 'Error' : 'Warning'}</b>{' '}
      {isInEditor(diagnostic) ? (
        <button type="button" class="link" onClick={() => onJump(diagnostic)}>
          line {line}:{column}
        </button>
      ) : (
        line !== null && `${file ?? ''}:${line}:${column ?? 1}`
      )}{' '}
      {sentence(message)}
    </li>
  );
}

/** What the CE makes of the draft. */
export function Findings({ verdict, onJump }: { verdict: Verdict; onJump: (to: Diagnostic) => void }) {
  const { isValid, diagnostics, kind, nodeCount, queue } = verdict;
  const nodes = nodeCount && kind !== 'schedule' ? ` of ${counted(nodeCount, 'node')}` : '';
  const shape = kind && `${KINDS[kind]}${nodes}. `;
  return (
    <>
      {isValid && (
        <Notice tone="good">
          {shape}This site can run it{queue && `, in queue ${queue}`}.
        </Notice>
      )}
      {diagnostics.length > 0 && (
        <ul class="findings">
          {diagnostics.map((diagnostic, index) => (
            <Finding key={index} diagnostic={diagnostic} onJump={onJump} />
          ))}
        </ul>
      )}
    </>
  );
}
