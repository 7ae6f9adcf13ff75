import { size } from '../format.js';
import { Badge } from '../ui/figures.js';
import { Icon } from '../ui/icon.js';
import { Card } from '../ui/layout.js';
import { Table } from '../ui/table.js';
import type { Checked } from './check.js';
import { addFiles, setFiles } from './draft.js';
import { FileButton } from './file-button.js';
import { inputsOf } from './inputs.js';

interface Row {
  readonly name: string;
  readonly file?: File;
}

interface Props {
  readonly files: readonly File[];
  readonly checked?: Checked;
  readonly isDragging: boolean;
}

export function InputFiles({ files, checked, isDragging }: Props) {
  const wanted = checked ? [...checked.descriptions, ...checked.inputs].map((input) => input.wanted) : [];
  const inputs = inputsOf([...new Set(wanted)], files);
  const used = new Set(inputs.flatMap(({ uploads }) => uploads.map(({ file }) => file)));
  const rows: Row[] = [
    ...inputs.filter(({ uploads }) => uploads.length === 0).map((input) => ({ name: input.wanted })),
    ...files.map((file) => ({ name: file.name, file })),
  ];

  const state = ({ file }: Row) => {
    if (!file) return <Badge tone="bad">Missing</Badge>;
    const isSpare = checked?.verdict.isValid && !used.has(file);
    return isSpare ? <Badge tone="busy">Not in InputSandbox</Badge> : size(file.size);
  };
  const remove = ({ name, file }: Row) =>
    file && (
      <button
        class="plain"
        aria-label={`Remove ${name}`}
        onClick={() => setFiles(files.filter((each) => each !== file))}
      >
        <Icon name="remove" />
      </button>
    );

  return (
    <Card title="Input files" note="Those that InputSandbox names">
      {rows.length > 0 && (
        <Table
          label="Input files"
          rows={rows}
          keyOf={({ name }) => name}
          first={10}
          columns={[
            { head: 'File', cell: ({ name }) => name },
            {
              head: 'Size',
              class: 'number',
              cell: (row) => (
                <span class="row end">
                  {state(row)}
                  {remove(row)}
                </span>
              ),
            },
          ]}
        />
      )}
      <div class="drop" data-tone={isDragging ? 'busy' : undefined}>
        <FileButton isMultiple onPick={addFiles}>
          <Icon name="upload" /> Add files
        </FileButton>
        <span class="note">or drop them here</span>
      </div>
    </Card>
  );
}
