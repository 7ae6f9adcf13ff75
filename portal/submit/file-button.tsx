import type { ComponentChildren } from 'preact';

interface Props {
  readonly isMultiple?: boolean;
  readonly children: ComponentChildren;
  readonly onPick: (files: File[]) => void;
}

export const FileButton = ({ isMultiple, children, onPick }: Props) => (
  <label class="button">
    {children}
    <input
      type="file"
      class="unseen"
      multiple={isMultiple}
      onChange={({ currentTarget }) => {
        onPick(Array.from(currentTarget.files ?? []));
        // Or the same file could not be picked again once it has changed.
        currentTarget.value = '';
      }}
    />
  </label>
);
