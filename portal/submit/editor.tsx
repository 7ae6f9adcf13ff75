// A plain text area, so that keys, undo and screen readers work as ever, over a coloured copy of its text.
import type { RefObject } from 'preact';
import { useMemo } from 'preact/hooks';
import { sum } from '../../base/sum.js';
import type { Diagnostic } from '../../ce-server/rest/schemas.js';

const TOKENS =
  /(?<comment>(?:#|\/\/).*)|(?<string>"(?:\\.|[^"\\])*"?)|(?<name>\w+(?=\s*=(?!=)))|\w+|\s+|./gsu;
const KINDS = ['comment', 'string', 'name'];
const MAX_COLOURED_CHARACTERS = 50_000;

interface LineProps {
  readonly text: string;
  readonly isColoured: boolean;
  readonly marks?: readonly Diagnostic[];
}

/** Columns count characters, and strings count UTF-16 units. */
const offsetOf = (line: string, column: number) =>
  Array.from(line)
    .slice(0, column - 1)
    .join('').length;

function coloured(text: string, marks: readonly Diagnostic[]) {
  const offsets = marks.map(({ column }) => offsetOf(text, column ?? 1));
  return Array.from(text.matchAll(TOKENS), ({ 0: token, index, groups }) => {
    const kind = KINDS.find((each) => groups?.[each]);
    if (offsets.some((offset) => offset >= index && offset < index + token.length))
      return <mark class={kind}>{token}</mark>;
    return kind ? <span class={kind}>{token}</span> : token;
  });
}

function Line({ text, isColoured, marks }: LineProps) {
  const content = useMemo(() => (isColoured ? coloured(text, marks ?? []) : text), [text, isColoured, marks]);
  const worst = marks?.find(({ severity }) => severity === 'error') ?? marks?.[0];
  return (
    <div class="line" data-tone={worst && (worst.severity === 'error' ? 'bad' : 'busy')}>
      {content}
      {worst && <span class="remark" data-text={worst.message} />}
    </div>
  );
}

export function jumpTo(area: HTMLTextAreaElement, { line, column }: Diagnostic): void {
  const lines = area.value.split('\n').slice(0, line ?? 1);
  const last = lines.pop() ?? '';
  const offset = sum(lines, ({ length }) => length + 1) + offsetOf(last, column ?? 1);
  area.focus({ preventScroll: true });
  area.setSelectionRange(offset, offset);
  area.previousElementSibling?.children[lines.length]?.scrollIntoView({ block: 'center' });
}

interface Props {
  readonly text: string;
  /** Those that have a place in this text. */
  readonly diagnostics: readonly Diagnostic[];
  readonly area: RefObject<HTMLTextAreaElement | null>;
  readonly describedBy: string;
  readonly onChange: (text: string) => void;
}

export function Editor({ text, diagnostics, area, describedBy, onChange }: Props) {
  const marksOf = (line: number) => {
    const marks = diagnostics.filter((each) => each.line === line);
    return marks.length > 0 ? marks : undefined;
  };
  return (
    <div class="editor">
      <div class="sheet">
        <div aria-hidden="true">
          {text.split('\n').map((line, index) => (
            <Line
              key={index}
              text={line}
              isColoured={text.length <= MAX_COLOURED_CHARACTERS}
              marks={marksOf(index + 1)}
            />
          ))}
        </div>
        <textarea
          ref={area}
          value={text}
          aria-label="JDL"
          aria-describedby={describedBy}
          aria-invalid={diagnostics.some(({ severity }) => severity === 'error')}
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
          autocorrect="off"
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </div>
    </div>
  );
}
